#include "tui/reports/diff/check.h"

#include "tui/reports/diff/noise.h"
#include "tui/reports/diff/run_profile.h"
#include "tui/reports/documents/sheet.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Margins: the least, and those assumed of single runs. Those of time are logarithms of ratios. */
#define LEAST_TIME_MARGIN log(1.1)
#define ASSUMED_TIME_MARGIN log(1.5)
#define LEAST_SHARE_MARGIN 0.05
#define ASSUMED_SHARE_MARGIN 0.2

#define LEAST_EXTRA_TIME (20.0 * (double)MILLISECOND)
#define ASSUMED_EXTRA_TIME (100.0 * (double)MILLISECOND)
#define COSTLY_SHARE 0.1
#define STARVED_SHARE 0.1

struct judgement {
    struct check *check;
    struct measurements cpu, compiled; /* the first as logarithms */
    struct run_profile means[SIDES];   /* its flags hold for all of a side's runs */
    size_t distorted[SIDES];
    struct spots spots;
    VECTOR(struct weighted_run) runs;
    struct shift shift;
    bool counts_family; /* every run knows the time of the processes that had no stream */
    bool is_faster;     /* the same work took clearly less CPU */
};

static void add_run(struct judgement *all, enum side side, const struct session *session,
                    double common_wall)
{
    struct run_profile run = run_profile_of(session), *mean = &all->means[side];
    run.cpu = all->counts_family ? fmax(run.cpu, (double)session->spent) : run.cpu;
    /* Windows of a running process are compared as if they were equally long. */
    double scale = run.is_window && run.wall > 0 ? common_wall / run.wall : 1,
           weight = scale / (double)all->check->runs[side].count;
    PUSH(all->cpu.values[side]) = log(fmax(run.cpu * scale, (double)MILLISECOND));
    PUSH(all->compiled.values[side]) =
        run.split.times[CPU_COMPILED] / (run.split.total - run.split.times[CPU_UNKNOWN]);
    mean->cpu += weight * run.cpu;
    mean->is_sampled &= run.is_sampled;
    all->distorted[side] += run.is_distorted;
    spots_add(&all->spots, session, (int)side, weight);
    PUSH(all->runs) = (struct weighted_run){session, side, weight};
}

static double difference(const struct measurements *measurements)
{
    return measurements_mean(measurements, AFTER) - measurements_mean(measurements, BEFORE);
}

static void blame_spot(struct regression *regression, const struct shifted_spot *spot)
{
    char room[PLACE_ROOM], old_room[PLACE_ROOM] = "";
    struct sighting before = spot->tally.seen[BEFORE], after = spot->tally.seen[AFTER];
    char *phrase = spot_phrase(spot);
    regression->process = after.process;
    regression->function = stack_function(after.process, after.stack)->name;
    regression->place = stack_place(after.process, after.stack);
    /* Its callers may have been seen in another run, or in another worker. */
    if (spot->call.process) {
        regression->process = spot->call.process;
        regression->grounds.via = spot_via(spot);
    }
    replace_text(&regression->message, xasprintf("%s, most of all at %s", regression->message,
                                                 stack_text(after.process, after.stack, room)));
    regression->grounds.evidence[regression->grounds.evidence_count++] =
        before.process ? xasprintf("%s: %s before, most at %s, and %s now, most at %s.", phrase,
                                   format_time(spot->tally.times[BEFORE]).text,
                                   stack_text(before.process, before.stack, old_room),
                                   format_time(spot->tally.times[AFTER]).text, room)
                       : xasprintf("%s: no time before, and %s now.", phrase,
                                   format_time(spot->tally.times[AFTER]).text);
    free(phrase);
}

/* A recording from before stacks has only the innermost line. */
static void blame_row(struct regression *regression, const struct spot *culprit)
{
    char room[PLACE_ROOM];
    const struct process *process = regression->process = culprit->process;
    regression->function = row_label(process, culprit->row, CPU_FUNCTION);
    regression->place = row_place(process, process->tables.items[TABLE_CPU], culprit->row);
    replace_text(&regression->message,
                 xasprintf("%s, most of all in %s%s%s (%s)", regression->message,
                           regression->function, regression->place.file ? " at " : "",
                           place_text(process, regression->place, room),
                           state_titles[culprit->state]));
}

/* Takes over the message, and adds to it where the time went. */
static void add_regression(struct judgement *all, const char *kind, char *message,
                           bool only_uncompiled)
{
    struct regression regression = {kind, .message = message};
    const struct shifted_spot *spot = shift_culprit(&all->shift, only_uncompiled);
    const struct spot *row = spots_culprit(&all->spots, only_uncompiled);
    if (spot)
        blame_spot(&regression, spot);
    else if (row)
        blame_row(&regression, row);
    PUSH(all->check->regressions) = regression;
}

static void judge_cpu(struct judgement *all)
{
    double before = all->means[BEFORE].cpu, after = all->means[AFTER].cpu,
           growth = difference(&all->cpu);
    double margin = noise_margin(&all->cpu, LEAST_TIME_MARGIN, ASSUMED_TIME_MARGIN);
    bool is_measured = noise_is_measured(&all->cpu),
         is_clear = fabs(growth) > margin &&
                    fabs(after - before) >= (is_measured ? LEAST_EXTRA_TIME : ASSUMED_EXTRA_TIME);
    PUSH(all->check->remarks) =
        xasprintf("CPU time: %s -> %s; up to +%.0f%% counts as noise, %s.",
                  format_time(before).text, format_time(after).text, 100 * expm1(margin),
                  is_measured ? "as measured from the runs"
                              : "which five or more runs in two folders would measure");
    if (!is_clear)
        PUSH(all->check->remarks) = xstrdup("Equal CPU time proves nothing for a program that runs "
                                            "for a set time, since that may have done less work.");
    all->is_faster = is_clear && growth < 0;
    if (is_clear && growth > 0)
        add_regression(all, "cpu",
                       xasprintf("It takes %.2f times the CPU, %s for %s", after / fmax(before, 1),
                                 format_time(after).text, format_time(before).text),
                       false);
}

/* A fix makes what is left a larger part. That is no harm unless there is also more of it. */
static bool is_left_over_from_fix(const struct judgement *all)
{
    double uncompiled[SIDES];
    for (enum side side = 0; side < SIDES; side++)
        uncompiled[side] =
            all->means[side].cpu *
            (all->means[side].is_sampled ? 1 - measurements_mean(&all->compiled, side) : 1);
    return all->is_faster && uncompiled[AFTER] <= uncompiled[BEFORE] + ASSUMED_EXTRA_TIME;
}

static void judge_compiled_share(struct judgement *all)
{
    double before = 100 * measurements_mean(&all->compiled, BEFORE),
           after = 100 * measurements_mean(&all->compiled, AFTER);
    double margin = 100 * noise_margin(&all->compiled, LEAST_SHARE_MARGIN, ASSUMED_SHARE_MARGIN);
    PUSH(all->check->remarks) = xasprintf(
        "Time in compiled code: %.0f%% -> %.0f%%; up to %.0f points less counts as noise.", before,
        after, margin);
    if (before - after > margin && !is_left_over_from_fix(all))
        add_regression(all, "compiled",
                       xasprintf("Time in compiled code fell from %.0f%% to %.0f%%", before, after),
                       true);
}

static size_t runs_with(const struct check *check, enum side side, const char *id)
{
    size_t count = 0;
    for (size_t i = 0; i < check->runs[side].count; i++)
        count += session_finding(check->runs[side].items[i], id) != NULL;
    return count;
}

/* A finding near its rule's limit comes and goes between equal runs. So it must be well past that
 * limit, or show in where the time went. One that cleared soon was only the warm-up. */
static bool is_costly(const struct judgement *all, const struct process *process,
                      const struct finding *finding)
{
    const struct rule *rule = &process->findings.rules.items[finding->rule];
    if (finding->ended && 3 * time_between(finding->began, finding->ended) <
                              time_between(process->started, process->time))
        return false;
    if (isnan(finding->share))
        return rule->measure == MEASURE_VALUE || rule->is_below ||
               finding->worst >= 1.5 * rule->limit;
    double least_share =
        rule->measure == MEASURE_SHARE ? fmax(rule->limit, rule->min_share) : rule->min_share;
    return finding->share >= COSTLY_SHARE &&
           (finding->share >= 2 * least_share || !all->means[BEFORE].is_sampled ||
            spots_shift(&all->spots, finding->function) >= COSTLY_SHARE);
}

/* Waiting for a CPU is the machine's doing, and so are the stalls of a run that had much of it. */
static bool is_due_to_machine(const struct process *process, const struct finding *finding)
{
    const struct table *table = process->tables.items[finding->table];
    struct activity activity = activity_of(process);
    if (table == process->profile[PROFILE_STALLS])
        return activity.waits[WAIT_CPU] > STARVED_SHARE * activity.cpu;
    const char *id = process->findings.rules.items[finding->rule].id;
    for (struct stack_time time = {0}; profile_next(process, PROFILE_WAITS, &time);)
        if (time.cause && strcmp(time.cause, id) == 0)
            return time.state && strcmp(time.state, wait_kind_names[WAIT_CPU]) == 0;
    return false;
}

static bool is_reported(const struct check *check, const struct finding *finding)
{
    for (size_t i = 0; i < check->regressions.count; i++)
        if (check->regressions.items[i].advice && finding->advice &&
            strcmp(check->regressions.items[i].advice, finding->advice) == 0)
            return true;
    return false;
}

static void judge_findings(struct judgement *all)
{
    struct check *check = all->check;
    const struct session *session = check_typical_run(check, AFTER);
    for (size_t i = 0; i < session->processes.count && !is_left_over_from_fix(all); i++) {
        const struct process *process = session->processes.items[i];
        for (size_t rank = 0; rank < process->findings.episodes.count; rank++) {
            const struct finding *finding = findings_ranked(&process->findings, rank);
            const char *id = process->findings.rules.items[finding->rule].id;
            if (runs_with(check, BEFORE, id) == 0 &&
                2 * runs_with(check, AFTER, id) > check->runs[AFTER].count &&
                !is_reported(check, finding) && is_costly(all, process, finding) &&
                !is_due_to_machine(process, finding))
                PUSH(check->regressions) =
                    (struct regression){"finding",
                                        xasprintf("New finding: %s", finding->message),
                                        finding->advice,
                                        finding->function,
                                        {finding->file, finding->line},
                                        process,
                                        grounds_of(process, finding)};
        }
    }
}

static void judge(struct judgement *all)
{
    struct check *check = all->check;
    size_t distorted = all->distorted[BEFORE] + all->distorted[AFTER];
    if (distorted > 0 && distorted < check->runs[BEFORE].count + check->runs[AFTER].count) {
        check->refusal = xstrdup("only some of the recordings were made in a mode that distorts "
                                 "CPU time; record all in the same mode, best without --exact");
        return;
    }
    if (distorted > 0)
        PUSH(check->remarks) =
            xstrdup("These recordings were made in a mode that distorts CPU time, so only their "
                    "findings are judged. Record without --exact to judge time too.");
    else
        judge_cpu(all);
    if (all->means[BEFORE].is_sampled && all->means[AFTER].is_sampled)
        judge_compiled_share(all);
    else if (distorted == 0)
        PUSH(check->remarks) = xstrdup("A recording has too few CPU samples to say where its time "
                                       "went, so that is not judged.");
    judge_findings(all);
}

void check_run(struct check *check)
{
    struct judgement all = {check, .means = {{.is_sampled = true}, {.is_sampled = true}}};
    double common_wall = run_profile_of(check->runs[BEFORE].items[0]).wall;
    all.counts_family = true;
    for (enum side side = 0; side < SIDES; side++)
        for (size_t i = 0; i < check->runs[side].count; i++)
            all.counts_family &= check->runs[side].items[i]->spent > 0;
    for (enum side side = 0; side < SIDES; side++)
        for (size_t i = 0; i < check->runs[side].count; i++)
            add_run(&all, side, check->runs[side].items[i], common_wall);
    all.shift = shift_of(all.runs.items, all.runs.count);
    judge(&all);
    shift_free(&all.shift);
    free(all.runs.items);
    measurements_free(&all.cpu);
    measurements_free(&all.compiled);
    spots_free(&all.spots);
}

const struct session *check_typical_run(const struct check *check, enum side side)
{
    size_t count = check->runs[side].count, typical = 0;
    double *times = xcalloc(count, sizeof *times);
    for (size_t i = 0; i < count; i++)
        times[i] = run_profile_of(check->runs[side].items[i]).cpu;
    for (size_t i = 0; i < count; i++) {
        size_t below = 0;
        for (size_t other = 0; other < count; other++)
            below += times[other] < times[i] || (times[other] == times[i] && other < i);
        typical = below == count / 2 ? i : typical;
    }
    free(times);
    return check->runs[side].items[typical];
}

void check_free(struct check *check)
{
    for (size_t i = 0; i < check->regressions.count; i++) {
        free(check->regressions.items[i].message);
        grounds_free(&check->regressions.items[i].grounds);
    }
    for (size_t i = 0; i < check->remarks.count; i++)
        free(check->remarks.items[i]);
    for (enum side side = 0; side < SIDES; side++)
        free(check->runs[side].items);
    free(check->regressions.items);
    free(check->remarks.items);
    free(check->refusal);
}
