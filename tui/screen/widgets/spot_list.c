#include "tui/screen/widgets/spot_list.h"

#include "tui/query/series.h"
#include "tui/screen/widgets/list.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_LISTED = 30, SHOWN_CALLERS = 3 };
enum spot_field { SPOT_LINE, SPOT_TIME, SPOT_SPENT_IN, SPOT_TREND };

struct drawing {
    const struct spot_list *list;
    const struct process *process;
    double whole;
    double *series, ceiling; /* [line][step] */
    size_t steps;
};

void spot_list_build(struct spot_list *list, const struct scene *scene)
{
    const double least_of_first = 0.02;
    hot_spots_free(&list->spots);
    list->spots =
        hot_spots_in_brief(scene->process, MOST_LISTED, scene->settings.filter, SHOWN_CALLERS);
    bool is_blocked = activity_is_blocked(&list->spots.activity);
    for (list->count = 0; list->count < list->spots.ranked.count; list->count++) {
        const struct hot_spot *spot = &list->spots.ranked.items[list->count];
        if (spot->wait == WAIT_CPU || (spot->wait != COMPUTING && !is_blocked) ||
            spot->time < least_of_first * list->spots.ranked.items->time)
            break;
    }
}

static const char *cell_text(const struct grid *grid, size_t position, int field,
                             char room[CELL_ROOM])
{
    const struct drawing *drawing = grid->data;
    const struct hot_spot *spot = &drawing->list->spots.ranked.items[position];
    if (field == SPOT_LINE)
        return stack_text(drawing->process, spot->stack, room);
    if (field == SPOT_TIME)
        return cell_of_quantity(room, quantity_real(spot->time / drawing->whole, UNIT_PERCENT),
                                false);
    char *phrase = hot_spot_spent_in(drawing->process, spot);
    snprintf(room, CELL_ROOM, "%s", phrase);
    free(phrase);
    return room;
}

static enum style style_of(const struct list *list, size_t position, const struct column *column)
{
    const struct drawing *drawing = list->data;
    struct place place =
        stack_place(drawing->process, drawing->list->spots.ranked.items[position].stack);
    const struct findings *findings = &drawing->process->findings;
    for (size_t i = 0; column->field == SPOT_LINE && i < findings_active_count(findings); i++)
        if (findings_ranked(findings, i)->file == place.file &&
            findings_ranked(findings, i)->line == place.line)
            return STYLE_ALARM;
    return STYLE_PLAIN;
}

static void draw_chart(const struct list *list, struct pen *pen, size_t position,
                       const struct column *column)
{
    const struct drawing *drawing = list->data;
    (void)column;
    pen_sparkline(pen, &drawing->series[position * drawing->steps], drawing->steps,
                  drawing->ceiling);
}

static void gather_series(struct drawing *drawing, struct column *trend, size_t count)
{
    const struct process *process = drawing->process;
    struct period period = period_for_sparkline(process->tables.items[TABLE_CPU],
                                                drawing->steps = (size_t)trend->width);
    drawing->series = xcalloc(count * period.steps, sizeof *drawing->series);
    for (int is_waiting = 0; is_waiting < 2; is_waiting++) {
        const struct table *table = choice_table(process, (struct time_choice){is_waiting, 0});
        const uint32_t *ranks = drawing->list->spots.ranks[is_waiting];
        if (!table)
            continue;
        uint8_t *series_of_row = xcalloc(table->rows.count, 1);
        for (size_t i = 0; i < table->row_count; i++)
            series_of_row[i] = ranks[i] <= count ? (uint8_t)ranks[i] : 0;
        double *series = series_of_rows(table, series_of_row, count, period);
        for (size_t i = 0; i < count * period.steps; i++)
            drawing->series[i] += isnan(series[i]) ? 0 : series[i];
        free(series);
        free(series_of_row);
    }
    drawing->ceiling = series_peak(drawing->series, count * period.steps);
    column_title_period(trend, period.length);
}

static void offer_keys(struct spot_list *list, const struct process *process,
                       struct controls *controls)
{
    const struct hot_spot *spot = spot_list_selection(list);
    char *via = via_phrase(process, &spot->via, SHOWN_CALLERS);
    replace_text(&list->help,
                 xasprintf("%s %s", stack_function(process, spot->stack)->short_name, via));
    free(via);
    controls->help = list->help;
    controls->enter = "callers";
    controls->has_source = stack_place(process, spot->stack).file;
}

void spot_list_draw(struct spot_list *list, const struct scene *scene, struct controls *controls,
                    struct area *area, struct pane_look look)
{
    const struct process *process = scene->process;
    const struct activity *activity = &list->spots.activity;
    struct cursor *cursor = &list->cursor;
    struct drawing drawing = {list, process,
                              .whole = activity->cpu +
                                       (activity_is_blocked(activity) ? activity->waiting : 0)};
    size_t count = smaller(list->count, area->height > 1 ? (size_t)area->height - 1 : 1),
           found = SIZE_MAX;
    bool is_own = false;
    for (size_t i = 0; i < count; i++) {
        const struct hot_spot *spot = &list->spots.ranked.items[i];
        found = cursor_follows_item(cursor) && spot->id == cursor->id ? i : found;
        is_own = (is_own || i == 0) && stack_function(process, spot->stack)->kind == FUNCTION_OWN;
    }
    cursor_settle(cursor, count, (int)count, found);
    cursor->id = spot_list_selection(list)->id;
    struct grid grid = {.line_count = count,
                        .sorted = SPOT_TIME,
                        .is_descending = true,
                        .text = cell_text,
                        .data = &drawing};
    grid_add(&grid, is_own ? "your line" : "line", LOOK_TEXT, SPOT_LINE, 0)->keeps_end = true;
    grid_add(&grid, process->remarks.distortion ? "distorted" : "time", LOOK_NUMBER, SPOT_TIME, 0);
    grid_add(&grid, "spent in", LOOK_TEXT, SPOT_SPENT_IN, 1)->readable = 32;
    grid_add(&grid, "", LOOK_TREND, SPOT_TREND, 2);
    grid.columns[SPOT_LINE].readable = 24;
    grid_measure(&grid, 0, count, output_is_ascii());
    grid_hold_widths(&grid, list->widths);
    grid_fit(&grid, area->width);
    if (grid.columns[SPOT_TREND].width)
        gather_series(&drawing, &grid.columns[SPOT_TREND], count);
    if (look.is_focused)
        offer_keys(list, process, controls);
    list_draw(&(struct list){.grid = &grid,
                             .handle = {.cursor = cursor, .part = look.part},
                             .is_focused = look.is_focused,
                             .hides_selection = look.hides_selection,
                             .draw_chart = draw_chart,
                             .style_of = style_of,
                             .data = &drawing},
              controls, area);
    free(drawing.series);
}

void spot_list_forget(struct spot_list *list)
{
    hot_spots_free(&list->spots);
    free(list->help);
    *list = (struct spot_list){.cursor = list->cursor};
}
