#include "tui/reports/diff/run_profile.h"

#include "tui/model/rules/cost.h"
#include "tui/reports/family_time.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct run_profile run_profile_of(const struct session *session)
{
    struct run_profile run = {.cpu = session_cpu_time(session)};
    uint64_t first = UINT64_MAX, last = 0;
    for (size_t i = 0; i < session->processes.count; i++) {
        const struct process *process = session->processes.items[i];
        const struct source *source = &process->transport.sources[process_main_source(process)];
        if (source->sample_count == 0)
            continue;
        first =
            smaller(first, process->is_marked ? process->tables.items[TABLE_PROCESS]->marked_time
                                              : source->first_time);
        last = larger(last, source->time);
        run.is_window |= !source->is_seen_from_start || process->is_marked;
        run.is_distorted |= process->remarks.distortion != NULL;
        struct time_split split =
            cpu_is_trusted(process) ? time_split_of(process) : (struct time_split){0};
        for (size_t state = 0; state < CPU_STATES; state++)
            run.split.times[state] += split.times[state];
        run.split.total += split.total;
    }
    run.wall = (double)time_between(first, last);
    run.is_sampled = run.split.total - run.split.times[CPU_UNKNOWN] >= LEAST_CPU_TIME / 2;
    return run;
}

static uint32_t number_of(struct spots *spots, const char *text)
{
    return text ? texts_intern(&spots->texts, text) : 0;
}

static struct spot *spot_for(struct spots *spots, const struct process *process,
                             const struct row *row)
{
    const char *file = row_label(process, row, CPU_FILE),
               *function = row_label(process, row, CPU_FUNCTION);
    char *plain = file && function ? label_without_folders(function, file) : NULL;
    uint32_t name[] = {number_of(spots, plain ? plain : function),
                       number_of(spots, file_matching_get(&spots->files, file))};
    uint32_t key[] = {tuples_intern(&spots->functions, name),
                      number_of(spots, row_label(process, row, CPU_LINE)), row_state(process, row)};
    uint32_t number = tuples_intern(&spots->keys, key);
    free(plain);
    if (number == spots->list.count)
        PUSH(spots->list) = (struct spot){.state = key[2], .function = key[0]};
    return &spots->list.items[number];
}

void spots_add(struct spots *spots, const struct session *session, int side, double weight)
{
    spots->functions.length = 2;
    spots->keys.length = 3;
    file_matching_take(&spots->files, session);
    for (size_t i = 0; i < session->processes.count; i++) {
        const struct process *process = session->processes.items[i];
        const struct table *cpu = process->tables.items[TABLE_CPU];
        for (size_t index = 0; cpu_is_trusted(process) && index < cpu->row_count; index++) {
            const struct row *row = &cpu->rows.items[index];
            if (!row_exists(process, cpu, row))
                continue;
            struct spot *spot = spot_for(spots, process, row);
            spot->times[side] += weight * (double)cell_shown(&process->cells.items[row->cell]);
            spot->process = process;
            spot->row = row;
        }
    }
}

static bool is_in_function(const struct spot *spot, const char *function)
{
    const char *name = row_label(spot->process, spot->row, CPU_FUNCTION);
    return !function || (name && strcmp(name, function) == 0);
}

double spots_shift(const struct spots *spots, const char *function)
{
    double totals[2] = {0}, times[CPU_STATES][2] = {0}, shift = 0;
    for (size_t i = 0; i < spots->list.count; i++) {
        const struct spot *spot = &spots->list.items[i];
        for (int side = 0; side < 2; side++) {
            totals[side] += spot->times[side];
            times[spot->state][side] += is_in_function(spot, function) ? spot->times[side] : 0;
        }
    }
    for (size_t state = 0; state < CPU_STATES; state++)
        shift += fmax(times[state][1] / totals[1] - times[state][0] / totals[0], 0);
    return shift;
}

static double growth_of(const struct spot *spot, bool only_uncompiled)
{
    bool counts =
        row_label_id(spot->row, CPU_FUNCTION) && !(only_uncompiled && spot->state == CPU_COMPILED);
    return counts ? spot->times[1] - spot->times[0] : 0;
}

const struct spot *spots_culprit(const struct spots *spots, bool only_uncompiled)
{
    double *growths = xcalloc(spots->functions.count, sizeof *growths);
    const struct spot *culprit = NULL;
    for (size_t i = 0; i < spots->list.count; i++)
        growths[spots->list.items[i].function] += growth_of(&spots->list.items[i], only_uncompiled);
    for (size_t i = 0; i < spots->list.count; i++) {
        const struct spot *spot = &spots->list.items[i];
        if (growths[spot->function] <= 0 || growth_of(spot, only_uncompiled) <= 0)
            continue;
        if (!culprit ||
            (spot->function == culprit->function
                 ? growth_of(spot, only_uncompiled) > growth_of(culprit, only_uncompiled)
                 : growths[spot->function] > growths[culprit->function]))
            culprit = spot;
    }
    free(growths);
    return culprit;
}

void spots_free(struct spots *spots)
{
    texts_free(&spots->texts);
    file_matching_free(&spots->files);
    tuples_free(&spots->functions);
    tuples_free(&spots->keys);
    free(spots->list.items);
}
