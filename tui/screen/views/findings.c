/* What the rules have found, now and before, and what to try. */
#include "tui/screen/views/views.h"
#include "tui/screen/widgets/list.h"

#include <string.h>

struct findings_view {
    struct view view;
    struct cursor cursor;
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
    snprintf(room, CELL_ROOM, "%s%s", field == FINDING_STATE ? "cleared " : "",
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

static uint64_t id_of(const struct finding *finding)
{
    return finding->began ^ (uint64_t)finding->rule << 52 ^ (uint64_t)finding->row << 32;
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
        found = id_of(findings_ranked(findings, rank)) == cursor->id ? rank : found;
    size_t end = cursor_settle(cursor, grid.line_count, height, found);
    cursor->id = id_of(findings_ranked(findings, cursor->position));
    grid_measure(&grid, cursor->top, end, output_is_ascii());
    grid_fit(&grid, area->width);
    list_draw(
        &(struct list){
            .grid = &grid, .handle.cursor = cursor, .is_focused = true, .style_of = style_of},
        controls, area);
}

static void draw_advice(const struct findings *findings, size_t rank, struct area *area)
{
    const struct finding *finding = findings_ranked(findings, rank);
    const struct rule *rule = &findings->rules.items[finding->rule];
    area_take(area, 1);
    area_paragraph(area, STYLE_STRONG, finding->message, 4);
    if (finding->place && !strstr(finding->message, finding->place) &&
        finding->table == TABLE_EXITS)
        area_paragraph(area, STYLE_PLAIN, finding->place, 2);
    if (rule->advice) {
        area_take(area, area->height > 6);
        area_paragraph(area, STYLE_PLAIN, rule->advice, area->height);
    }
}

static void draw(struct view *view, const struct scene *scene, struct controls *controls,
                 struct area area)
{
    struct cursor *cursor = &((struct findings_view *)view)->cursor;
    const struct process *process = scene->process;
    if (process->findings.episodes.count > 0) {
        draw_list(cursor, process, controls, &area,
                  area.height / 2 - 1 > 1 ? area.height / 2 - 1 : 1);
        draw_advice(&process->findings, cursor->position, &area);
        controls->enter = "details";
        controls->help = "Enter shows the row and its history.";
    } else {
        struct pen pen = area_pen(&area);
        pen_format(&pen, STYLE_PLAIN, "No findings. %zu rules are being checked at each sample.",
                   process->findings.rules.count);
    }
    for (size_t i = 0; i < process->notes.count; i++) {
        const char *text = process->notes.items[i].text;
        if (text && paragraph_height(text, area.width) < area.height) {
            area_take(&area, 1);
            area_paragraph(&area, STYLE_FAINT, text, area.height);
        }
    }
}

/* A finding on a total has no row of its own, so it opens the whole table. */
static struct request enter(struct view *view, const struct scene *scene)
{
    const struct cursor *cursor = &((struct findings_view *)view)->cursor;
    const struct finding *finding = findings_ranked(&scene->process->findings, cursor->position);
    return (struct request){.open = finding->row == NONE
                                        ? table_open(finding->table)
                                        : detail_open(finding->table, finding->row)};
}

static const struct view_ops ops = {.needs_process = true, .draw = draw, .enter = enter};

struct view *findings_open(void)
{
    struct findings_view *self = xcalloc(1, sizeof *self);
    self->view.ops = &ops;
    return &self->view;
}
