#include "tui/screen/widgets/part_list.h"

#include "tui/query/series.h"
#include "tui/query/stacks/exits.h"
#include "tui/screen/widgets/list.h"

#include <stdlib.h>

static const struct {
    const char *title;
    bool has_place, has_own_time;
} divisions[] = {
    [BY_FUNCTION] = {"function", true, true}, [BY_PACKAGE] = {"package", false, true},
    [BY_CLASS] = {"class", false, true},      [BY_FILE] = {"file", false, true},
    [BY_THREAD] = {"thread", false, true},    [BY_LINE] = {"line", false, true},
    [BY_CALLER] = {"called by", true, false}, [BY_CALLEE] = {"calls", true, false},
};

struct drawing {
    const struct part_list *list;
    const struct process *process;
    enum division division;
    struct function_exits *exits;
    double *series, ceiling; /* [visible line][step] */
    size_t steps;
};

static const struct part *part_at(const struct part_list *list, size_t position)
{
    return &list->breakdown.parts.items[list->shown.items[position]];
}

void part_list_build(struct part_list *list, const struct process *process,
                     struct breakdown_query query)
{
    breakdown_free(&list->breakdown);
    list->breakdown = breakdown_of(process, query);
    list->shown.count = 0;
    for (uint32_t i = 0; i < list->breakdown.parts.count; i++)
        PUSH(list->shown) = i;
}

static double number_of(const struct drawing *drawing, const struct part *part, int field)
{
    if (field == PART_EXITS)
        return drawing->exits[stack_get(drawing->process, part->stack)->function].rate;
    if (field == PART_INTERPRETED)
        return part->interpreted / part->own;
    return (field == PART_OWN ? part->own : part->total) / drawing->list->breakdown.whole;
}

static const char *text_of(const struct drawing *drawing, const struct part *part, int field,
                           char room[CELL_ROOM])
{
    const struct process *process = drawing->process;
    const struct function *function = stack_function(process, part->stack);
    struct place place = stack_place(process, part->stack);
    if (field == PART_NAME)
        return drawing->division == BY_LINE ? stack_text(process, part->stack, room)
                                            : part_name(process, drawing->division, part);
    if (field == PART_PLACE) {
        place.line = drawing->division == BY_CALLER ? place.line : 0;
        return place.file ? place_text(process, place, room) : "-";
    }
    bool is_code = !part->stack || function->kind <= FUNCTION_OWN;
    if (!is_code && (field == PART_INTERPRETED || field == PART_EXITS))
        return "-";
    return cell_of_quantity(room,
                            quantity_real(number_of(drawing, part, field),
                                          field == PART_EXITS ? UNIT_COUNT : UNIT_PERCENT),
                            false);
}

static const char *cell_text(const struct grid *grid, size_t position, int field,
                             char room[CELL_ROOM])
{
    const struct drawing *drawing = grid->data;
    return text_of(drawing, part_at(drawing->list, position), field, room);
}

static int compare(const void *left, const void *right, void *data)
{
    const struct drawing *drawing = data;
    const struct part_list *list = drawing->list;
    const struct part *a = &list->breakdown.parts.items[*(const uint32_t *)left],
                      *b = &list->breakdown.parts.items[*(const uint32_t *)right];
    int order;
    if (list->sort <= PART_PLACE) {
        char rooms[2][CELL_ROOM];
        order = strverscmp(text_of(drawing, a, list->sort, rooms[0]),
                           text_of(drawing, b, list->sort, rooms[1]));
    } else {
        double ours = number_of(drawing, a, list->sort), theirs = number_of(drawing, b, list->sort);
        ours = ours > 0 ? ours : 0; /* what is not known goes last */
        theirs = theirs > 0 ? theirs : 0;
        order = (ours < theirs) - (ours > theirs);
    }
    order = order ? order : (a->total < b->total) - (a->total > b->total);
    order = order ? order : (a->key > b->key) - (a->key < b->key);
    return list->is_inverted ? -order : order;
}

/* Own code stands out. */
static enum style style_of(const struct list *list, size_t position, const struct column *column)
{
    const struct drawing *drawing = list->data;
    const struct part *part = part_at(drawing->list, position);
    bool is_own = stack_function(drawing->process, part->stack)->kind == FUNCTION_OWN;
    if (column->field == PART_NAME)
        return is_own ? STYLE_STRONG : STYLE_PLAIN;
    return column->field == PART_OWN && part->own == 0 ? STYLE_FAINT : STYLE_PLAIN;
}

static void draw_chart(const struct list *list, struct pen *pen, size_t position,
                       const struct column *column)
{
    const struct drawing *drawing = list->data;
    size_t line = position - drawing->list->cursor.top;
    if (column->look == LOOK_BAR)
        pen_bar(pen, column->width,
                number_of(drawing, part_at(drawing->list, position), PART_TOTAL));
    else if (line < MOST_SERIES)
        pen_sparkline(pen, &drawing->series[line * drawing->steps], drawing->steps,
                      drawing->ceiling);
}

static void add_columns(struct grid *grid, const struct drawing *drawing)
{
    enum division division = drawing->division;
    bool has_own_time = divisions[division].has_own_time,
         is_distorted = drawing->process->remarks.distortion;
    struct column *name = grid_add(grid, divisions[division].title, LOOK_TEXT, PART_NAME, 0);
    name->keeps_end = true;
    name->readable = 24;
    if (divisions[division].has_place) {
        struct column *place =
            grid_add(grid, division == BY_CALLER ? "place" : "file", LOOK_TEXT, PART_PLACE, 2);
        place->keeps_end = true;
        place->readable = 16;
    }
    if (has_own_time)
        grid_add(grid, is_distorted ? "distorted" : "cpu", LOOK_NUMBER, PART_OWN, 0);
    if (division != BY_THREAD) {
        grid_add(grid, "with callees", LOOK_NUMBER, PART_TOTAL, 0);
        grid_add(grid, "", LOOK_BAR, PART_BAR, 13);
    }
    if (has_own_time)
        grid_add(grid, "not compiled", LOOK_NUMBER, PART_INTERPRETED, 3);
    if (drawing->exits)
        grid_add(grid, "exits/s", LOOK_NUMBER, PART_EXITS, 7);
    if (has_own_time)
        grid_add(grid, "", LOOK_TREND, PART_TREND, 12);
}

static void gather_series(struct drawing *drawing, struct column *trend, size_t end)
{
    const struct part_list *list = drawing->list;
    const struct table *table = choice_table(drawing->process, list->breakdown.query.time);
    size_t count = smaller(end - list->cursor.top, MOST_SERIES);
    uint8_t *series_of_part = xcalloc(list->breakdown.parts.count + 1, 1),
            *series_of_row = xcalloc(table->rows.count, 1);
    for (size_t i = 0; i < count; i++)
        series_of_part[list->shown.items[list->cursor.top + i] + 1] = (uint8_t)(i + 1);
    for (size_t i = 0; i < table->row_count; i++)
        series_of_row[i] = series_of_part[list->breakdown.part_of_row[i]];
    struct period period = period_for_sparkline(table, drawing->steps = (size_t)trend->width);
    drawing->series = series_of_rows(table, series_of_row, count, period);
    drawing->ceiling = series_peak(drawing->series, count * period.steps);
    column_title_period(trend, period.length);
    free(series_of_part);
    free(series_of_row);
}

static size_t settle(struct part_list *list, struct drawing *drawing, int height)
{
    struct cursor *cursor = &list->cursor;
    size_t found = SIZE_MAX;
    if (list->shown.count > 1)
        qsort_r(list->shown.items, list->shown.count, sizeof *list->shown.items, compare, drawing);
    for (size_t i = 0; cursor_follows_item(cursor) && i < list->shown.count; i++)
        found = part_at(list, i)->key == cursor->id ? i : found;
    size_t end = cursor_settle(cursor, list->shown.count, height, found);
    cursor->id = cursor->count ? part_at(list, cursor->position)->key : 0;
    return end;
}

void part_list_draw(struct part_list *list, const struct scene *scene, struct controls *controls,
                    struct area *area, bool is_focused, size_t part)
{
    struct drawing drawing = {list, scene->process, .division = list->breakdown.query.division};
    struct grid grid = {.line_count = list->shown.count, .text = cell_text, .data = &drawing};
    drawing.exits = drawing.division == BY_FUNCTION ? exits_by_function(scene->process) : NULL;
    add_columns(&grid, &drawing);
    if (!grid_column(&grid, list->sort))
        list->sort = grid_column(&grid, PART_OWN) ? PART_OWN : PART_TOTAL;
    grid.sorted = list->sort;
    grid.is_descending = (list->sort > PART_PLACE) != list->is_inverted;
    size_t end = settle(list, &drawing, area->height - 1);
    grid_measure(&grid, list->cursor.top, end, output_is_ascii());
    grid_hold_widths(&grid, list->widths);
    grid_fit(&grid, area->width);
    struct column *trend = grid_column(&grid, PART_TREND);
    if (trend && trend->width && end > 0)
        gather_series(&drawing, trend, end);
    list_draw(&(struct list){.grid = &grid,
                             .handle = {&list->cursor, &list->sort, &list->is_inverted, part},
                             .is_focused = is_focused,
                             .draw_chart = draw_chart,
                             .style_of = style_of,
                             .data = &drawing},
              controls, area);
    if (is_focused && list->cursor.count > 0)
        controls->has_source = part_list_subject(list, scene->process).place.file;
    free(drawing.exits);
    free(drawing.series);
}

const struct part *part_list_selection(const struct part_list *list)
{
    return list->cursor.position < list->shown.count ? part_at(list, list->cursor.position) : NULL;
}

struct selection part_list_subject(const struct part_list *list, const struct process *process)
{
    const struct part *part = part_list_selection(list);
    return selection_of_stack(process, part ? part->stack : 0);
}

void part_list_forget(struct part_list *list)
{
    breakdown_free(&list->breakdown);
    free(list->shown.items);
    *list = (struct part_list){list->cursor, list->sort, .is_inverted = list->is_inverted};
}
