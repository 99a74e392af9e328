/* jittop report, record and list: those that look at running processes without a dashboard. */
#include "tui/commands/commands.h"

#include "tui/model/sample.h"
#include "tui/query/process_list.h"
#include "tui/reports/report.h"
#include "tui/sources/discovery.h"
#include "tui/sources/player.h"
#include "tui/sources/target.h"

#include <stdlib.h>

#define PATIENCE (5 * SECOND)

static int status_of(bool went_well)
{
    return went_well ? STATUS_OK : STATUS_FAILED;
}

/* Until the deadline or the sample with this number, or until the process or a signal ends it. */
static void wait_until(struct live *live, const struct process *process, uint64_t deadline,
                       uint64_t sample)
{
    while (process->state == STATE_LIVE && !live->recording.error &&
           process->sample_count < sample && clock_now() < deadline &&
           !events_interruption(live->events))
        events_wait(live->events, deadline);
}

/* It ends on fresh values: of the next two samples, one was surely taken after the duration. */
static void follow(struct live *live, const struct process *process, uint64_t duration)
{
    wait_until(live, process, duration ? clock_now() + duration : NEVER, NEVER);
    live_set_interval(live, SHORTEST_INTERVAL_MS * MILLISECOND);
    wait_until(live, process, clock_now() + PATIENCE, process->sample_count + 2);
}

static bool print_report(const struct session *session, const struct options *options)
{
    struct report report = {stdout, options->sort, options->filter,
                            .has_rates = options->duration > 0};
    report_write(session, options->format, &report);
    return finish_output(stdout, "standard output");
}

static int report_file(const struct options *options)
{
    struct player player;
    bool is_whole = true;
    if (options->duration) {
        complain("--duration is for a running process; a recording is reported whole");
        return STATUS_USAGE;
    }
    bool went_well = player_load(&player, options->operands[0], &is_whole);
    for (size_t i = 0; i < player.session.processes.count; i++)
        stream_is_sound(player.session.processes.items[i]);
    if (went_well && is_whole && player.session.processes.count == 0)
        complain("%s holds no process: no agent appeared while it was made", player.name);
    went_well = went_well && print_report(&player.session, options);
    player_close(&player);
    return status_of(went_well);
}

int command_report(const struct options *options)
{
    if (options->is_file || target_is_file(options->operands[0]))
        return report_file(options);
    struct events events;
    struct live live;
    events_open(&events);
    live_init(&live, &events, options->interval);
    struct process *process = target_attach(&live, options->operands[0]);
    if (process && options->duration) {
        follow(&live, process, options->duration);
        process_widen_window(process);
    }
    live_close(&live);
    events_close(&events);
    bool went_well = process && print_report(&live.session, options) && stream_is_sound(process);
    session_free(&live.session);
    return status_of(went_well);
}

int command_record(const struct options *options)
{
    if (!options->output) {
        complain("record needs --output FILE, or --output - for standard output");
        return STATUS_USAGE;
    }
    struct events events;
    struct live live;
    struct link link;
    events_open(&events);
    live_init(&live, &events, options->interval);
    /* In this order, a wrong target does not cost the file that --force would overwrite. */
    const struct process *process = NULL;
    if (target_connect(&link, options->operands[0]) &&
        recording_file_create(&live.recording, options->output, options->given & OPTION_FORCE))
        process = target_greet(&live, link, options->operands[0]);
    if (process)
        follow(&live, process, options->duration);
    bool went_well = live_close(&live) && process && stream_is_sound(process);
    events_close(&events);
    session_free(&live.session);
    return status_of(went_well);
}

int command_list(const struct options *options)
{
    struct events events;
    struct live live;
    events_open(&events);
    live_init(&live, &events, options->interval);
    discover(&live);
    live_await_samples(&live, 0, SECOND);
    for (size_t i = 0; i < live.session.processes.count; i++) {
        const struct process *process = live.session.processes.items[i];
        if (stream_is_sound(process) && !process->vm && process->state == STATE_LIVE)
            complain("process %s has an agent but does not answer; it may be stopped",
                     format_digits(process->pid).text);
    }
    live_close(&live);
    events_close(&events);

    struct process_list process_list = {0};
    process_list_sort_by_name(&process_list, options->sort);
    process_list_build(&process_list, &live.session, options->filter, false);
    if (process_list.members.count > 0)
        grid_print(&process_list.grid, SIZE_MAX, output_is_ascii(), stdout);
    else if (live.session.processes.count == 0)
        complain("no process has an agent; start one with \"jittop run -- COMMAND\"");
    free(process_list.members.items);
    session_free(&live.session);
    return status_of(finish_output(stdout, "standard output"));
}
