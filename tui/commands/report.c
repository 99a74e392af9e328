/* jittop report, record and list: the commands that need no dashboard. */
#include "tui/commands/commands.h"

#include "tui/commands/quoting.h"
#include "tui/model/sample.h"
#include "tui/query/process_list.h"
#include "tui/reports/report.h"
#include "tui/sources/discovery.h"
#include "tui/sources/player.h"
#include "tui/sources/target.h"

#include <stdlib.h>

#define PATIENCE (2 * SECOND)
#define DEFAULT_DURATION (2 * SECOND) /* of a report that needs a probe */

static int status_of(bool went_well)
{
    return went_well ? STATUS_OK : STATUS_FAILED;
}

/* Watches for the duration, or with 0 for ever, unless the processes or a signal end it. */
static void follow(struct live *live, uint64_t duration)
{
    uint64_t deadline = duration ? clock_now() + duration : NEVER;
    while (!discovery_is_over(live) && !live->recording.error && clock_now() < deadline &&
           !events_interruption(live->events))
        events_wait(live->events, deadline);
    discovery_close(live);
    if (!live->recording.error)
        live_await_fresh_samples(live, PATIENCE);
}

static bool print_report(const struct session *session, const struct options *options,
                         bool has_rates)
{
    struct source_finder finder = {session, .folder = options->source};
    struct quoting quoting = {.finder = &finder};
    struct report report = {stdout,
                            options->sort,
                            options->filter,
                            .has_rates = has_rates,
                            .source = quoting_reader(&quoting),
                            .wants_all = options->given & OPTION_ALL};
    report_write(session, options->format, &report);
    quoting_free(&quoting);
    source_finder_free(&finder);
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
        complain("%s holds no process: no JIT appeared while it was made", player.name);
    went_well = went_well && print_report(&player.session, options, false);
    player_close(&player);
    return status_of(went_well);
}

int command_report(const struct options *options)
{
    if (options->is_file || target_is_file(options->operands[0]))
        return report_file(options);
    /* An agent has its totals at once, but a probe needs time to sample. */
    bool wants_samples = (options->given & OPTION_CPU) && options->cpu_hz;
    struct events events;
    struct live live;
    events_open(&events);
    live_init(&live, &events, options->interval);
    discovery_open(
        &live, &(struct discovery_setup){.cpu_hz = options->cpu_hz,
                                         .avoids_probes = !options->duration && !wants_samples});
    const struct process *process = target_attach(&live, options->operands[0]);
    bool is_attached = process != NULL;
    bool needs_time = process && (wants_samples || process->sources[SOURCE_PROBE].stream);
    uint64_t duration = options->duration ? options->duration : needs_time ? DEFAULT_DURATION : 0;
    if (is_attached && duration) {
        follow(&live, duration);
        for (size_t i = 0; i < live.session.processes.count; i++)
            process_widen_window(live.session.processes.items[i]);
    }
    discovery_close(&live);
    live_close(&live);
    events_close(&events);
    bool went_well =
        is_attached && print_report(&live.session, options, duration > 0) && live_explain(&live);
    live_free(&live);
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
    events_open(&events);
    live_init(&live, &events, options->interval);
    discovery_open(&live, &(struct discovery_setup){.cpu_hz = options->cpu_hz});
    bool is_attached =
        recording_file_create(&live.recording, options->output, options->given & OPTION_FORCE) &&
        target_attach(&live, options->operands[0]);
    if (is_attached)
        follow(&live, options->duration);
    else
        recording_file_discard(&live.recording);
    discovery_close(&live);
    bool went_well = live_close(&live) && is_attached && live_explain(&live);
    events_close(&events);
    live_free(&live);
    return status_of(went_well);
}

int command_list(const struct options *options)
{
    struct events events;
    struct live live;
    events_open(&events);
    live_init(&live, &events, options->interval);
    discovery_open(&live, &(struct discovery_setup){0});
    discover(&live);
    discovery_settle(&live, SECOND);
    discovery_close(&live);
    live_explain(&live);
    for (size_t i = 0; i < live.session.processes.count; i++) {
        const struct process *process = live.session.processes.items[i];
        if (!process->vm && process->state == STATE_LIVE)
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
        complain("no process that you may read has a JIT; start one, or run jittop as root");
    bool is_whole = !live.missing_notice;
    free(process_list.members.items);
    live_free(&live);
    return status_of(finish_output(stdout, "standard output") && is_whole);
}
