/* One row with all its labels and its history. */
#include "tui/query/columns.h"
#include "tui/query/fields.h"
#include "tui/query/grouping.h"
#include "tui/screen/views/views.h"
#include "tui/screen/widgets/graph.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { NAME_WIDTH = 12 };

struct detail_view {
    struct view view;
    uint32_t table, row;
    struct result result;
};

static void draw_fact(struct area *area, const char *name, const char *text)
{
    struct area line = *area;
    struct pen pen = area_pen(&line);
    pen_text(&pen, STYLE_FAINT, name);
    int indent = pen.x - area->x < NAME_WIDTH ? NAME_WIDTH : pen.x - area->x + 1;
    area->x += indent;
    area->width -= indent;
    area_paragraph(area, STYLE_PLAIN, *text ? text : " ", 4);
    area->x -= indent;
    area->width += indent;
}

/* Short facts share a line, so that a small screen keeps room for the graph. */
static void flow(struct area *area, struct pen *pen, const char *name, const char *text)
{
    if (pen->end - pen->x < width_of(name) + 1 + width_of(text))
        *pen = area_pen(area);
    pen_format(pen, STYLE_FAINT, "%s ", name);
    pen_text(pen, STYLE_STRONG, text);
    pen_skip_to(pen, pen->x + 3, STYLE_PLAIN);
}

#define INLINED_IN " <- "

static void draw_inline_stack(struct area *area, const char *name, const char *stack)
{
    char *frames = xstrdup(stack);
    for (char *frame = frames, *next; frame; frame = next, name = "inlined in") {
        if ((next = strstr(frame, INLINED_IN))) {
            *next = '\0';
            next += strlen(INLINED_IN);
        }
        draw_fact(area, name, frame);
    }
    free(frames);
}

/* The short labels come first, and then each of the others on lines of its own. */
static void draw_labels(struct area *area, const struct result *result, const struct row *row)
{
    const struct table *table = result->table;
    struct pen pen = {0};
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < row->label_count; i++) {
            const char *text = row_label(result->process, row, i);
            const char *name = table->label_count == 1 && !table_has(table, TRAIT_OWN_COLUMNS)
                                   ? table->description->row_heading
                                   : table->shape.labels[i].name;
            if (!text)
                continue;
            if (table->shape.labels[i].type == LABEL_FLAG)
                text = strcmp(text, "true") == 0 ? "yes" : "no";
            bool is_short =
                width_of(name) + width_of(text) < area->width && !strstr(text, INLINED_IN);
            if (is_short && pass == 0)
                flow(area, &pen, name, text);
            else if (!is_short && pass == 1)
                draw_inline_stack(area, name, text);
        }
    }
}

static void draw_quantities(struct area *area, const struct result *result, const struct line *line,
                            bool is_exact)
{
    struct result_grid view = {0};
    struct pen pen = {0};
    columns_choose(&view, result, WITH_RATES | WITH_DETAILS);
    for (struct column *column = view.grid.columns;
         column < view.grid.columns + view.grid.column_count; column++) {
        if (column->look != LOOK_NUMBER || column->field < FIELD_VALUE)
            continue;
        for (char *letter = column->title; *letter; letter++)
            *letter = (char)tolower((unsigned char)*letter);
        flow(area, &pen, column->title,
             format_quantity(line_quantity(result, line, column->field), is_exact).text);
    }
}

/* Returns the row's line in the result, or NONE if the row is not there. */
static uint32_t find_line(struct detail_view *self, const struct process *process)
{
    if (self->table >= process->tables.count)
        return NONE;
    struct query query = query_of_rows(process->tables.items[self->table]);
    query_run(&self->result, process, &query);
    return self->row < self->result.table->row_count ? self->result.line_of_row.items[self->row]
                                                     : NONE;
}

static void draw(struct view *view, const struct scene *scene, struct controls *controls,
                 struct area area)
{
    struct detail_view *self = (struct detail_view *)view;
    const struct result *result = &self->result;
    uint32_t index = find_line(self, scene->process);
    if (index == NONE) {
        area_paragraph(&area, STYLE_PLAIN, "This row is not there at this moment. Esc goes back.",
                       2);
        return;
    }
    const struct line *line = &result->lines.items[index];
    const char *help = line_help(result, line);
    draw_labels(&area, result, line_row(result, line));
    draw_quantities(&area, result, line, scene->settings.is_exact);
    if (help)
        area_paragraph(&area, STYLE_PLAIN, help, 4);
    area_take(&area, area.height > GRAPH_LEAST_HEIGHT);
    graph_draw(result, line, scene->settings.graph_window, area);
    controls->has_graph = true;
    controls->has_source = row_place(scene->process, result->table, line_row(result, line)).file;
}

static struct selection selection(const struct view *view, const struct scene *scene)
{
    const struct detail_view *self = (const struct detail_view *)view;
    const struct process *process = scene->process;
    const struct table *table =
        self->table < process->tables.count ? process->tables.items[self->table] : NULL;
    return table && self->row < table->row_count
               ? selection_of_row(process, table, &table->rows.items[self->row])
               : (struct selection){0};
}

static void forget(struct view *view)
{
    result_free(&((struct detail_view *)view)->result);
}

static const struct view_ops ops = {
    .needs_process = true, .draw = draw, .selection = selection, .forget = forget};

struct view *detail_open(uint32_t table, uint32_t row)
{
    struct detail_view *self = xcalloc(1, sizeof *self);
    *self = (struct detail_view){.view.ops = &ops, .table = table, .row = row};
    return &self->view;
}
