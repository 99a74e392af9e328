#include "tui/screen/widgets/pane.h"

#include "tui/query/columns.h"
#include "tui/query/fields.h"
#include "tui/query/grouping.h"
#include "tui/query/order.h"
#include "tui/query/series.h"
#include "tui/query/sort_names.h"
#include "tui/screen/widgets/list.h"

#include <stdlib.h>
#include <string.h>

enum { NOTE_LINES = 3 };

struct drawing {
    struct result_grid view;
    double *series; /* of the visible lines, then of the total */
    size_t first, series_count, steps;
};

static void pane_restart(struct pane *pane, struct query query)
{
    pane_forget(pane);
    *pane = (struct pane){.is_set_up = true, .stream = pane->stream, .query = query};
}

static void run(struct pane *pane, const struct scene *scene)
{
    struct query query = pane->query;
    query.filter = scene->filter;
    query.hides_zero = scene->hides_zero;
    query_run(&pane->result, scene->process, &query);
}

void pane_build(struct pane *pane, const struct scene *scene, uint32_t index)
{
    const struct table *table = scene->process->tables.items[index];
    /* How a built-in table is shown carries over to another process. The selection does not. */
    if (pane->stream != scene->stream) {
        pane->is_set_up &= index < BUILTINS;
        pane->cursor = (struct cursor){0};
        pane->stream = scene->stream;
    }
    if (!pane->is_set_up) {
        pane_restart(pane, query_for(scene->process, table));
        query_sort_by_name(&pane->query, scene->process, scene->sort);
    }
    /* The usual grouping depends on the rows, which may come later. */
    label_set group =
        pane->is_grouped_by_user ? pane->query.group : query_for(scene->process, table).group;
    if (group != pane->query.group) {
        pane->query.group = group;
        pane_restart(pane, pane->query);
    }
    run(pane, scene);
}

void pane_regroup(struct pane *pane, const struct scene *scene)
{
    query_next_grouping(&pane->query, scene->process);
    pane_restart(pane, pane->query);
    pane->is_grouped_by_user = true;
}

void pane_forget(struct pane *pane)
{
    result_free(&pane->result);
    memset(pane->widths, 0, sizeof pane->widths);
}

/* Why the table is empty, or what it lacks; NULL if there is nothing to say. */
static const char *remark_on(const struct result *result)
{
    const struct table *table = result->table;
    const char *note =
        table->overflowed ? OVERFLOW_NOTE : process_note(result->process, table->shape.name);
    if (note || result->lines.count > 0)
        return note;
    if (!table_is_empty(result->process, table))
        return result->query.filter ? "No row matches the filter. Esc clears it."
                                    : "Every row is zero. The key z shows them.";
    return table->description->if_empty ? table->description->if_empty
                                        : "Nothing has been counted yet.";
}

static int remark_height(const struct result *result, int width)
{
    const char *remark = remark_on(result);
    int lines = remark ? paragraph_height(remark, width) : 0;
    return lines < NOTE_LINES || result->lines.count == 0 ? lines : NOTE_LINES;
}

int pane_height(const struct pane *pane, int width)
{
    enum { PLENTY = 10000 };
    const struct result *result = &pane->result;
    bool has_total = table_has(result->table, TRAIT_ADDS_UP) && result->lines.count > 1;
    return 1 + (int)smaller(result->lines.count, PLENTY) + has_total + remark_height(result, width);
}

static void draw_chart(const struct list *list, struct pen *pen, size_t position,
                       const struct column *column)
{
    const struct drawing *drawing = list->data;
    const struct result *result = drawing->view.result;
    bool is_total = position == list->grid->line_count;
    size_t series = is_total ? drawing->series_count - 1 : position - drawing->first;
    if (column->look == LOOK_BAR && !is_total) {
        struct quantity share = line_quantity(result, result_line(result, position), FIELD_BAR);
        pen_bar(pen, column->width, share.form == QUANTITY_ABSENT ? 0 : share.real);
    } else if (column->look == LOOK_TREND && series < drawing->series_count - !is_total) {
        pen_sparkline(pen, &drawing->series[series * drawing->steps], drawing->steps);
    }
}

static bool has_active_finding(const struct result *result, size_t position)
{
    const struct findings *findings = &result->process->findings;
    for (size_t i = 0; i < findings->episodes.count; i++) {
        const struct finding *finding = &findings->episodes.items[i];
        if (!finding->ended && finding->table == result->table->index &&
            finding->row < result->table->row_count &&
            result->line_of_row.items[finding->row] == result->ranks.items[position].line)
            return true;
    }
    return false;
}

static enum style style_of(const struct list *list, size_t position, const struct column *column)
{
    const struct result *result = ((const struct drawing *)list->data)->view.result;
    const struct line *line = result_line(result, position);
    const struct row *row = line_row(result, line);
    if (column->field < FIELD_VALUE && has_active_finding(result, position))
        return STYLE_ALARM;
    if (row && row->kind == KIND_RATIO)
        return column->field == FIELD_KIND ? STYLE_FAINT : STYLE_PLAIN;
    bool is_idle = column->field == FIELD_RATE ? line->growth == 0 : line->value == 0;
    return is_idle || column->field == FIELD_KIND ? STYLE_FAINT : STYLE_PLAIN;
}

static void gather_series(struct drawing *drawing, struct column *column, size_t first, size_t end)
{
    const struct result *result = drawing->view.result;
    const struct line *lines[MOST_SERIES];
    struct period period = period_for_sparkline(result->table, (size_t)column->width);
    for (size_t position = first; position < smaller(end, first + MOST_SERIES - 1); position++)
        lines[drawing->series_count++] = result_line(result, position);
    lines[drawing->series_count++] = &result->total;
    drawing->first = first;
    drawing->steps = period.steps;
    drawing->series = series_of_lines(result, lines, drawing->series_count, period);
    snprintf(column->title, sizeof column->title, "LAST %.20s",
             period.length == 60 * SECOND ? "MINUTE" : format_duration(period.length).text);
}

static void lay_out(struct pane *pane, struct grid *grid, size_t first, size_t end, int width)
{
    grid_measure(grid, first, end, output_is_ascii());
    for (struct column *column = grid->columns; column < grid->columns + grid->column_count;
         column++) {
        if (column->look == LOOK_BAR || column->look == LOOK_TREND)
            continue;
        int *widest = &pane->widths[column->field];
        column->natural = *widest = column->natural > *widest ? column->natural : *widest;
    }
    grid_fit(grid, width);
}

void pane_draw(struct pane *pane, const struct scene *scene, struct controls *controls,
               struct area *area, struct pane_look look)
{
    struct result *result = &pane->result;
    struct cursor *cursor = &pane->cursor;
    struct drawing drawing = {.view.is_exact = scene->is_exact};
    struct grid *grid = &drawing.view.grid;
    columns_choose(&drawing.view, result, WITH_RATES | (look.is_brief ? 0 : WITH_DETAILS));
    int remark_lines =
        area->height > 6 || result->lines.count == 0 ? remark_height(result, area->width) : 0;
    grid->has_total &= area->height > 2 && (result->lines.count > 1 || !look.is_brief);
    int height = area->height - 1 - grid->has_total - remark_lines;

    size_t found =
        cursor_follows_item(cursor) ? order_position(result, (uint32_t)cursor->id) : SIZE_MAX;
    size_t count = look.is_brief ? smaller(result->lines.count, height > 0 ? (size_t)height : 0)
                                 : result->lines.count;
    size_t end = cursor_settle(cursor, count, height, found);
    order_range(result, cursor->top, larger(end, cursor->position + 1));
    cursor->id = result_line(result, cursor->position)->id;
    lay_out(pane, grid, cursor->top, end, area->width);
    struct column *trend = grid_column(grid, FIELD_TREND);
    if (trend->width)
        gather_series(&drawing, trend, cursor->top, end);

    if (look.is_focused) {
        controls->help = line_help(result, result_line(result, cursor->position));
        controls->enter = "details";
        controls->can_group = result->table->description->groupings[0] && !pane->query.scope;
        controls->can_hide_zeros = true;
    }
    struct handle handle = {cursor, &pane->query.sort, &pane->query.is_inverted, look.part};
    list_draw(&(struct list){grid, handle, look.is_focused, draw_chart, style_of, &drawing},
              controls, area);
    if (remark_lines > 0)
        area_paragraph(area, result->table->overflowed ? STYLE_NOTICE : STYLE_PLAIN,
                       remark_on(result), remark_lines);
    free(drawing.series);
}
