#include "tui/screen/bars/answer.h"

#include "tui/base/print.h"
#include "tui/model/rules/evidence.h"
#include "tui/query/time_split.h"

#include <stdlib.h>

/* The process on the screen may be one of several, of which others are in trouble. */
static void draw_relatives(const struct scene *scene, struct controls *controls, struct pen *pen)
{
    size_t others = 0, troubled = 0;
    for (size_t i = 0; !scene_shows_sum(scene) && i < scene->session->processes.count; i++) {
        const struct process *other = scene->session->processes.items[i];
        bool is_other = other != scene->process && other->vm && !other->was_replaced;
        others += is_other;
        troubled += is_other && findings_active_count(&other->findings) > 0;
    }
    char text[96];
    int x = pen->x;
    snprintf(text, sizeof text, "  %s%zu other process%s (8)", troubled ? "! Findings in " : "",
             troubled ? troubled : others, (troubled ? troubled : others) == 1 ? "" : "es");
    if (others > 0 && pen_whole(pen, troubled ? STYLE_ALARM : STYLE_FAINT, text))
        controls_add_key(controls, pen, x, '8');
}

/* Says what else view 6 has, after the answer. */
static void draw_rest(const struct scene *scene, struct controls *controls, struct pen *pen)
{
    size_t notes = 0, earlier = scene->process->findings.episodes.count;
    char text[64];
    int x = pen->x;
    for (size_t next = 0; remarks_next_note(&scene->process->remarks, &next);)
        notes++;
    snprintf(text, sizeof text, "  %zu earlier finding%s (6)", earlier, earlier == 1 ? "" : "s");
    if (earlier && scene_hot_spot(scene))
        pen_whole(pen, STYLE_PLAIN, text);
    snprintf(text, sizeof text, "  %zu note%s (6)", notes, notes == 1 ? "" : "s");
    if (notes)
        pen_whole(pen, STYLE_FAINT, text);
    controls_add_key(controls, pen, x, '6');
    draw_relatives(scene, controls, pen);
}

/* Wraps a text, and leaves `reserved` cells after it. Returns the pen of its last line. */
static struct pen draw_wrapped(struct controls *controls, struct area *area, enum style style,
                               const char *text, int reserved, int most_lines)
{
    struct pen pen = area_pen(area);
    for (; --most_lines > 0 && width_of(text) + reserved > area->width; pen = area_pen(area)) {
        size_t length = wrap_length(text, area->width);
        pen_format(&pen, style, "%.*s", (int)length, text);
        controls_add_key(controls, &pen, area->x, style == STYLE_ALARM ? '6' : '1');
        text += length;
    }
    pen.end -= reserved;
    pen_text(&pen, style, text);
    pen.end += reserved;
    controls_add_key(controls, &pen, area->x, style == STYLE_ALARM ? '6' : '1');
    return pen;
}

static void draw_finding(const struct scene *scene, struct controls *controls, struct area *area,
                         int most_lines)
{
    size_t active = findings_active_count(&scene->process->findings);
    char more[48] = "", *text = xasprintf("! %s", scene_finding(scene)->message);
    if (active > 1)
        snprintf(more, sizeof more, " +%zu more", active - 1);
    struct pen pen = draw_wrapped(controls, area, STYLE_ALARM, text, width_of(more), most_lines);
    int x = pen.x;
    pen_text(&pen, STYLE_PLAIN, more);
    controls_add_key(controls, &pen, x, '6');
    free(text);
}

static void draw_hot_spot(const struct scene *scene, struct controls *controls, struct area *area,
                          int most_lines)
{
    const struct hot_spot *spot = scene_hot_spot(scene);
    char *via = via_phrase(scene->process, &spot->via, 1);
    int first_line = area->y;
    struct pen pen = draw_wrapped(controls, area, STYLE_STRONG, spot->message, 0, most_lines);
    if (*via && width_of(via) + 2 > pen.end - pen.x && pen.y == first_line && most_lines > 1)
        pen = area_pen(area);
    else if (*via)
        pen_skip_to(&pen, pen.x + 2, STYLE_PLAIN);
    pen_whole(&pen, STYLE_PLAIN, via);
    draw_rest(scene, controls, &pen);
    free(via);
}

/* Without stacks, the line with the most time of its own is the nearest thing to a hot spot. */
static char *plain_answer(const struct scene *scene)
{
    const struct process *process = scene->process;
    const struct table *cpu = process->tables.items[TABLE_CPU];
    const struct activity *activity = &scene->top.activity;
    if (!cpu->is_complete && activity->cpu == 0)
        return xasprintf("%zu rules watch its counts", process->findings.rules.count);
    if (activity->cpu == 0 && activity->elapsed == 0)
        return xstrdup("no time has been watched");
    if (activity->cpu == 0 || activity_is_idle(activity))
        return xstrdup("it is idle");
    double *times = xcalloc(cpu->row_count, sizeof *times), part;
    for (size_t i = 0; i < cpu->row_count; i++)
        times[i] = row_amount(process, cpu, &cpu->rows.items[i]);
    uint32_t heaviest = heaviest_row(process, cpu, times, &part);
    free(times);
    if (part == 0)
        return xstrdup("no line is known for its time; c has what is");
    char room[PLACE_ROOM];
    return finding_message(
        part, place_text(process, row_place(process, cpu, &cpu->rows.items[heaviest]), room));
}

static void draw_health(const struct scene *scene, struct controls *controls, struct pen pen)
{
    const struct process *process = scene->process;
    size_t earlier = process->findings.episodes.count;
    bool has_others = !scene_shows_sum(scene) && scene->session->processes.count > 1;
    int x = pen.x;
    pen_text(&pen, STYLE_GOOD,
             earlier                      ? "No findings now"
             : time_is_too_short(process) ? "No findings yet"
             : has_others                 ? "No findings here"
                                          : "No findings");
    if (earlier)
        pen_format(&pen, STYLE_PLAIN, "; %zu earlier", earlier);
    controls_add_key(controls, &pen, x, '6');
    char *answer = plain_answer(scene);
    replace_text(&answer, xasprintf("%s%s", symbol(" · ", " | "), answer));
    if (!has_others)
        pen_whole(&pen, STYLE_PLAIN, answer);
    draw_rest(scene, controls, &pen);
    free(answer);
}

void answer_draw(const struct scene *scene, struct controls *controls, struct area *area,
                 int most_lines)
{
    if (scene_finding(scene))
        draw_finding(scene, controls, area, most_lines);
    else if (scene_hot_spot(scene))
        draw_hot_spot(scene, controls, area, most_lines);
    else
        draw_health(scene, controls, area_pen(area));
}
