#include "tui/query/grouping.h"

/* A companion's rows get lines of their own, so they make their label worth grouping by. */
static label_set labels_in_use(const struct process *process, const struct table *table)
{
    const struct companion *companion = &table->description->companion;
    bool adds_lines =
        companion->adds_lines && !table_is_empty(process, process->tables.items[companion->table]);
    return table->used_labels | (adds_lines ? LABEL(companion->label) : 0);
}

/* It goes by the first number that the table shows, unless the values cannot be compared. */
static int usual_sort(const struct table *table)
{
    return table_has(table, TRAIT_SORTS_BY_NAME) ? 0
                                                 : description_leading_field(table->description);
}

struct query query_of_rows(const struct table *table)
{
    return (struct query){.table = table->index, .sort = usual_sort(table)};
}

/* Whether most of a table's total is in rows that lack all these labels. */
static bool says_little(const struct process *process, const struct table *table, label_set labels)
{
    static const struct row no_labels;
    wide balance = 0;
    for (size_t i = 0; i < table->row_count; i++) {
        const struct row *row = &table->rows.items[i];
        wide value = row->width && row_exists(process, table, row)
                         ? cell_shown(&process->cells.items[row->cell])
                         : 0;
        balance += rows_agree(row, &no_labels, labels) ? value : -value;
    }
    return balance > 0;
}

/* Without functions, as in a JIT that has no reader, native symbols say more than states do. */
static label_set first_telling_grouping(const struct table *table)
{
    const struct description *description = table->description;
    for (const label_set *grouping = description->groupings; *grouping; grouping++)
        if (*grouping & table->used_labels && !(*grouping & description->fallback))
            return *grouping;
    return description->groupings[0];
}

/* Some VMs give most exits a reason but no opcode, so the second grouping may say more. */
struct query query_for(const struct process *process, const struct table *table)
{
    const struct description *description = table->description;
    const label_set *groupings = description->groupings;
    struct query query = query_of_rows(table);
    if (table_has(table, TRAIT_OWN_COLUMNS))
        return query;
    if (description->fallback)
        query.group = first_telling_grouping(table);
    else
        query.group = groupings[groupings[1] & table->used_labels &&
                                says_little(process, table, groupings[0])];
    return query;
}

void query_next_grouping(struct query *query, const struct process *process)
{
    const struct table *table = process->tables.items[query->table];
    const label_set *groupings = table->description->groupings, *next = groupings;
    if (query->group) {
        while (*next && *next != query->group)
            next++;
        next += *next != 0;
    }
    while (*next && !(*next & labels_in_use(process, table) & ~query->scope))
        next++;
    query->group = *next;
    query->is_inverted = false;
    if (query->sort != FIELD_RATE)
        query->sort = usual_sort(table);
}

struct query query_drill(const struct result *result, const struct line *line)
{
    const struct table *table = result->table;
    const struct description *description = table->description;
    struct query query = result->query;
    bool has_name = false;
    for (int i = 0; i < (int)table->label_count; i++) {
        query.scope_texts[i] = line_label_id(result, line, i);
        has_name |= query.group & LABEL(i) && query.scope_texts[i];
    }
    query.scope |= query.group | (has_name ? 0 : description->fallback);
    const label_set *step = description->drill_path;
    while (*step && (!has_name || !(*step & table->used_labels & ~query.scope)))
        step++;
    query.group = *step;
    query.is_inverted = false;
    bool has_order = query.scope & description->ordered_within &&
                     table->used_labels & LABEL(description->order_label);
    query.sort = has_order ? description->order_label : usual_sort(table);
    return query;
}

void query_restrict(struct query *query, const struct process *process, int label, const char *text)
{
    uint32_t id = texts_find(&process->texts, text);
    query->scope |= LABEL(label);
    query->scope_texts[label] = id ? id : NONE;
}
