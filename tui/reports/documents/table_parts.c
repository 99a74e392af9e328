#include "tui/reports/documents/table_parts.h"

#include "tui/query/columns.h"
#include "tui/query/fields.h"
#include "tui/query/grouping.h"
#include "tui/query/order.h"
#include "tui/reports/documents/sheet.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_LINES = 100, /* of a table with one label that means the same for every VM */
    MOST_KEYS = 30,
    MOST_SITES = 20,
    FEW_ROWS = 40,
    TOP = 5,
    FRAME = 4 /* the lines around a table's rows: a gap, its titles, "more" and its total */
};

static bool has_groups(const struct table *table)
{
    return !table_has(table, TRAIT_OWN_COLUMNS) && table->description->groupings[0];
}

static void run_query(const struct document *document, struct result *result,
                      const struct process *process, struct query query, size_t limit)
{
    const struct table *table = process->tables.items[query.table];
    /* Empty profiles say something; hundreds of idle counters do not. */
    query.hides_zero = !table_has(table, TRAIT_LISTS_ZEROS) &&
                       (table->row_count > FEW_ROWS || table_has(table, TRAIT_SAMPLED));
    report_query(document->report, result, process, query, limit);
}

/* Finding a group's place takes a pass over the table, so only the first lines get one. */
static struct place *places_of(const struct result *result, size_t limit)
{
    struct place *places = xcalloc(limit, sizeof *places);
    const struct table *table = result->table;
    label_set group = result->query.group;
    bool is_at_one_place =
        table->line_label != NO_LABEL && (!group || group & LABEL(table->line_label));
    for (size_t i = 0; i < smaller(limit, result->lines.count); i++) {
        const struct line *line = result_line(result, i);
        if (is_at_one_place && line->row != NONE)
            places[i] = row_place(result->process, table, &table->rows.items[line->row]);
        else if (i < MOST_KEYS)
            places[i] = line_place(result, line);
    }
    return places;
}

static char *title_of(const struct result *result, int label)
{
    const struct table *table = result->table;
    const char *name = table->description->title;
    if (result->query.group)
        return xasprintf("%s by %s", name,
                         label == table->file_label ? "place" : table->shape.labels[label].name);
    return xasprintf("%s%s", name, has_groups(table) ? " in detail" : "");
}

static void write_result(const struct document *document, const struct result *result, size_t limit)
{
    struct result_grid view = {0};
    if (result->lines.count == 0)
        return;
    columns_choose(&view, result, WITH_DETAILS | (document->report->has_rates ? WITH_RATES : 0));
    char *title = title_of(result, view.grid.columns[0].field);
    if (document->format->lacks_titles)
        columns_name_table(&view.grid, result->table);
    struct place *places = document_is_page(document) ? places_of(result, limit) : NULL;
    document_table(document, title, &view.grid, limit, places);
    free(places);
    free(title);
}

static void write_notes(const struct document *document, const struct process *process,
                        const struct table *table)
{
    const char *note = process_note(process, table->shape.name), *title = table->description->title;
    if (note && table_is_empty(process, table) && !document_is_page(document))
        fputc('\n', document->out);
    if (note)
        document_say(document, TONE_NOTE, "%s: %s", title, note);
    if (table->is_lower_bound && !note)
        document_say(document, TONE_NOTE, "%s: these counts are a lower bound.", title);
    if (table->overflowed)
        document_say(document, TONE_PLAIN, "%s: " OVERFLOW_NOTE, title);
    if (table_staleness(process, table) > process_staleness(process) &&
        !table_is_empty(process, table))
        document_say(document, TONE_NOTE, "%s: these values are %s old.", title,
                     format_duration(table_staleness(process, table)).text);
}

static void write_whole_table(const struct document *document, const struct process *process,
                              const struct table *table)
{
    struct result result = {0};
    struct query query = query_of_rows(table);
    bool is_page = document_is_page(document);
    size_t most_keys = is_page ? PAGE_ROWS : MOST_KEYS,
           most_rows = is_page                              ? PAGE_ROWS
                       : table->label_count > 1             ? MOST_SITES
                       : table_has(table, TRAIT_HOSTS_UNIT) ? MOST_KEYS
                                                            : MOST_LINES;
    for (query_next_grouping(&query, process); has_groups(table) && query.group;
         query_next_grouping(&query, process)) {
        run_query(document, &result, process, query, most_keys);
        write_result(document, &result, most_keys);
    }
    /* Rows with one label in use would only repeat that label's grouping. */
    if (!table_has(table, TRAIT_SHOWN_BESIDE) && (!has_groups(table) || table->overflowed ||
                                                  table->used_labels & (table->used_labels - 1))) {
        run_query(document, &result, process, query_of_rows(table), most_rows);
        write_result(document, &result, most_rows);
    }
    result_free(&result);
}

/* On a page a table says what it counts, since several tell of the same time in different ways. */
static void explain(const struct document *document, const struct process *process,
                    const struct table *table)
{
    const char *help = table_help(process, table, 0);
    if (table_has(table, TRAIT_SHARE_OF_WALL))
        help = "These are the VM's own clocks. They count the time that passes on each of its "
               "threads, waiting included, so they "
               "differ from CPU time, and together they can exceed the length of the run.";
    if (help && document_is_page(document) && !table_is_empty(process, table) &&
        !table_has(table, TRAIT_SHOWN_BESIDE))
        document_say(document, TONE_NOTE, "%s", help);
}

void write_all_tables(const struct document *document, const struct process *process)
{
    const struct table **tables = process_tables_in_order(process);
    bool is_among_others = false;
    for (const struct table **each = tables; *each; each++) {
        const struct table *table = *each;
        bool is_headline = table_has(table, TRAIT_HEADLINE);
        if (table_is_empty(process, table) && !process_note(process, table->shape.name))
            continue;
        if (is_headline || (!is_among_others && !table_has(table, TRAIT_SHOWN_BESIDE))) {
            document_section(document, is_headline ? table->description->title : "Other tables");
            is_among_others = !is_headline;
        }
        write_whole_table(document, process, table);
        explain(document, process, table);
        write_notes(document, process, table);
    }
    free(tables);
}

struct choice {
    struct result result;
    bool is_needed;
    size_t limit; /* 0: left out */
};

/* A table that fits with one more row needs no line to say that there is more. */
static size_t top_of(const struct choice *choice)
{
    size_t count = choice->result.lines.count;
    return count <= TOP + 1 ? count : TOP;
}

/* The needed tables get their top rows in any case. Then others do while lines are left, and what
 * remains lengthens them in order. */
static void share_out(struct choice *choices, size_t count, int lines)
{
    for (int pass = 0; pass < 2; pass++) {
        for (struct choice *choice = choices; choice < choices + count; choice++) {
            const struct table *table = choice->result.table;
            int wanted = (int)top_of(choice) + FRAME;
            bool is_chosen = choice->is_needed
                                 ? pass == 0
                                 : pass == 1 && wanted <= lines &&
                                       !table_has(table, TRAIT_ALWAYS_FRESH | TRAIT_SAMPLED);
            if (is_chosen && (choice->limit = top_of(choice)))
                lines -= wanted;
        }
    }
    for (struct choice *choice = choices; choice < choices + count && lines > 0; choice++) {
        size_t more =
            choice->limit ? smaller(choice->result.lines.count - choice->limit, (size_t)lines) : 0;
        choice->limit += more;
        lines -= (int)more;
    }
}

static void name_the_rest(const struct document *document, const struct choice *choices,
                          size_t count)
{
    enum { MOST_NAMED = 8 };
    char *names = xstrdup("");
    size_t left = 0;
    for (const struct choice *choice = choices; choice < choices + count; choice++)
        if (!choice->limit && choice->result.lines.count > 0 && left++ < MOST_NAMED)
            replace_text(&names, xasprintf("%s%s%s", names, *names ? ", " : "",
                                           choice->result.table->description->title));
    if (left > 0) {
        fputc('\n', document->out);
        document_say(document, TONE_NOTE, "--all adds more rows, %sand these tables: %s%s.",
                     choices->result.process->member_count ? "each process, " : "", names,
                     left > MOST_NAMED ? " and more" : "");
    }
    free(names);
}

void write_chosen_tables(const struct document *document, const struct process *process, int lines)
{
    const struct table **tables = process_tables_in_order(process);
    size_t count = 0;
    while (tables[count])
        count++;
    struct choice *choices = xcalloc(count, sizeof *choices);
    /* Hot spots have told where the time goes, so then code size and exits have the first claim. */
    bool has_hot_spots = profile_has(process, PROFILE_STACKS);
    for (size_t i = 1; has_hot_spots && i < count && table_has(tables[i], TRAIT_HEADLINE); i++) {
        tables[i - 1] = tables[i];
        tables[i] = process->tables.items[TABLE_CPU];
    }
    for (size_t i = 0; i < count; i++) {
        run_query(document, &choices[i].result, process, query_for(process, tables[i]), MOST_LINES);
        bool is_told = has_hot_spots && tables[i]->index == TABLE_CPU;
        choices[i].is_needed =
            table_has(tables[i], TRAIT_HEADLINE) && !(is_told && lines < 2 * (TOP + FRAME + 1));
    }
    share_out(choices, count, lines);
    const char *said = NULL;
    for (size_t i = 0; i < count; i++) {
        if (choices[i].limit)
            write_result(document, &choices[i].result, choices[i].limit);
        const char *note = process_note(process, tables[i]->shape.name);
        bool is_repeated = !choices[i].limit && note && said && strcmp(note, said) == 0;
        if (choices[i].limit || tables[i]->overflowed ||
            (table_has(tables[i], TRAIT_HEADLINE) && !is_repeated)) {
            write_notes(document, process, tables[i]);
            said = note;
        }
    }
    name_the_rest(document, choices, count);
    for (size_t i = 0; i < count; i++)
        result_free(&choices[i].result);
    free(choices);
    free(tables);
}
