/* What the rules have found, now and before, and what to try. */
#include "tui/screen/list.h"
#include "tui/screen/views/views.h"

#include <string.h>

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

static void draw_list(struct dashboard *dashboard, struct area *area, int height)
{
    const struct findings *findings = &dashboard->process->findings;
    struct cursor *cursor = &dashboard->findings_cursor;
    struct grid grid = {.line_count = findings->episodes.count,
                        .sorted = -1,
                        .text = cell_text,
                        .data = (void *)dashboard->process};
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
        dashboard,
        &(struct list){.grid = &grid, .cursor = cursor, .is_focused = true, .style_of = style_of},
        area);
}

static void draw_advice(const struct dashboard *dashboard, struct area *area)
{
    const struct findings *findings = &dashboard->process->findings;
    const struct finding *finding = findings_ranked(findings, dashboard->findings_cursor.position);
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

void findings_draw(struct dashboard *dashboard, struct area area)
{
    const struct process *process = dashboard->process;
    if (process->findings.episodes.count > 0) {
        draw_list(dashboard, &area, area.height / 2 - 1 > 1 ? area.height / 2 - 1 : 1);
        draw_advice(dashboard, &area);
        dashboard->help = "Enter shows the row and its history.";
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

void findings_enter(struct dashboard *dashboard)
{
    const struct finding *finding =
        findings_ranked(&dashboard->process->findings, dashboard->findings_cursor.position);
    if (!finding)
        return;
    /* A finding on a total has no row of its own, so it opens the whole table. */
    struct level level = {.pane.query = query_for(dashboard->process->tables.items[finding->table]),
                          .is_detail = finding->row != NONE};
    level.pane.cursor.id = finding->row;
    dashboard->levels[dashboard->depth++] = level;
}
