/* What the rules have found, now and before, and what to try. All of the notes are here too. */
#include "tui/query/stacks/grounds.h"
#include "tui/screen/views/views.h"
#include "tui/screen/widgets/advice.h"
#include "tui/screen/widgets/list.h"

#include <string.h>

struct findings_view {
    struct view view;
    struct cursor cursor;
    struct quote quote;
};

enum finding_field { FINDING_BEGAN, FINDING_STATE, FINDING_MESSAGE };

static const char *cell_text(const struct grid *grid, size_t rank, int field, char room[CELL_ROOM])
{
    const struct process *process = grid->data;
    const struct finding *finding = findings_ranked(&process->findings, rank);
    if (field == FINDING_MESSAGE)
        return finding->message;
    if (field == FINDING_STATE && !finding->ended)
        return "active";
    snprintf(room, CELL_ROOM, "%s%s",
             field == FINDING_STATE ? "cleared "
             : finding->is_older    ? "before "
                                    : "",
             format_clock(time_between(process->started,
                                       field == FINDING_STATE ? finding->ended : finding->began))
                 .text);
    return room;
}

static enum style style_of(const struct list *list, size_t rank, const struct column *column)
{
    const struct process *process = list->grid->data;
    if (findings_ranked(&process->findings, rank)->ended)
        return STYLE_FAINT;
    return column->field == FINDING_STATE ? STYLE_ALARM : STYLE_PLAIN;
}

/* The row that stands for a group can change, so a finding is known by its function if it has one.
 */
static uint64_t id_of(const struct process *process, const struct finding *finding)
{
    uint64_t subject =
        finding->function ? texts_find(&process->texts, finding->function) : finding->row;
    return finding->began ^ (uint64_t)finding->rule << 52 ^ subject << 32;
}

static void draw_list(struct cursor *cursor, const struct process *process,
                      struct controls *controls, struct area *area, int height)
{
    const struct findings *findings = &process->findings;
    struct grid grid = {.line_count = findings->episodes.count,
                        .sorted = -1,
                        .text = cell_text,
                        .data = (void *)process};
    grid_add(&grid, "began", LOOK_NUMBER, FINDING_BEGAN, 1);
    grid_add(&grid, "state", LOOK_TEXT, FINDING_STATE, 2);
    grid_add(&grid, "finding", LOOK_TEXT, FINDING_MESSAGE, 0);
    size_t found = SIZE_MAX;
    for (size_t rank = 0; cursor_follows_item(cursor) && rank < grid.line_count; rank++)
        found = id_of(process, findings_ranked(findings, rank)) == cursor->id ? rank : found;
    size_t end = cursor_settle(cursor, grid.line_count, height, found);
    cursor->id = id_of(process, findings_ranked(findings, cursor->position));
    grid_measure(&grid, cursor->top, end, output_is_ascii());
    grid_fit(&grid, area->width);
    list_draw(
        &(struct list){
            .grid = &grid, .handle.cursor = cursor, .is_focused = true, .style_of = style_of},
        controls, area);
}

static const struct finding *selected(const struct view *view, const struct scene *scene)
{
    return findings_ranked(&scene->process->findings,
                           ((const struct findings_view *)view)->cursor.position);
}

static void draw_selection(struct findings_view *self, const struct scene *scene, struct area *area)
{
    const struct finding *finding = selected(&self->view, scene);
    area_take(area, 1);
    area_paragraph(area, STYLE_STRONG, finding->message, 4);
    if (finding->place && !finding->file && !strstr(finding->message, finding->place) &&
        scene->process->tables.items[finding->table]->label_count > 1)
        area_paragraph(area, STYLE_PLAIN, finding->place, 2);
    advice_draw(&self->quote, scene, finding, area);
    area_paragraph(area, STYLE_FAINT, self->quote.coverage ? self->quote.coverage : "", 2);
}

static void draw_note(struct area *area, const char *text)
{
    area_take(area, area->height > paragraph_height(text, area->width) + 4);
    area_paragraph(area, STYLE_FAINT, text, area->height);
}

static void draw(struct view *view, const struct scene *scene, struct controls *controls,
                 struct area area)
{
    struct findings_view *self = (struct findings_view *)view;
    const struct process *process = scene->process;
    if (process->findings.episodes.count > 0) {
        draw_list(&self->cursor, process, controls, &area,
                  area.height / 3 > 1 ? area.height / 3 : 1);
        draw_selection(self, scene, &area);
        controls->enter = "details";
        controls->has_source = selected(view, scene)->file;
        controls->help = "Enter shows its callers, or its row and that row's history.";
    } else {
        struct pen pen = area_pen(&area);
        pen_format(&pen, STYLE_PLAIN, "No findings. %zu rules are being checked at each update.",
                   process->findings.rules.count);
    }
    const char *note;
    for (size_t next = 0; (note = remarks_next_note(&process->remarks, &next));)
        draw_note(&area, note);
}

static bool is_empty(const struct view *view, const struct scene *scene)
{
    const struct process *process = scene->process;
    (void)view;
    return process->findings.episodes.count == 0 &&
           !remarks_next_note(&process->remarks, &(size_t){0});
}

static struct selection selection(const struct view *view, const struct scene *scene)
{
    const struct finding *finding = selected(view, scene);
    return finding ? selection_of_finding(finding) : (struct selection){0};
}

static void forget(struct view *view)
{
    quote_free(&((struct findings_view *)view)->quote);
}

/* A finding on time opens its function. One on a total has no row of its own, so it opens the whole
 * table. */
static struct request enter(struct view *view, const struct scene *scene)
{
    const struct finding *finding = selected(view, scene);
    if (has_frames(scene->process)) {
        const struct table *table = scene->process->tables.items[finding->table];
        struct grounds grounds = grounds_of(scene->process, finding);
        uint32_t function = stack_get(scene->process, grounds.stack)->function;
        bool is_waiting = table_has(table, TRAIT_WAITING);
        grounds_free(&grounds);
        if (function && table_has(table, TRAIT_RAW | TRAIT_SAMPLED))
            return (struct request){
                .open = function_open(function, (struct time_choice){is_waiting, 0})};
    }
    if (table_has(scene->process->tables.items[finding->table], TRAIT_RAW))
        return (struct request){.open = threads_open()};
    return (struct request){.open = finding->row == NONE
                                        ? table_open(finding->table, NULL)
                                        : detail_open(finding->table, finding->row)};
}

static const struct view_ops ops = {.needs_process = true,
                                    .draw = draw,
                                    .is_empty = is_empty,
                                    .enter = enter,
                                    .selection = selection,
                                    .forget = forget};

struct view *findings_open(void)
{
    struct findings_view *self = xcalloc(1, sizeof *self);
    self->view.ops = &ops;
    return &self->view;
}
