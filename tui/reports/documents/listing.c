#include "tui/reports/documents/listing.h"

#include "tui/base/print.h"
#include "tui/query/fields.h"
#include "tui/query/grouping.h"
#include "tui/query/stacks/breakdown.h"
#include "tui/reports/documents/sheet.h"

#include <stdlib.h>

static int by_number(const void *key, const void *item)
{
    uint64_t a = *(const uint64_t *)key, b = ((const struct listed_line *)item)->number;
    return (a > b) - (a < b);
}

static struct listed_line *line_at(const struct listing *listing, const char *file,
                                   struct place place)
{
    return place.file && strcmp(place.file, file) == 0
               ? bsearch(&place.line, listing->lines.items, listing->lines.count,
                         sizeof(struct listed_line), by_number)
               : NULL;
}

static void add_count(struct listed_line *line, const char *name, struct short_text amount)
{
    replace_text(&line->counts, xasprintf("%s%s%s: %s", line->counts ? line->counts : "",
                                          line->counts ? ", " : "", name, amount.text));
}

static void add_table(struct listing *listing, const struct process *process, const char *file,
                      const struct table *table)
{
    struct result result = {0};
    struct query query = query_of_rows(table);
    query.group = LABEL(table->file_label) | LABEL(table->line_label);
    query.hides_zero = true;
    query_restrict(&query, process, table->file_label, file);
    query_run(&result, process, &query);
    for (size_t i = 0; i < result.lines.count; i++) {
        const struct line *counted = &result.lines.items[i];
        struct listed_line *line =
            line_at(listing, file, row_place(process, table, &table->rows.items[counted->row]));
        struct quantity quantity =
            line_quantity(&result, counted, description_leading_field(table->description));
        if (line && quantity.unit == UNIT_PERCENT)
            line->share = quantity.real;
        else if (line)
            add_count(line, table->description->title, format_quantity(quantity, false));
    }
    result_free(&result);
}

static void add_stacks(struct listing *listing, const struct process *process, const char *file,
                       bool is_waiting)
{
    struct breakdown breakdown = breakdown_of(
        process, (struct breakdown_query){.time.is_waiting = is_waiting, .division = BY_LINE});
    for (size_t i = 0; i < breakdown.parts.count; i++) {
        const struct part *part = &breakdown.parts.items[i];
        struct listed_line *line = line_at(listing, file, stack_place(process, part->stack));
        if (line && is_waiting)
            add_count(line, "waiting", format_time(part->total));
        else if (line)
            line->share = part->total / breakdown.whole;
    }
    breakdown_free(&breakdown);
}

static void annotate(struct listing *listing, const struct process *process, const char *file)
{
    const struct table **tables = process_tables_in_order(process);
    for (const struct table **table = tables; *table; table++)
        if ((*table)->line_label != NO_LABEL)
            add_table(listing, process, file, *table);
    free(tables);
    add_stacks(listing, process, file, false);
    add_stacks(listing, process, file, true);
    for (size_t i = 0; i < process->findings.episodes.count; i++) {
        const struct finding *finding = &process->findings.episodes.items[i];
        struct listed_line *line =
            line_at(listing, file, (struct place){finding->file, finding->line});
        if (line)
            line->has_finding = true;
    }
}

static int by_first_line(const void *left, const void *right)
{
    const struct wanted_line *a = left, *b = right;
    uint64_t first = time_between(a->context, a->number),
             second = time_between(b->context, b->number);
    return (first > second) - (first < second);
}

struct listing listing_of(const struct report *report, const struct process *process,
                          const char *file, struct wanted_line *wanted, size_t count)
{
    struct listing listing = {0};
    struct source_line source;
    struct place place = {file, 1};
    qsort(wanted, count, sizeof *wanted, by_first_line);
    for (const struct wanted_line *each = wanted; each < wanted + count; each++) {
        place.line = larger(place.line, time_between(each->context, each->number));
        for (; place.line <= each->number + each->context &&
               report_read_source(report, process, place, &source);
             place.line++) {
            PUSH(listing.lines) = (struct listed_line){place.line, .text = xstrdup(source.text)};
            listing.is_newer = source.is_newer;
        }
    }
    if (listing.lines.count > 0)
        annotate(&listing, process, file);
    return listing;
}

size_t listed_indent(const struct listed_line *lines, size_t count)
{
    size_t indent = SIZE_MAX;
    for (size_t i = 0; i < count; i++)
        if (lines[i].text[strspn(lines[i].text, " ")])
            indent = smaller(indent, strspn(lines[i].text, " "));
    return indent;
}

char *shortened(const char *text, int width)
{
    size_t length = wrap_length(text, width);
    return xasprintf("%.*s%s", (int)length, text, text[length] ? " ..." : "");
}

void listing_free(struct listing *listing)
{
    for (size_t i = 0; i < listing->lines.count; i++) {
        free(listing->lines.items[i].text);
        free(listing->lines.items[i].counts);
    }
    free(listing->lines.items);
}
