/* jittop report, record and list: the commands that need no dashboard. */
#include "tui/commands/commands.h"

#include "tui/commands/viewer.h"
#include "tui/model/sample.h"
#include "tui/query/process_list.h"
#include "tui/reports/report.h"
#include "tui/sources/arguments.h"
#include "tui/sources/discovery.h"
#include "tui/sources/player.h"
#include "tui/sources/problems.h"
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
           !live->events->was_interrupted && !events_interruption(live->events))
        events_wait(live->events, deadline);
    discovery_close(live);
    if (!live->recording.error)
        live_await_fresh_samples(live, PATIENCE);
}

static int report_recording(struct player *player, const struct options *options,
                            struct report_file *file, bool is_whole)
{
    if (!check_sort(options, &player->session))
        return STATUS_USAGE;
    for (size_t i = 0; i < player->session.processes.count; i++)
        stream_is_sound(player->session.processes.items[i]);
    if (is_whole && player->session.processes.count == 0)
        complain("%s holds no process: no JIT appeared while it was made", player->name);
    if (!(options->given & OPTION_ARGUMENTS))
        session_hide_arguments(&player->session);
    struct source_finder finder = {&player->session, .folder = options->source};
    bool is_written = write_report(&finder, options, file, false);
    source_finder_free(&finder);
    return status_of(is_written && !player_is_damaged(player));
}

static int report_on_file(const struct options *options, struct report_file *file)
{
    struct player player;
    bool is_whole = true;
    if (options->duration) {
        complain("--duration is for a running process; choose a part of a recording with --from "
                 "and --to");
        return STATUS_USAGE;
    }
    int status = load_recording(&player, options->operands[0], options, &is_whole);
    if (status == STATUS_OK)
        status = report_recording(&player, options, file, is_whole);
    player_close(&player);
    return status;
}

static int report_on_process(const struct options *options, struct report_file *file)
{
    if (options->given & (OPTION_FROM | OPTION_TO)) {
        complain(
            "--from and --to are for a recording; a running process is watched for --duration");
        return STATUS_USAGE;
    }
    /* An agent has its totals at once, but a probe needs time to sample. */
    bool wants_samples = options->cpu_hz && ((options->given & (OPTION_CPU | OPTION_FUNCTION)) ||
                                             format_needs_samples(options->format));
    /* Scripts rely on one line of JSON for the pid of an agent, whatever children it has. */
    bool wants_workers = format_is_for_people(options->format) ||
                         format_needs_samples(options->format) || (options->given & OPTION_ALL);
    struct viewer viewer;
    struct live *live = &viewer.live;
    const struct process *process;
    viewer_open(&viewer, options);
    discovery_open(live,
                   &(struct discovery_setup){.cpu_hz = options->cpu_hz,
                                             .avoids_probes = !options->duration && !wants_samples,
                                             .avoids_workers = !wants_workers});
    int status = viewer_attach(&viewer, options, &process);
    bool is_watched = status == STATUS_OK && (options->duration || wants_samples ||
                                              process->transport.sources[SOURCE_PROBE].stream);
    if (is_watched) {
        follow(live, options->duration ? options->duration : DEFAULT_DURATION);
        for (size_t i = 0; i < live->session.processes.count; i++)
            process_widen_window(live->session.processes.items[i]);
    }
    viewer_close(&viewer);
    if (status == STATUS_OK)
        status = status_of(write_report(&live->sources, options, file, is_watched) &&
                           live_explain(live));
    live_free(live);
    return status;
}

int command_report(const struct options *options)
{
    struct report_file file;
    if (!report_file_open(&file, options, stdout, NULL))
        return STATUS_FAILED;
    int status = options->is_file || target_is_file(options->operands[0])
                     ? report_on_file(options, &file)
                     : report_on_process(options, &file);
    report_file_close(&file);
    return status;
}

int command_record(const struct options *options)
{
    if (!options->output) {
        complain("record needs --output FILE, or --output - for standard output");
        return STATUS_USAGE;
    }
    struct viewer viewer;
    struct live *live = &viewer.live;
    const struct process *process;
    viewer_open(&viewer, options);
    discovery_open(live, &(struct discovery_setup){.cpu_hz = options->cpu_hz});
    bool is_attached =
        recording_file_create(&live->recording, options->output, options->given & OPTION_FORCE) &&
        viewer_attach(&viewer, options, &process) == STATUS_OK;
    if (is_attached)
        follow(live, options->duration);
    else
        recording_file_discard(&live->recording);
    bool went_well = viewer_close(&viewer) && is_attached && live_explain(live);
    live_free(live);
    return status_of(went_well);
}

int command_list(const struct options *options)
{
    if (!check_sort(options, NULL))
        return STATUS_USAGE;
    struct viewer viewer;
    struct live *live = &viewer.live;
    viewer_open(&viewer, options);
    discovery_open(live, &(struct discovery_setup){0});
    discover(live);
    discovery_settle(live, SECOND);
    live_explain(live);
    for (size_t i = 0; i < live->session.processes.count; i++) {
        const struct process *process = live->session.processes.items[i];
        if (!process->vm && process->state == STATE_LIVE)
            complain("process %s has an agent but does not answer; it may be stopped",
                     format_digits(process->pid).text);
    }
    viewer_close(&viewer);

    struct process_list process_list = {0};
    process_list_sort_by_name(&process_list, options->sort);
    process_list_build(&process_list, &live->session, options->filter, false);
    if (process_list.members.count > 0)
        grid_print(&process_list.grid, SIZE_MAX, output_is_ascii(), stdout);
    else if (live->session.processes.count == 0)
        complain("no process that you may read has a JIT; start one, or run jittop as root");
    bool is_whole = !live->missing_notice;
    free(process_list.members.items);
    live_free(live);
    return status_of(finish_output(stdout, "standard output") && is_whole);
}
