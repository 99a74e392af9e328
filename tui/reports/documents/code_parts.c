#include "tui/reports/documents/code_parts.h"

#include "tui/query/code/lines.h"
#include "tui/reports/documents/listing.h"
#include "tui/reports/documents/sheet.h"

#include <stdlib.h>

enum { MOST_FUNCTIONS = 5, MOST_VERSIONS = 12, SOURCE_WIDTH = 60, BYTECODE_WIDTH = 36 };

/* A page that was asked for no function shows a few, and of a long one only what is near its time.
 */
enum { HOTTEST = 4, SHORT_LISTING = 200, NEAR = 4, MOST_HOT_LINES = 500 };

static void add_line(const struct document *document, struct sheet *sheet,
                     const struct code_sheet *code, const struct code_line *line,
                     bool has_bytecodes)
{
    char room[CELL_ROOM];
    struct source_line source;
    bool shows_place = line->begins_line || line->kind == CODE_LINE_INLINED;
    struct place place = shows_place ? code_line_place(code, line) : (struct place){0};
    sheet_row(sheet, place);
    sheet_text(sheet, place_text(code->process, place, room));
    sheet_text(sheet, line->time > 0 ? format_time(line->time).text : "");
    sheet_text(sheet, code_line_text(code, line, room));
    if (has_bytecodes)
        sheet_take(sheet, shortened(line->bytecode ? line->bytecode->text : "", BYTECODE_WIDTH));
    sheet_take(sheet, shortened(report_read_source(document->report, code->process, place, &source)
                                    ? source.text + strspn(source.text, " ")
                                    : "",
                                SOURCE_WIDTH));
}

static bool is_near_time(const code_lines *lines, size_t index)
{
    for (size_t i = time_between(NEAR, index); i < smaller(index + NEAR + 1, lines->count); i++)
        if (lines->items[i].time > 0)
            return true;
    return false;
}

static void write_part(const struct document *document, const struct code_sheet *code,
                       enum code_part part, bool is_whole)
{
    static const char *const titles[] = {[CODE_MACHINE] = "machine code",
                                         [CODE_BYTECODE] = "bytecode",
                                         [CODE_INLINING] = "inlined functions"};
    static const struct code_line omission = {CODE_LINE_TITLE, .title = "..."};
    code_lines lines = code_lines_of(code, part);
    bool has_bytecodes = false, was_shown = true;
    for (size_t i = 0; part == CODE_MACHINE && i < lines.count; i++)
        has_bytecodes |= lines.items[i].bytecode != NULL;
    char *headings =
        xasprintf("place|#cpu|%s%s|source", titles[part], has_bytecodes ? "|bytecode" : "");
    struct sheet sheet;
    sheet_begin(&sheet, headings);
    for (size_t i = 0; i < lines.count && (part != CODE_INLINING || lines.count > 1); i++) {
        bool is_shown = is_whole || lines.count <= SHORT_LISTING ||
                        (is_near_time(&lines, i) && sheet.grid.line_count < MOST_HOT_LINES);
        struct code_line line = is_shown ? lines.items[i] : omission;
        line.begins_line |= is_shown && !was_shown;
        if (is_shown || was_shown)
            add_line(document, &sheet, code, &line, has_bytecodes);
        was_shown = is_shown;
    }
    if (document_is_page(document) && sheet.grid.line_count > 0)
        document->format->code(document, titles[part], &sheet.grid, sheet.places.items, is_whole);
    sheet_write(document, &sheet, NULL, document_is_page(document) ? 0 : SIZE_MAX);
    free(headings);
    free(lines.items);
}

static void write_version(const struct document *document, const struct process *process,
                          const struct compiled_code *code, bool is_whole)
{
    static const enum code_part order[] = {CODE_INLINING, CODE_BYTECODE, CODE_MACHINE};
    struct code_sheet sheet = code_sheet_of(process, code);
    char *title = code_sheet_title(&sheet);
    document->format->subheading(document, title);
    for (size_t i = 0; i < COUNT_OF(order); i++)
        write_part(document, &sheet, order[i], is_whole);
    free(title);
    code_sheet_free(&sheet);
}

/* The lines of a function at which it has been seen, with one more on each side. */
static bool write_source(const struct document *document, const struct process *process,
                         uint32_t number)
{
    char room[PLACE_ROOM];
    const struct function *function = function_get(process, number);
    VECTOR(struct wanted_line) wanted = {0};
    PUSH(wanted) = (struct wanted_line){function->line, 0};
    for (size_t i = 1; i < process->store.frames.count; i++)
        if (process->store.frames.items[i].function == number &&
            process->store.frames.items[i].line)
            PUSH(wanted) = (struct wanted_line){process->store.frames.items[i].line, 1};
    struct listing listing =
        listing_of(document->report, process, function->file, wanted.items, wanted.count);
    char *title =
        xasprintf("%s at %s", function->name,
                  place_text(process, (struct place){function->file, function->line}, room));
    size_t indent = listed_indent(listing.lines.items, listing.lines.count);
    struct sheet sheet;
    sheet_begin(&sheet, "#line|#cpu|counts|source");
    for (size_t i = 0; i < listing.lines.count; i++) {
        const struct listed_line *line = &listing.lines.items[i];
        sheet_row(&sheet, (struct place){function->file, line->number});
        sheet_text(&sheet, format_digits(line->number).text);
        sheet_text(&sheet, line->share > 0 ? format_share(line->share).text : "");
        sheet_text(&sheet, line->counts ? line->counts : "");
        sheet_take(&sheet,
                   shortened(line->text + smaller(indent, strlen(line->text)), 2 * SOURCE_WIDTH));
    }
    bool is_written = listing.lines.count > 0;
    if (is_written)
        document->format->subheading(document, title);
    sheet_write(document, &sheet, NULL, SIZE_MAX);
    listing_free(&listing);
    free(wanted.items);
    free(title);
    return is_written;
}

void write_wished_code(const struct document *document, const struct process *process)
{
    const char *name = document->report->function;
    struct code_wish wish = code_wish_by_name(name);
    code_list versions = code_versions(process, wish);
    size_t matches = 0, written = 0;
    for (uint32_t i = 1; i < process->store.functions.count && matches < 20 * MOST_FUNCTIONS &&
                         written < MOST_FUNCTIONS;
         i++) {
        const struct function *function = function_get(process, i);
        if (function->file && wish.is_wanted(wish.data, function, function->line)) {
            matches++;
            written += write_source(document, process, i);
        }
    }
    for (size_t i = 0; i < smaller(versions.count, MOST_VERSIONS); i++)
        write_version(document, process, versions.items[i], true);
    if (versions.count > MOST_VERSIONS)
        document_say(document, TONE_NOTE,
                     "... and %zu more pieces of code; give a longer name, or --format json.",
                     versions.count - MOST_VERSIONS);
    if (versions.count == 0)
        document_say(document, TONE_NOTE,
                     matches ? "No compiled code of \"%s\" was listed. It may run in the "
                               "interpreter, and a recording keeps only the hottest code."
                             : "No function that ran matches \"%s\". --all lists the functions.",
                     name);
    free(versions.items);
}

void write_hottest_code(const struct document *document, const struct process *process)
{
    code_list versions = code_versions(process, code_wish_by_name(NULL));
    if (versions.count > 0) {
        document_section(document, "Machine code");
        document_say(
            document, TONE_NOTE,
            "This is the code that took most time. --function NAME lists all of one function's.");
    }
    for (size_t i = 0; i < smaller(versions.count, HOTTEST); i++)
        write_version(document, process, versions.items[i], false);
    free(versions.items);
}
