#include "tui/screen/widgets/pane.h"

#include "tui/query/fields.h"
#include "tui/query/grouping.h"
#include "tui/query/sort_names.h"

#include <string.h>

enum { MANY_ZEROS = 20 };

void pane_set_query(struct pane *pane, const struct scene *scene, struct query query)
{
    pane_forget(pane);
    *pane = (struct pane){.is_set_up = true,
                          .keeps_grouping = true,
                          .stream = scene->process->stream,
                          .query = query};
}

/* A sampled row is zero only because of a reset, so it is never worth showing. */
static bool has_many_zeros(const struct process *process, const struct table *table)
{
    size_t zeros = 0;
    if (table_has(table, TRAIT_SAMPLED | TRAIT_LISTS_ZEROS))
        return table_has(table, TRAIT_SAMPLED);
    for (size_t i = 0; i < table->row_count && zeros < MANY_ZEROS; i++) {
        const struct row *row = &table->rows.items[i];
        zeros += row->width && process->cells.items[row->cell].value == 0 &&
                 row_exists(process, table, row);
    }
    return zeros == MANY_ZEROS;
}

/* How a table is best shown depends on its rows, which may come later. */
static void suit_rows(struct pane *pane, const struct scene *scene, const struct table *table)
{
    struct query query = pane->query;
    query.group = pane->keeps_grouping ? query.group : query_for(scene->process, table).group;
    if (query.group != pane->query.group) {
        pane_set_query(pane, scene, query);
        pane->keeps_grouping = false;
    }
    pane->has_many_zeros = has_many_zeros(scene->process, table);
    pane->row_count = table->row_count;
}

void pane_build(struct pane *pane, const struct scene *scene, uint32_t index)
{
    const struct settings *settings = &scene->settings;
    const struct table *table = scene->process->tables.items[index];
    /* Only how a whole built-in table is shown means the same in another process. */
    if (pane->stream != scene->process->stream) {
        pane_forget(pane);
        *pane = (struct pane){.is_set_up = pane->is_set_up && !table_has(table, TRAIT_HOSTS_OWN) &&
                                           !pane->query.scope,
                              .keeps_grouping = pane->keeps_grouping,
                              .stream = scene->process->stream,
                              .query = pane->query};
    }
    if (!pane->is_set_up || pane->query.table != index) {
        pane_set_query(pane, scene, query_for(scene->process, table));
        query_sort_by_name(&pane->query, scene->process, settings->sort);
        pane->keeps_grouping = false;
    }
    if (pane->row_count != table->row_count)
        suit_rows(pane, scene, table);
    struct query query = pane->query;
    query.filter = settings->filter;
    /* Whoever types a name wants to see its row, even at zero. */
    bool hides_at_first =
        pane->has_many_zeros && (!*query.filter || table_has(table, TRAIT_SAMPLED));
    query.hides_zero =
        settings->zeros == ZEROS_UNLESS_MANY ? hides_at_first : settings->zeros == ZEROS_HIDDEN;
    query_run(&pane->result, scene->process, &query);
}

void pane_regroup(struct pane *pane, const struct scene *scene)
{
    query_next_grouping(&pane->query, scene->process);
    pane_set_query(pane, scene, pane->query);
}

const struct line *pane_selection(const struct pane *pane)
{
    return pane->cursor.count ? result_find(&pane->result, (uint32_t)pane->cursor.id) : NULL;
}

struct selection pane_subject(const struct pane *pane)
{
    const struct line *line = pane_selection(pane);
    const struct row *row = line ? line_heaviest_row(&pane->result, line) : NULL;
    return row ? selection_of_row(pane->result.process, pane->result.table, row)
               : (struct selection){0};
}

void pane_forget(struct pane *pane)
{
    result_free(&pane->result);
    memset(pane->widths, 0, sizeof pane->widths);
    pane->needed_labels = 0;
}
