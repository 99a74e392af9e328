/* One table, or the rows of one group in it. */
#include "tui/query/columns.h"
#include "tui/query/grouping.h"
#include "tui/screen/views/views.h"
#include "tui/screen/widgets/graph.h"
#include "tui/screen/widgets/pane_draw.h"

struct table_view {
    struct view view;
    uint32_t table;
    const struct stand_in *stand_in;
    struct pane pane;
};

/* The companion's figure for the group that was opened, as in ", recompiled 2". */
static void draw_companion(const struct result *result, struct pen *pen)
{
    const struct process *process = result->process;
    const struct description *description = result->table->description;
    const char *name =
        texts_get(&process->texts, result->query.scope_texts[description->companion.label]);
    const struct row *row = name && description->companion.adds_lines
                                ? process_row(process, description->companion.table, name)
                                : NULL;
    for (const struct column_description *column = description->columns; row && column->field;
         column++)
        if (column->field == FIELD_COMPANION)
            pen_format(
                pen, STYLE_PLAIN, ", %s %s times", column->heading,
                format_quantity(
                    quantity_whole(cell_shown(&process->cells.items[row->cell]), UNIT_COUNT), true)
                    .text);
}

/* Says which rows these are, as in "Within function price, at cart.js:12". */
static void draw_scope(const struct result *result, struct pen pen)
{
    const struct table *table = result->table;
    const struct texts *texts = &result->process->texts;
    const uint32_t *ids = result->query.scope_texts;
    const char *separator = "Within ";
    for (int i = 0; i < (int)table->label_count; i++) {
        const char *text = texts_get(texts, ids[i]);
        if (!(result->query.scope & LABEL(i)) || !text || i == table->line_label)
            continue;
        pen_format(&pen, STYLE_PLAIN, "%s%s ", separator, table->shape.labels[i].name);
        pen_text(&pen, STYLE_STRONG,
                 i == table->file_label ? paths_shorten(&result->process->files, text) : text);
        if (i == table->file_label && table->line_label != NO_LABEL && ids[table->line_label])
            pen_format(&pen, STYLE_STRONG, ":%s", texts_get(texts, ids[table->line_label]));
        separator = ", ";
    }
    if (*separator != ',')
        pen_format(&pen, STYLE_PLAIN, "The rows that have no %s",
                   table->shape.labels[__builtin_ctz(result->query.scope)].name);
    draw_companion(result, &pen);
}

static bool needs_stand_in(const struct table_view *self, const struct process *process)
{
    const struct stand_in *stand_in = self->stand_in;
    return stand_in && table_is_empty(process, process->tables.items[self->table]) &&
           process->tables.items[stand_in->table]->used_labels & LABEL(stand_in->group);
}

static void build_stand_in(struct pane *pane, const struct scene *scene,
                           const struct stand_in *stand_in)
{
    if (!pane->is_set_up || pane->query.table != stand_in->table ||
        pane->stream != scene->process->stream) {
        pane_set_query(pane, scene, query_of_rows(scene->process->tables.items[stand_in->table]));
        pane->query.group = LABEL(stand_in->group);
    }
    query_restrict(&pane->query, scene->process, stand_in->label, stand_in->text);
    pane_build(pane, scene, stand_in->table);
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
    if (needs_stand_in(self, scene->process)) {
        build_stand_in(&self->pane, scene, self->stand_in);
        area_paragraph(&area, STYLE_PLAIN, self->stand_in->caption, 1);
    } else {
        pane_build(&self->pane, scene, self->table);
        if (result->query.scope)
            draw_scope(result, area_pen(&area));
    }
    pane_draw(&self->pane, scene, controls, &area, (struct pane_look){.is_focused = true});
    area_take(&area, 1);
    controls->has_graph = result->query.scope && area.height >= GRAPH_LEAST_HEIGHT &&
                          table_has(result->table, TRAIT_ADDS_UP);
    if (controls->has_graph)
        graph_draw(result, &result->total, scene->settings.graph_window, area);
}

static bool is_empty(const struct view *view, const struct scene *scene)
{
    const struct table_view *self = (const struct table_view *)view;
    return table_is_empty(scene->process, scene->process->tables.items[self->table]) &&
           !needs_stand_in(self, scene->process);
}

static struct request enter(struct view *view, const struct scene *scene)
{
    return (struct request){.open = table_drill(&((struct table_view *)view)->pane, scene)};
}

static struct selection selection(const struct view *view, const struct scene *scene)
{
    (void)scene;
    return pane_subject(&((const struct table_view *)view)->pane);
}

static void regroup(struct view *view, const struct scene *scene)
{
    pane_regroup(&((struct table_view *)view)->pane, scene);
}

static void forget(struct view *view)
{
    pane_forget(&((struct table_view *)view)->pane);
}

static const struct view_ops ops = {.needs_process = true,
                                    .draw = draw,
                                    .is_empty = is_empty,
                                    .enter = enter,
                                    .selection = selection,
                                    .regroup = regroup,
                                    .forget = forget};

struct view *table_open(uint32_t table, const struct stand_in *stand_in)
{
    struct table_view *self = xcalloc(1, sizeof *self);
    *self = (struct table_view){.view.ops = &ops, .table = table, .stand_in = stand_in};
    return &self->view;
}

struct view *table_open_query(const struct scene *scene, struct query query)
{
    struct view *view = table_open(query.table, NULL);
    pane_set_query(&((struct table_view *)view)->pane, scene, query);
    return view;
}

struct view *table_drill(const struct pane *pane, const struct scene *scene)
{
    const struct line *line = pane_selection(pane);
    if (!line)
        return NULL;
    return pane->query.group ? table_open_query(scene, query_drill(&pane->result, line))
                             : detail_open(pane->query.table, line->id);
}
