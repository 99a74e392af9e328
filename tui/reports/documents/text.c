#include "tui/reports/documents/text.h"

#include "tui/base/print.h"

#include <inttypes.h>
#include <stdlib.h>

enum { CALLERS_SHOWN = 3 };

static void begin(struct document *document, const char *title)
{
    print_line(document->out, "%s", title);
}

static void heading(const struct document *document, const char *text)
{
    fputs("\n\n", document->out);
    print_line(document->out, "%s", text);
}

static void subheading(const struct document *document, const char *text)
{
    fputc('\n', document->out);
    print_line(document->out, "== %s", text);
}

static void paragraph(const struct document *document, enum tone tone, const char *text)
{
    if (tone == TONE_NOTE || tone == TONE_GOOD)
        print_paragraph(document->out, "", text);
    else
        print_line(document->out, "%s", text);
}

/* Anonymous functions on one line would read alike, so one of them stands for the rest. */
static void write_callers(FILE *out, const struct process *process, const struct via *via)
{
    char *last = xstrdup("");
    for (size_t i = 0; i < smaller(via->count, CALLERS_SHOWN); i++) {
        char *caller = via_phrase(process, &(struct via){{via->stacks[i]}, 1}, 1);
        if (strcmp(caller, last) != 0)
            print_line(out, "  %s", caller);
        replace_text(&last, caller);
    }
    free(last);
}

/* The message stays on one line, so that it can be searched for. */
static void callout(const struct document *document, const struct callout *callout)
{
    FILE *out = document->out;
    const char *code = callout->quote, *remark = callout->remark;
    fputc('\n', out);
    print_line(out, "%c %s", callout->kind == CALLOUT_HOT_SPOT ? '>' : '!', callout->message);
    if (callout->place.file && callout->place.line)
        print_line(out, "  %s:%" PRIu64 "%s%s%s", callout->place.file, callout->place.line,
                   remark ? " (" : "", remark ? remark : "", remark ? ")" : "");
    if (code) {
        size_t length = wrap_length(code, 160);
        print_line(out, "  | %.*s%s", (int)length, code, code[length] ? " ..." : "");
    }
    const struct grounds *grounds = &callout->grounds;
    write_callers(out, callout->process, &grounds->via);
    for (size_t i = 0; i < grounds->evidence_count; i++)
        print_paragraph(out, "  ", grounds->evidence[i]);
    if (callout->advice)
        print_paragraph(out, "  ", callout->advice);
    if (grounds->coverage)
        print_paragraph(out, "  ", grounds->coverage);
    if (callout->status)
        print_line(out, "  %s", callout->status);
}

static void table(const struct document *document, const char *title, struct grid *grid,
                  size_t limit, const struct place *places)
{
    (void)title, (void)places;
    fputc('\n', document->out);
    grid_print(grid, limit, output_is_ascii(), document->out);
}

const struct document_format text_format = {begin,   heading,        subheading,          paragraph,
                                            callout, .table = table, .lacks_titles = true};
