/* One table, or the rows of one group in it. */
#include "tui/query/grouping.h"
#include "tui/screen/views/views.h"
#include "tui/screen/widgets/graph.h"

struct table_view {
    struct view view;
    uint32_t table;
    struct pane pane;
};

static void draw_scope(const struct result *result, struct pen pen)
{
    const struct process *process = result->process;
    int label = __builtin_ctz(result->query.scope);
    const char *name = texts_get(&process->texts, result->query.scope_texts[label]);
    const struct row *recompiled =
        name && result->query.table == TABLE_EXITS && label == EXIT_FUNCTION
            ? process_row(process, TABLE_RECOMPILATIONS, name)
            : NULL;
    pen_format(&pen, STYLE_PLAIN, "Sites of the %s ", result->table->shape.labels[label].name);
    pen_text(&pen, STYLE_STRONG, name ? name : "(not given)");
    if (recompiled)
        pen_format(
            &pen, STYLE_PLAIN, ", recompiled %s times",
            format_quantity(
                quantity_whole(cell_shown(&process->cells.items[recompiled->cell]), UNIT_COUNT),
                true)
                .text);
}

static void draw(struct view *view, const struct scene *scene, struct controls *controls,
                 struct area area)
{
    struct table_view *self = (struct table_view *)view;
    const struct result *result = &self->pane.result;
    if (self->table >= scene->process->tables.count) {
        area_paragraph(&area, STYLE_PLAIN, "This table is not there at this moment. Esc goes back.",
                       2);
        return;
    }
    pane_build(&self->pane, scene, self->table);
    bool is_scoped = result->query.scope != 0;
    if (is_scoped)
        draw_scope(result, area_pen(&area));
    pane_draw(&self->pane, scene, controls, &area, (struct pane_look){.is_focused = true});
    area_take(&area, 1);
    controls->has_graph =
        is_scoped && area.height >= GRAPH_LEAST_HEIGHT && table_has(result->table, TRAIT_ADDS_UP);
    if (controls->has_graph)
        graph_draw(result, &result->total, scene->graph_window, area);
}

static struct request enter(struct view *view, const struct scene *scene)
{
    return (struct request){.open = table_drill(&((struct table_view *)view)->pane, scene)};
}

static void regroup(struct view *view, const struct scene *scene)
{
    pane_regroup(&((struct table_view *)view)->pane, scene);
}

static void forget(struct view *view)
{
    pane_forget(&((struct table_view *)view)->pane);
}

static const struct view_ops ops = {
    .needs_process = true, .draw = draw, .enter = enter, .regroup = regroup, .forget = forget};

struct view *table_open(uint32_t table)
{
    struct table_view *self = xcalloc(1, sizeof *self);
    *self = (struct table_view){.view.ops = &ops, .table = table};
    return &self->view;
}

struct view *table_drill(const struct pane *from, const struct scene *scene)
{
    struct query query = from->query;
    if (from->cursor.count == 0)
        return NULL;
    if (!query.group)
        return detail_open(query.table, (uint32_t)from->cursor.id);
    (void)scene;
    query = query_drill(&from->result, result_find(&from->result, (uint32_t)from->cursor.id));
    struct table_view *self = (struct table_view *)table_open(query.table);
    self->pane = (struct pane){
        .is_set_up = true, .is_grouped_by_user = true, .stream = from->stream, .query = query};
    return &self->view;
}
