/* What Enter opens: a group's sites, and then one row with all its labels and its history. */
#include "tui/query/order.h"
#include "tui/screen/graph.h"
#include "tui/screen/pane.h"
#include "tui/screen/views/views.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { NAME_WIDTH = 12 };

void drill_enter(struct dashboard *dashboard)
{
    const struct pane *from = dashboard->focus.pane;
    if (!from || from->cursor.count == 0 || dashboard->depth == COUNT_OF(dashboard->levels))
        return;
    struct level level = {.pane.query = from->query, .is_detail = from->query.group == NO_LABEL};
    struct query *query = &level.pane.query;
    level.pane.cursor.id = from->cursor.id;
    if (!level.is_detail) {
        query->scope = query->group;
        query->scope_text = (uint32_t)from->cursor.id;
        query->group = NO_LABEL;
        query->is_inverted = false;
        bool has_bytecode =
            dashboard->process->tables.items[query->table]->is_label_used[EXIT_BYTECODE];
        query->sort = query->scope == EXIT_FUNCTION && has_bytecode ? EXIT_BYTECODE : FIELD_VALUE;
    }
    dashboard->levels[dashboard->depth++] = level;
}

static void draw_scope(const struct result *result, struct pen pen)
{
    const struct process *process = result->process;
    const char *name = texts_get(&process->texts, result->query.scope_text);
    const struct row *recompiled = name && result->query.scope == EXIT_FUNCTION
                                       ? process_row(process, TABLE_RECOMPILATIONS, name)
                                       : NULL;
    pen_format(&pen, STYLE_PLAIN, "Sites of the %s ",
               result->table->labels[result->query.scope].name);
    pen_text(&pen, STYLE_STRONG, name ? name : "(not given)");
    if (recompiled)
        pen_format(
            &pen, STYLE_PLAIN, ", recompiled %s times",
            format_quantity(
                quantity_whole(cell_shown(&process->cells.items[recompiled->cell]), UNIT_COUNT),
                true)
                .text);
}

static void draw_rows(struct dashboard *dashboard, struct pane *pane, struct area area)
{
    struct result *result = &dashboard->results[0];
    pane_build(dashboard, pane, result, dashboard->hides_zero);
    if (pane->query.scope != NO_LABEL)
        draw_scope(result, area_pen(&area));
    pane_draw(dashboard, pane, result, &area, PANE_FOCUSED);
    area_take(&area, 1);
    if (area.height >= GRAPH_LEAST_HEIGHT && table_adds_up(result->table))
        graph_draw(dashboard, result, &result->total, area);
}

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

static void draw_origin(struct area *area, const char *origin)
{
    char *frames = xstrdup(origin);
    const char *name = "origin";
    for (char *frame = frames, *next; frame; frame = next, name = "inlined in") {
        if ((next = strstr(frame, " <- "))) {
            *next = '\0';
            next += strlen(" <- ");
        }
        draw_fact(area, name, frame);
    }
    free(frames);
}

static void draw_labels(struct area *area, const struct result *result, const struct row *row)
{
    const struct table *table = result->table;
    const char *origin =
        table->index == TABLE_EXITS ? row_label(result->process, row, EXIT_ORIGIN) : NULL;
    struct pen pen = {0};
    for (size_t i = 0; i < row->label_count; i++) {
        const char *text = row_label(result->process, row, i);
        if (!text || (origin && i == EXIT_ORIGIN))
            continue;
        if (table->labels[i].type == LABEL_FLAG)
            text = strcmp(text, "true") == 0 ? "yes" : "no";
        if (table->index == TABLE_EXITS && width_of(text) < area->width - NAME_WIDTH) {
            flow(area, &pen, table->labels[i].name, text);
        } else {
            draw_fact(area, table->index == TABLE_EXITS ? table->labels[i].name : table->name,
                      text);
            pen = (struct pen){0};
        }
    }
    if (origin)
        draw_origin(area, origin);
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

static void draw_detail(struct dashboard *dashboard, const struct pane *pane, struct area area)
{
    struct result *result = &dashboard->results[0];
    struct query query = query_for(dashboard->process->tables.items[pane->query.table]);
    query.group = NO_LABEL;
    query_run(result, dashboard->process, &query);
    uint32_t index = pane->cursor.id < result->table->row_count
                         ? result->line_of_row.items[pane->cursor.id]
                         : NONE;
    if (index == NONE) {
        area_paragraph(&area, STYLE_PLAIN, "This row is not there at this moment. Esc goes back.",
                       2);
        return;
    }
    const struct line *line = &result->lines.items[index];
    const char *help = line_help(result, line);
    draw_labels(&area, result, line_row(result, line));
    draw_quantities(&area, result, line, dashboard->is_exact);
    if (help)
        area_paragraph(&area, STYLE_PLAIN, help, 4);
    area_take(&area, area.height > GRAPH_LEAST_HEIGHT);
    graph_draw(dashboard, result, line, area);
}

void drill_draw(struct dashboard *dashboard, struct area area)
{
    struct level *level = &dashboard->levels[dashboard->depth - 1];
    if (level->pane.query.table >= dashboard->process->tables.count)
        area_paragraph(&area, STYLE_PLAIN, "This table is not there at this moment. Esc goes back.",
                       2);
    else if (level->is_detail)
        draw_detail(dashboard, &level->pane, area);
    else
        draw_rows(dashboard, &level->pane, area);
}
