/* jittop diff. */
#include "tui/commands/commands.h"

#include "tui/commands/quoting.h"
#include "tui/commands/viewer.h"
#include "tui/reports/report.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MOST_RUNS = 100 };

/* The recordings of one side: a file, or those in a folder. */
struct runs {
    VECTOR(char *) paths;
    struct player *players;
    size_t loaded;
    const struct player *typical; /* whose rows are compared */
};

static bool ended_abruptly(const struct process *process)
{
    return process->vm && !process_is_complete(process) && !process->is_cut &&
           !process->was_replaced;
}

static bool was_reset(const struct process *process)
{
    return process->reset_time != 0;
}

/* Why a process's totals may be less than what it did. */
static const struct {
    bool (*applies)(const struct process *process);
    const char *words;
} omissions[] = {
    {ended_abruptly, "ended without a last sample, so its last counts are missing"},
    {was_reset, "reset its counters, so only what came later is compared"},
};

/* Returns whether the second recording has a kind of omission that the first has not. Where both
 * have it, as when workers always end by _exit, they can still be judged. */
static bool tell_omissions(const struct runs runs[SIDES])
{
    bool omits_more = false;
    for (size_t i = 0; i < COUNT_OF(omissions); i++) {
        size_t counts[SIDES] = {0};
        for (enum side side = 0; side < SIDES; side++) {
            const struct session *session = &runs[side].typical->session;
            for (size_t j = 0; j < session->processes.count; j++)
                if (omissions[i].applies(session->processes.items[j]) && counts[side]++ == 0)
                    complain("in %s, process %s %s", runs[side].typical->name,
                             format_digits(session->processes.items[j]->pid).text,
                             omissions[i].words);
        }
        omits_more |= counts[BEFORE] == 0 && counts[AFTER] > 0;
    }
    return omits_more;
}

/* A gate that passes must mean something, so it does not pass on less than two whole runs. */
static int check_gates(const struct comparison *comparison, double percent, bool are_whole)
{
    int status = STATUS_OK;
    for (const struct gate *gate = comparison->gates.items;
         gate < comparison->gates.items + comparison->gates.count; gate++) {
        const char *name = gate->shape->name;
        if (gate_is_exceeded(gate, percent)) {
            complain("%s grew from %s to %s, which is over the %g%% allowed", name,
                     format_digits(gate->totals[BEFORE]).text,
                     format_digits(gate->totals[AFTER]).text, percent);
            status = STATUS_EXCEEDED;
        } else if (gate->is_known[BEFORE] != gate->is_known[AFTER] && status == STATUS_OK) {
            complain("only one of the recordings has %s, so --fail-over cannot judge; record both "
                     "in the same mode",
                     name);
            status = STATUS_FAILED;
        } else if (gate_is_in_doubt(gate, percent) && status == STATUS_OK) {
            complain("the %s recording has only a lower bound of %s, so --fail-over cannot judge; "
                     "record both with --exact",
                     gate->is_lower_bound[BEFORE] ? "first" : "second", name);
            status = STATUS_FAILED;
        } else if (gate->is_lower_bound[BEFORE] && gate->is_lower_bound[AFTER]) {
            complain("both recordings have only a lower bound of %s, so that is not judged", name);
        }
    }
    if (status == STATUS_OK && !are_whole) {
        complain(
            "--fail-over cannot judge a recording that lacks part of its run; record it again");
        status = STATUS_FAILED;
    }
    return status;
}

static bool load(struct player *player, const char *path, const struct options *options,
                 bool *is_whole)
{
    if (load_recording(player, path, options, is_whole) != STATUS_OK)
        return false;
    for (size_t i = 0; i < player->session.processes.count; i++)
        if (player->session.processes.items[i]->sample_count > 0)
            return true;
    return complain("%s holds no sample, so there is nothing to compare; did an agent appear?",
                    player->name);
}

/* Reports and logs may lie beside the recordings, but a file that is named as one must be one. */
static bool list_folder(struct runs *runs, const char *folder)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, versionsort);
    if (count < 0)
        return complain("cannot read the folder %s: %s", folder, strerror(errno));
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        char *path = xasprintf("%s/%s", folder, name);
        if (*name != '.' && (strcasestr(name, ".jittop") || path_is_recording(path)))
            PUSH(runs->paths) = path;
        else
            free(path);
        free(entries[i]);
    }
    free(entries);
    if (runs->paths.count > MOST_RUNS)
        return complain("%s holds %zu recordings, and a side may have %d", folder,
                        runs->paths.count, MOST_RUNS);
    return runs->paths.count > 0 ||
           complain("%s holds no recording; make some with \"jittop run --record\"", folder);
}

static bool list_side(struct runs *runs, const char *path, bool may_be_folder)
{
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return may_be_folder ? list_folder(runs, path)
                             : complain("%s is a folder; give a recording, or add --check to "
                                        "compare folders of them",
                                        path);
    PUSH(runs->paths) = xstrdup(path);
    return true;
}

static bool load_side(struct runs *runs, const char *path, const struct options *options,
                      bool *are_whole)
{
    bool is_listed = list_side(runs, path, options->given & OPTION_CHECK);
    runs->typical = runs->players = xcalloc(runs->paths.count, sizeof *runs->players);
    if (!is_listed)
        return false;
    for (size_t i = 0; i < runs->paths.count; i++)
        if (!load(&runs->players[runs->loaded++], runs->paths.items[i], options, are_whole))
            return false;
    return true;
}

static void runs_free(struct runs *runs)
{
    for (size_t i = 0; i < runs->loaded; i++)
        player_close(&runs->players[i]);
    for (size_t i = 0; i < runs->paths.count; i++)
        free(runs->paths.items[i]);
    free(runs->paths.items);
    free(runs->players);
}

static void prepare_check(struct check *check, struct runs runs[SIDES], bool are_whole)
{
    for (enum side side = 0; side < SIDES; side++) {
        for (size_t i = 0; i < runs[side].loaded; i++)
            PUSH(check->runs[side]) = &runs[side].players[i].session;
        while (&runs[side].typical->session != check_typical_run(check, side))
            runs[side].typical++;
    }
    check_run(check);
    if (!are_whole && !check->refusal && check->regressions.count == 0)
        check->refusal = xstrdup("a recording lacks part of its run; record it again");
}

static int status_of_check(const struct check *check)
{
    if (check->regressions.count > 0) {
        complain("the check failed: %s", check->regressions.items[0].message);
        return STATUS_EXCEEDED;
    }
    return !check->refusal || complain("--check cannot judge: %s", check->refusal) ? STATUS_OK
                                                                                   : STATUS_FAILED;
}

/* Where both gates are asked for, a regression outweighs a failure to judge. */
static int compare(const struct options *options, struct runs runs[SIDES], bool are_whole,
                   const struct report_file *file)
{
    struct check check = {0};
    bool is_checked = options->given & OPTION_CHECK;
    if (is_checked)
        prepare_check(&check, runs, are_whole);
    struct comparison comparison = {
        .sessions = {&runs[BEFORE].typical->session, &runs[AFTER].typical->session}};
    comparison_build(&comparison, options->filter);
    struct source_finder finder = {comparison.sessions[AFTER], .folder = options->source};
    struct quoting quoting = {.finder = &finder};
    report_write_diff(&comparison, is_checked ? &check : NULL, options->format,
                      &(struct report){.out = file->out,
                                       .filter = options->filter,
                                       .source = quoting_reader(&quoting)});
    quoting_free(&quoting);
    source_finder_free(&finder);

    int status = STATUS_FAILED;
    if (report_file_finish(file)) {
        are_whole &= !tell_omissions(runs);
        status = options->given & OPTION_FAIL_OVER
                     ? check_gates(&comparison, options->fail_over, are_whole)
                     : STATUS_OK;
        int checked = is_checked ? status_of_check(&check) : STATUS_OK;
        status = checked > status ? checked : status;
    }
    comparison_free(&comparison);
    check_free(&check);
    return status;
}

int command_diff(const struct options *options)
{
    struct runs runs[SIDES] = {0};
    bool are_whole = true;
    int status = STATUS_FAILED;
    struct report_file file;
    if (report_file_open(&file, options, stdout, NULL) &&
        load_side(&runs[BEFORE], options->operands[0], options, &are_whole) &&
        load_side(&runs[AFTER], options->operands[1], options, &are_whole) &&
        report_file_begin(&file))
        status = compare(options, runs, are_whole, &file);
    report_file_close(&file);
    for (enum side side = 0; side < SIDES; side++)
        for (size_t i = 0; status == STATUS_OK && i < runs[side].loaded; i++)
            status = player_is_damaged(&runs[side].players[i]) ? STATUS_FAILED : STATUS_OK;
    runs_free(&runs[BEFORE]);
    runs_free(&runs[AFTER]);
    return status;
}
