#include "tui/screen/bars/header.h"

#include "tui/base/print.h"
#include "tui/model/names.h"
#include "tui/query/process_list.h"
#include "tui/screen/bars/answer.h"
#include "tui/screen/bars/headline.h"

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

/* The sum of several VMs goes by none of their names. */
static const char *vm_name(const struct scene *scene)
{
    const char *name = scene->process->vm;
    for (size_t i = 0; scene_shows_sum(scene) && i < scene->family.members.count; i++)
        if (strncmp(name, scene->family.members.items[i]->vm, strcspn(name, " ")) != 0)
            return "several VMs";
    return name;
}

/* The state goes on the right, and is the last to give way. From 80 columns on, so do CPU and
 * memory. */
static void draw_title(const struct scene *scene, struct pen pen)
{
    enum { ROOM_FOR_PID = 20, ALWAYS_USAGE = 78 };
    const struct process *process = scene->process;
    const char *dot = symbol(" · ", " | ");
    char state[192], usage[160] = "", name[160] = "";
    enum style style = describe_state(scene, state, sizeof state);
    if (process)
        snprintf(name, sizeof name, "%s%s%s", process_name(process).text,
                 scene_shows_sum(scene) ? ", " : "",
                 scene_shows_sum(scene) ? family_sum_size(&scene->family).text : "");
    struct quantity cpu =
        scene_has_sample(scene) ? process_quantity(process, LIST_CPU) : (struct quantity){0};
    if (cpu.form != QUANTITY_ABSENT)
        snprintf(usage, sizeof usage, "cpu %s  %s  ", format_quantity(cpu, false).text,
                 format_quantity(process_quantity(process, LIST_MEMORY), false).text);
    int needed = process ? ROOM_FOR_PID + width_of(name) + (int)strcspn(vm_name(scene), " ") : 0;
    if (pen.end - pen.x < ALWAYS_USAGE &&
        pen.end - pen.x - width_of(usage) - width_of(state) < needed)
        *usage = '\0';
    struct pen right = pen;
    pen_skip_to(&right, pen.end - width_of(usage) - width_of(state), STYLE_PLAIN);
    pen.end = right.x - 1;
    pen_text(&right, STYLE_PLAIN, usage);
    pen_text(&right, style, state);

    if (!*usage || pen.end - pen.x >= needed)
        pen_text(&pen, STYLE_STRONG, "jittop  ");
    if (!process)
        return;
    pen_format(&pen, STYLE_PLAIN, "%" PRIu64 " ", process->pid);
    pen_text(&pen, STYLE_STRONG, name);
    const char *vm = vm_name(scene);
    if (pen.end - pen.x < width_of(dot) + (int)strcspn(vm, " "))
        return;
    pen_text(&pen, STYLE_PLAIN, dot);
    pen_format(&pen, STYLE_PLAIN, "%.*s", (int)wrap_length(vm, pen.end - pen.x), vm);
    snprintf(usage, sizeof usage, "%sup %s", dot,
             format_clock(time_between(process->started, process->time)).text);
    pen_whole(&pen, STYLE_PLAIN, usage);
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
    const struct replay *replay = scene->replay;
    const struct player *player = replay ? replay->player : NULL;
    const struct live *live = scene->live;
    char line[9 * 264] = "", *shortfall = player ? player_shortfall(player, &player->survey) : NULL;
    if (shortfall)
        add_notice(line, "The recording %s", shortfall);
    free(shortfall);
    if (live && live_notice(live))
        add_notice(line, "%s", live_notice(live));
    if (live && live->recording.error)
        add_notice(line, "Recording has stopped: %s", strerror(live->recording.error));
    if (scene->command_status > 0 && scene->child_output->size > 0)
        add_notice(line, "The command failed; 9 shows its output");
    if (process && process->state == STATE_LOST && !process->is_cut)
        add_notice(line, "Incomplete: %s",
                   process->error ? process->error : "it ended without a last sample");
    bool shows_range = player && replay->range_end && replay->range_end == player->position;
    if (replay && replay->range_start && !replay->range_end)
        add_notice(line, "A range starts at %s; m marks its other end",
                   format_clock(replay_offset(replay, replay->range_start)).text);
    if (shows_range)
        add_notice(line, "Only the range from %s to %s; u undoes it",
                   format_clock(replay_offset(replay, replay->range_start)).text,
                   format_clock(replay_elapsed(replay)).text);
    else if (process && (process->is_marked || process->reset_time))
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
    int height = scene_has_sample(scene) ? area->height : 0;
    draw_title(scene, area_pen(area));
    bool has_split =
        height >= 10 && headline_draw_split(process, &scene->top.activity, controls, area);
    if (height >= (has_split ? 30 : 12))
        headline_draw_totals(process, area);
    if (height >= 8)
        answer_draw(scene, controls, area, height >= 20 ? 2 : 1);
    draw_notices(scene, area);
}
