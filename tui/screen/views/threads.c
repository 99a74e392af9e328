/* The threads by name: what they do now, where their time went, and a strip of the last minute. */
#include "tui/query/stacks/threads.h"
#include "tui/query/series.h"
#include "tui/screen/views/views.h"
#include "tui/screen/widgets/list.h"

#include <stdlib.h>

struct threads_view {
    struct view view;
    struct cursor cursor;
    struct thread_list list;
    double *strips; /* [visible line][doing][step], in threads */
    size_t strip_count, steps;
};

/* As many lines have a strip as one trend has series for. */
enum { MOST_STRIPS = MOST_SERIES / DOINGS };

static void add_strips(struct threads_view *self, enum profile_table which,
                       const uint8_t *positions, struct period period)
{
    const struct process *process = self->list.process;
    const struct table *table = process->profile[which];
    if (!table)
        return;
    uint8_t *series_of_row = xcalloc(table->rows.count, 1);
    for (size_t i = 0; i < table->row_count; i++) {
        const struct row *row = &table->rows.items[i];
        size_t line =
            positions[row_label_id(row, which == PROFILE_STACKS ? STACKS_THREAD : WAITS_THREAD)];
        size_t doing = which == PROFILE_STACKS ? RUNNING : row_wait_kind(process, row);
        series_of_row[i] = (uint8_t)(line ? (line - 1) * DOINGS + doing + 1 : 0);
    }
    double *rates = series_of_rows(table, series_of_row, self->strip_count * DOINGS, period);
    for (size_t i = 0; i < self->strip_count * DOINGS * period.steps; i++)
        self->strips[i] += rates[i] > 0 ? rates[i] / (double)SECOND : 0;
    free(rates);
    free(series_of_row);
}

static void gather_strips(struct threads_view *self, struct column *column, size_t end)
{
    const struct process *process = self->list.process;
    struct period period =
        period_for_sparkline(process->tables.items[TABLE_CPU], (size_t)column->width);
    uint8_t *positions = xcalloc(process->texts.by_id.count + 1, 1);
    self->steps = period.steps;
    self->strip_count = smaller(end - self->cursor.top, MOST_STRIPS);
    self->strips = xcalloc(self->strip_count * DOINGS * period.steps, sizeof *self->strips);
    for (size_t i = 0; i < self->strip_count; i++)
        positions[self->list.lines.items[self->cursor.top + i].name] = (uint8_t)(i + 1);
    add_strips(self, PROFILE_STACKS, positions, period);
    add_strips(self, PROFILE_WAITS, positions, period);
    column_title_period(column, period.length);
    free(positions);
}

/* A step shows what most time went to. Idle time counts only where there is next to no other. */
static void draw_strip(const struct list *list, struct pen *pen, size_t position,
                       const struct column *column)
{
    static const char *const letters[WAIT_KINDS] = {"L", "I", "S", "C", "R", "."};
    const struct threads_view *self = list->data;
    size_t line = position - self->cursor.top;
    (void)column;
    for (size_t step = 0; line < self->strip_count && step < self->steps; step++) {
        const double *amounts = &self->strips[line * DOINGS * self->steps + step];
        size_t most = RUNNING;
        for (size_t doing = 0; doing < WAIT_IDLE; doing++)
            most = amounts[doing * self->steps] > amounts[most * self->steps] ? doing : most;
        double amount = amounts[most * self->steps];
        if (amount < 0.01)
            pen_text(pen, STYLE_FAINT,
                     amounts[WAIT_IDLE * self->steps] > 0 ? letters[WAIT_IDLE] : " ");
        else if (most == RUNNING)
            pen_block(pen, 1 + (int)(6 * (amount < 1 ? amount : 1) + 0.25));
        else
            pen_text(pen, most == WAIT_LOCK ? STYLE_SLOW : STYLE_PLAIN, letters[most]);
    }
}

static enum style style_of(const struct list *list, size_t position, const struct column *column)
{
    const struct thread_line *line =
        &((const struct threads_view *)list->data)->list.lines.items[position];
    if (column->field == THREAD_NOW && line->now[WAIT_LOCK] > 0)
        return STYLE_SLOW;
    return column->field == THREAD_TIMES + WAIT_IDLE ||
                   (column->field == THREAD_NOW && line->now[WAIT_IDLE] == thread_count(line))
               ? STYLE_FAINT
               : STYLE_PLAIN;
}

static void draw(struct view *view, const struct scene *scene, struct controls *controls,
                 struct area area)
{
    struct threads_view *self = (struct threads_view *)view;
    struct thread_list *list = &self->list;
    struct cursor *cursor = &self->cursor;
    const char *note = process_note(scene->process, profile_shapes[PROFILE_WAITS].name);
    thread_list_build(list, scene->process, scene->settings.filter);
    if (list->lines.count == 0)
        note = *scene->settings.filter ? "No thread matches the filter. Esc clears it."
               : note                  ? note
                                       : "No thread has been sampled yet.";
    size_t found = SIZE_MAX;
    for (size_t i = 0; cursor_follows_item(cursor) && i < list->lines.count; i++)
        found = list->lines.items[i].name == cursor->id ? i : found;
    size_t end = cursor_settle(cursor, list->lines.count, area.height - (note ? 3 : 1), found);
    cursor->id = cursor->count ? list->lines.items[cursor->position].name : 0;
    grid_measure(&list->grid, cursor->top, end, output_is_ascii());
    grid_fit(&list->grid, area.width);
    if (grid_column(&list->grid, THREAD_STRIP)->width)
        gather_strips(self, grid_column(&list->grid, THREAD_STRIP), end);
    list_draw(&(struct list){.grid = &list->grid,
                             .handle = {cursor, &list->sort, .is_inverted = &list->is_inverted},
                             .is_focused = true,
                             .draw_chart = draw_strip,
                             .style_of = style_of,
                             .data = self},
              controls, &area);
    area_paragraph(&area, STYLE_PLAIN, note ? note : "", area.height);
    free(self->strips);
    self->strips = NULL;
    controls->enter = cursor->count ? "stacks" : NULL;
    controls->help = "100% is one thread, 15x fifteen. L lock, I I/O, S sleep, C child, R no CPU.";
}

static bool is_empty(const struct view *view, const struct scene *scene)
{
    (void)view;
    return !profile_has(scene->process, PROFILE_WAITS) &&
           !profile_has(scene->process, PROFILE_DUMP) &&
           !profile_has(scene->process, PROFILE_STACKS);
}

static struct request enter(struct view *view, const struct scene *scene)
{
    (void)scene;
    return (struct request){.open = dump_open((uint32_t)((struct threads_view *)view)->cursor.id)};
}

static void close_view(struct view *view)
{
    free(((struct threads_view *)view)->list.lines.items);
}

static const struct view_ops ops = {
    .needs_process = true, .draw = draw, .is_empty = is_empty, .enter = enter, .close = close_view};

struct view *threads_open(void)
{
    struct threads_view *self = xcalloc(1, sizeof *self);
    self->view.ops = &ops;
    self->list.sort = -1;
    return &self->view;
}
