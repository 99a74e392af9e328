#include "tui/reports/documents/listing.h"

#include "tui/query/fields.h"
#include "tui/query/grouping.h"
#include "tui/query/order.h"

#include <stdlib.h>

enum { MOST_PLACES = 12, CONTEXT = 4 };

#define LEAST_SHARE 0.02

typedef VECTOR(struct place) place_vector;

static struct query query_of_places(const struct table *table)
{
    struct query query = query_of_rows(table);
    query.group = LABEL(table->file_label) | LABEL(table->line_label);
    return query;
}

static struct place place_of(const struct result *result, const struct line *line)
{
    const struct row *row = &result->table->rows.items[line->row];
    return row_place(result->process, result->table, row);
}

/* The findings' places, and then the top places of the headline tables. */
static place_vector notable_places(const struct process *process, const struct table **tables)
{
    place_vector places = {0};
    struct result result = {0};
    for (size_t i = 0; i < smaller(process->findings.episodes.count, MOST_PLACES); i++)
        PUSH(places) = (struct place){process->findings.episodes.items[i].file,
                                      process->findings.episodes.items[i].line};
    for (; *tables; tables++) {
        if (!table_has(*tables, TRAIT_HEADLINE) || (*tables)->line_label == NO_LABEL)
            continue;
        struct query query = query_of_places(*tables);
        query_run(&result, process, &query);
        order_range(&result, 0, MOST_PLACES);
        for (size_t i = 0; i < result.lines.count && places.count < MOST_PLACES; i++)
            if (line_quantity(&result, result_line(&result, i), FIELD_SHARE).real >= LEAST_SHARE)
                PUSH(places) = place_of(&result, result_line(&result, i));
    }
    result_free(&result);
    return places;
}

typedef VECTOR(struct listed_line) line_vector;

static void annotate(line_vector *lines, const struct process *process, const struct table *table,
                     const char *file)
{
    struct result result = {0};
    struct query query = query_of_places(table);
    query.hides_zero = true;
    query_restrict(&query, process, table->file_label, file);
    query_run(&result, process, &query);
    for (size_t i = 0; i < result.lines.count; i++) {
        const struct line *counted = &result.lines.items[i];
        struct quantity quantity =
            line_quantity(&result, counted, description_leading_field(table->description));
        for (struct listed_line *line = lines->items; line < lines->items + lines->count; line++) {
            if (!line->text || line->number != place_of(&result, counted).line)
                continue;
            line->share = quantity.unit == UNIT_PERCENT ? quantity.real : line->share;
            replace(&line->margin,
                    xasprintf("%s%s%s %s", line->margin ? line->margin : "",
                              line->margin ? ", " : "", format_quantity(quantity, false).text,
                              table->description->title));
        }
    }
    result_free(&result);
}

/* The first line after `after` that is near a place in the file, or 0. */
static uint64_t next_wanted(const place_vector *places, const char *file, uint64_t after)
{
    uint64_t next = 0;
    for (const struct place *place = places->items; place < places->items + places->count;
         place++) {
        uint64_t first = larger(time_between(CONTEXT, place->line), after + 1);
        if (place->file == file && place->line && time_between(CONTEXT, first) <= place->line &&
            (!next || first < next))
            next = first;
    }
    return next;
}

static bool has_finding(const struct process *process, struct place place)
{
    for (size_t i = 0; i < process->findings.episodes.count; i++)
        if (process->findings.episodes.items[i].file == place.file &&
            process->findings.episodes.items[i].line == place.line)
            return true;
    return false;
}

static void write_file(const struct document *document, const struct process *process,
                       const place_vector *places, const char *file)
{
    line_vector lines = {0};
    struct source_line source = {0};
    struct place place = {file, 0};
    for (uint64_t last = 0; (place.line = next_wanted(places, file, last)) &&
                            report_read_source(document->report, process, place, &source);
         last = place.line) {
        if (last && place.line > last + 1)
            PUSH(lines) = (struct listed_line){0};
        PUSH(lines) = (struct listed_line){place.line, xstrdup(source.text),
                                           .has_finding = has_finding(process, place)};
    }
    if (lines.count == 0)
        return;
    const struct table **tables = process_tables_in_order(process);
    for (const struct table **table = tables; *table; table++)
        if ((*table)->line_label != NO_LABEL)
            annotate(&lines, process, *table, file);
    char *title = xasprintf("%s%s", file, source.is_newer ? " (newer than the process)" : "");
    document->format->listing(document, title, lines.items, lines.count);
    for (size_t i = 0; i < lines.count; i++) {
        free(lines.items[i].text);
        free(lines.items[i].margin);
    }
    free(lines.items);
    free(title);
    free(tables);
}

void write_listings(const struct document *document, const struct process *process)
{
    const struct table **tables = process_tables_in_order(process);
    place_vector places = notable_places(process, tables);
    for (size_t i = 0; i < places.count; i++) {
        size_t first = 0;
        while (places.items[first].file != places.items[i].file)
            first++;
        if (first == i && places.items[i].file)
            write_file(document, process, &places, places.items[i].file);
    }
    free(places.items);
    free(tables);
}
