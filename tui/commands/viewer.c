#include "tui/commands/viewer.h"

#include "tui/commands/quoting.h"
#include "tui/query/process_list.h"
#include "tui/query/sort_names.h"
#include "tui/query/stacks/profile.h"
#include "tui/reports/report.h"
#include "tui/sources/discovery.h"
#include "tui/sources/target.h"

#include <stdlib.h>

/* Where only the sum is shown, the processes that have ended need not be kept apart. */
static bool shows_sum(const struct options *options)
{
    return format_is_for_people(options->format) && !(options->given & OPTION_ALL);
}

void viewer_open(struct viewer *viewer, const struct options *options)
{
    events_open(&viewer->events);
    live_init(&viewer->live, &viewer->events, options->interval);
    viewer->live.session.own = options->own;
    viewer->live.session.folds_ended = shows_sum(options);
    viewer->live.keeps_arguments = options->given & OPTION_ARGUMENTS;
    if (options->function)
        live_wish_code(&viewer->live, options->function);
    viewer->live.sources = (struct source_finder){&viewer->live.session, .folder = options->source};
}

int viewer_attach(struct viewer *viewer, const struct options *options,
                  const struct process **first)
{
    char *problem = NULL;
    *first = target_attach(&viewer->live, options->operands[0], &problem);
    if (*first)
        return check_sort(options, &viewer->live.session) ? STATUS_OK : STATUS_USAGE;
    int status = sort_is_known(options, NULL) ? STATUS_FAILED : STATUS_USAGE;
    if (problem && status == STATUS_USAGE)
        complain("--sort %s: there is no such column in the built-in tables, and %s", options->sort,
                 problem);
    else if (problem)
        complain("%s", problem);
    free(problem);
    return status;
}

bool viewer_close(struct viewer *viewer)
{
    discovery_close(&viewer->live);
    live_close(&viewer->live);
    events_close(&viewer->events);
    /* This comes last, so that Ctrl-C can end the wait for a slow reader. */
    return recording_file_close(&viewer->live.recording);
}

int load_recording(struct player *player, const char *path, const struct options *options,
                   bool *is_whole)
{
    if (!player_open(player, path))
        return STATUS_FAILED;
    player->session.own = options->own;
    player->session.folds_ended =
        options->operand_count == 1 && shows_sum(options); /* A diff has two. */
    *is_whole &= player_load(player);
    return (!options->from && !options->to) || player_narrow(player, options->from, options->to)
               ? STATUS_OK
               : STATUS_USAGE;
}

bool sort_is_known(const struct options *options, const struct session *session)
{
    struct process_list list = {.sort = -1};
    process_list_sort_by_name(&list, options->sort);
    bool is_known = !options->sort || list.sort >= 0 || sort_name_is_known(NULL, options->sort);
    for (size_t i = 0; !is_known && session && i < session->processes.count; i++)
        is_known = sort_name_is_known(session->processes.items[i], options->sort);
    return is_known;
}

bool check_sort(const struct options *options, const struct session *session)
{
    return sort_is_known(options, session) ||
           complain("--sort %s: there is no such column; use name, size, count, average, share, "
                    "rate or another heading",
                    options->sort);
}

struct dashboard_setup dashboard_setup_of(const struct options *options, struct events *events)
{
    return (struct dashboard_setup){.sort = options->sort,
                                    .filter = options->filter,
                                    .source = options->source,
                                    .events = events};
}

static bool has_stacks(const struct session *session)
{
    for (size_t i = 0; i < session->processes.count; i++)
        if (profile_has(session->processes.items[i], PROFILE_STACKS) ||
            profile_has(session->processes.items[i], PROFILE_WAITS))
            return true;
    return false;
}

bool write_report(struct source_finder *finder, const struct options *options,
                  struct report_file *file, bool has_rates)
{
    if (!report_file_begin(file))
        return false;
    if (format_needs_samples(options->format) && !has_stacks(finder->session))
        complain("there are no stacks to write: no CPU time was sampled, or the recording is from "
                 "before jittop kept them");
    struct quoting quoting = {.finder = finder};
    struct report report = {.out = file->out,
                            .sort = options->sort,
                            .filter = options->filter,
                            .function = options->function,
                            .has_rates = has_rates,
                            .wants_all = options->given & OPTION_ALL,
                            .source = quoting_reader(&quoting)};
    report_write(finder->session, options->format, &report);
    quoting_free(&quoting);
    return report_file_finish(file);
}
