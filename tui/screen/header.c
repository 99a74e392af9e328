#include "tui/screen/header.h"

#include "tui/query/process_list.h"
#include "tui/query/series.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* How long the agents have been silent, once that is clearly more than the interval. */
static uint64_t silence_of(const struct live *live)
{
    uint64_t silence = clock_now() - live->last_heard;
    return silence > live->interval + 2 * SECOND ? silence : 0;
}

static enum style describe_state(const struct scene *scene, char *text, size_t size)
{
    const struct live *live = scene->live;
    const struct process *process = scene->process;
    bool has_ended = process && (process->state == STATE_ENDED || process->state == STATE_LOST);
    if (!live) {
        bool is_over = replay_elapsed(scene->replay) == replay_length(scene->replay) &&
                       scene->replay->player->pipe < 0;
        snprintf(text, size, "replay %s/%s %gx%s", format_clock(replay_elapsed(scene->replay)).text,
                 format_clock(replay_length(scene->replay)).text, replay_speed(scene->replay),
                 scene->replay->is_paused ? " paused"
                 : is_over || has_ended   ? " ended"
                                          : "");
    } else if (live_is_paused(live)) {
        snprintf(text, size, "paused");
    } else if (scene->command_status >= 0 && (has_ended || !process)) {
        snprintf(text, size, "ended with status %d", scene->command_status);
    } else if (has_ended) {
        snprintf(text, size, "ended");
    } else if (process && silence_of(live)) {
        snprintf(text, size, "no answer for %s", format_duration(silence_of(live)).text);
    } else {
        snprintf(text, size, "live %s", format_duration(live->interval).text);
        return STYLE_GOOD;
    }
    return STYLE_NOTICE;
}

/* The state goes on the right, and is the last to give way. */
static void draw_title(const struct scene *scene, struct pen pen)
{
    const struct process *process = scene->process;
    const char *dot = symbol(" · ", " | ");
    char state[192], usage[160] = "";
    enum style style = describe_state(scene, state, sizeof state);
    if (process && process->sample_count > 0)
        snprintf(usage, sizeof usage, "cpu %s  %s  ",
                 format_quantity(process_quantity(process, LIST_CPU), false).text,
                 format_quantity(process_quantity(process, LIST_MEMORY), false).text);
    int needed = process ? width_of(process_name(process).text) + width_of(process->vm) + 30 : 0;
    if (pen.end - pen.x - width_of(usage) - width_of(state) < needed)
        *usage = '\0';
    struct pen right = pen;
    pen_skip_to(&right, pen.end - width_of(usage) - width_of(state), STYLE_PLAIN);
    pen.end = right.x - 1;
    pen_text(&right, STYLE_PLAIN, usage);
    pen_text(&right, style, state);

    pen_text(&pen, STYLE_STRONG, "jittop");
    if (!process)
        return;
    pen_format(&pen, STYLE_PLAIN, "  %" PRIu64 " ", process->pid);
    pen_text(&pen, STYLE_STRONG, process_name(process).text);
    pen_format(&pen, STYLE_PLAIN, "%s%s", dot, process->vm);
    snprintf(usage, sizeof usage, "%sup %s", dot,
             format_clock(time_between(process->started, process->time)).text);
    pen_whole(&pen, STYLE_PLAIN, usage);
}

struct headline {
    const char *name;
    char quantities[160];
    const struct table *table; /* to draw a sparkline of */
};

static bool table_headline(struct headline *headline, const struct scene *scene, enum builtin index)
{
    const struct table *table = scene->process->tables.items[index];
    struct sum sum = table_sum(scene->process, table, 0);
    struct quantity rate = quantity_rate(sum.rate, table->shape.values[0].unit);
    *headline = (struct headline){.name = table->shape.name, .table = table};
    snprintf(headline->quantities, sizeof headline->quantities, " %s %s%s",
             format_quantity(quantity_whole(sum.value, table->shape.values[0].unit), false).text,
             sum.rate > 0 ? "+" : "",
             rate.form == QUANTITY_ABSENT ? "" : format_quantity(rate, false).text);
    return sum.is_known;
}

static bool compile_headline(struct headline *headline, const struct process *process)
{
    const struct row *row = process_row(process, TABLE_TIMERS, "compile");
    double rate =
        row ? row->growth / table_window(process, process->tables.items[TABLE_TIMERS]) : 0;
    *headline = (struct headline){.name = "compile"};
    snprintf(headline->quantities, sizeof headline->quantities, " %s",
             format_quantity(quantity_rate(rate, UNIT_NANOSECONDS), false).text);
    return row != NULL;
}

static void draw_headlines(const struct scene *scene, struct pen pen)
{
    enum { GAP = 2, SHORTEST = 3, LONGEST = 30 };
    struct headline headlines[3];
    int count = table_headline(&headlines[0], scene, TABLE_CODE);
    count += table_headline(&headlines[count], scene, TABLE_EXITS);
    if (count < 2)
        count += table_headline(&headlines[count], scene, TABLE_OPCODES);
    int charts = count;
    count += compile_headline(&headlines[count], scene->process);

    int spare = pen.end - pen.x + GAP - charts;
    for (const struct headline *headline = headlines; headline < headlines + count; headline++)
        spare -= width_of(headline->name) + width_of(headline->quantities) + GAP;
    int steps = charts && spare / charts < LONGEST ? spare / charts : LONGEST;
    for (const struct headline *headline = headlines; headline < headlines + count; headline++) {
        if (width_of(headline->name) + width_of(headline->quantities) > pen.end - pen.x)
            return;
        pen_text(&pen, STYLE_FAINT, headline->name);
        pen_text(&pen, STYLE_STRONG, headline->quantities);
        if (headline->table && steps >= SHORTEST) {
            double *values = series_of_table(headline->table,
                                             period_for_sparkline(headline->table, (size_t)steps));
            pen_skip_to(&pen, pen.x + 1, STYLE_PLAIN);
            pen_sparkline(&pen, values, (size_t)steps);
            free(values);
        }
        pen_skip_to(&pen, pen.x + GAP, STYLE_PLAIN);
    }
}

/* The process on the screen may be an idle parent whose workers are in trouble. */
static void draw_relatives(const struct scene *scene, struct controls *controls, struct pen *pen)
{
    size_t others = 0, troubled = 0;
    for (size_t i = 0; i < scene->session->processes.count; i++) {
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

static void draw_health(const struct scene *scene, struct controls *controls, struct pen pen)
{
    const struct findings *findings = &scene->process->findings;
    size_t active = findings_active_count(findings);
    char more[48] = "";
    int x = pen.x;
    if (active > 1)
        snprintf(more, sizeof more, " +%zu more", active - 1);
    if (active == 0) {
        pen_text(&pen, STYLE_GOOD,
                 findings->episodes.count              ? "No findings now"
                 : scene->session->processes.count > 1 ? "No findings here"
                                                       : "No findings");
        if (findings->episodes.count)
            pen_format(&pen, STYLE_PLAIN, "; %zu earlier", findings->episodes.count);
    } else {
        pen.end -= width_of(more);
        pen_format(&pen, STYLE_ALARM, "! %s", findings_ranked(findings, 0)->message);
        pen.end += width_of(more);
        pen_text(&pen, STYLE_PLAIN, more);
    }
    controls_add_key(controls, &pen, x, '6');
    draw_relatives(scene, controls, &pen);
}

PRINTF_LIKE(2) static void add_notice(char *line, const char *format, ...)
{
    enum { ROOM = 256 };
    va_list arguments;
    va_start(arguments, format);
    line = *line ? stpcpy(strchr(line, '\0'), symbol(" · ", " | ")) : line;
    vsnprintf(line, ROOM, format, arguments);
    va_end(arguments);
}

/* All that changes how the numbers must be read. */
static void draw_notices(const struct scene *scene, struct area *area)
{
    const struct process *process = scene->process;
    const struct player *player = scene->replay ? scene->replay->player : NULL;
    const struct live *live = scene->live;
    char line[8 * 264] = "", *shortfall = player ? player_shortfall(player, &player->survey) : NULL;
    if (shortfall)
        add_notice(line, "The recording %s", shortfall);
    free(shortfall);
    if (live && live->recording.error)
        add_notice(line, "Recording has stopped: %s", strerror(live->recording.error));
    if (scene->command_status > 0 && scene->child_output->size > 0)
        add_notice(line, "The command failed; 9 shows its output");
    if (process && process->state == STATE_LOST && !process->is_cut)
        add_notice(line, "Incomplete: %s",
                   process->error ? process->error : "it ended without a last sample");
    if (process && (process->is_marked || process->reset_time))
        add_notice(
            line,
            process->is_marked ? "Since your reset %s ago; u undoes it"
                               : "Since the VM's reset %s ago",
            format_duration(time_between(table_since(process, process->tables.items[TABLE_PROCESS]),
                                         process->time))
                .text);
    if (process && process_staleness(process))
        add_notice(line, "The VM is idle: its values are %s old",
                   format_duration(process_staleness(process)).text);
    area_paragraph(area, STYLE_NOTICE, line, 2);
}

void header_draw(const struct scene *scene, struct controls *controls, struct area *area)
{
    const struct process *process = scene->process;
    bool has_values = process && process->sample_count > 0;
    int height = area->height;
    draw_title(scene, area_pen(area));
    if (has_values && height >= 12)
        draw_headlines(scene, area_pen(area));
    if (has_values && height >= 8)
        draw_health(scene, controls, area_pen(area));
    draw_notices(scene, area);
    if (process && process_note(process, NULL) && height >= 16)
        area_paragraph(area, STYLE_FAINT, process_note(process, NULL), 2);
}
