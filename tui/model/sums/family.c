#include "tui/model/sums/family.h"

#include "tui/model/names.h"
#include "tui/model/rules/cost.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A worker is odd if a state has this much more of its time, or it uses this much more of a CPU and
 * twice as much, than the median worker. */
#define ODD_SHARE 0.25
#define ODD_LOAD 0.25
#define WINDOW (10 * SECOND)

/* The master may itself have no JIT, and be missing. */
struct family_size family_size(const process_vector *family)
{
    uint64_t master = family->items[family->count - 1]->parent;
    size_t workers = 0, others = 0, all = 0;
    for (size_t i = 0; i < family->count; i++) {
        const struct process *process = family->items[i];
        all += larger(process->member_count, 1);
        if (process_is_running(process) && process->pid != master)
            ++*(process->parent == master ? &workers : &others);
    }
    return workers > 0 && others == 0 && master ? (struct family_size){workers, master}
                                                : (struct family_size){all, 0};
}

struct short_text family_size_text(struct family_size size)
{
    struct short_text text;
    snprintf(text.text, sizeof text.text, "%zu %s", size.count,
             !size.master      ? "processes"
             : size.count == 1 ? "worker"
                               : "workers");
    return text;
}

/* What a worker has done lately: its share of time in each state, and then its load. */
enum { LOAD = CPU_STATES, MEASURES_OF_A_WORKER };

static void measure(const struct process *process, double measures[MEASURES_OF_A_WORKER])
{
    const struct table *cpu = process->tables.items[TABLE_CPU],
                       *usage = process->tables.items[TABLE_PROCESS];
    struct evidence evidence = {.process = process};
    struct window window =
        evidence_window(&evidence, cpu, time_between(WINDOW, cpu->time), cpu->time);
    for (size_t state = 0; state < CPU_STATES; state++) {
        uint32_t text = texts_find(&process->texts, cpu_state_names[state]);
        measures[state] = cpu_is_trusted(process) && window.total >= LEAST_CPU_TIME ? 0 : NAN;
        for (size_t i = 0; i < cpu->row_count; i++)
            measures[state] += row_label_id(&cpu->rows.items[i], CPU_STATE) == text
                                   ? window.growths[i] / window.total
                                   : 0;
    }
    window =
        evidence_window(&evidence, usage,
                        larger(usage->first_time, time_between(WINDOW, usage->time)), usage->time);
    measures[LOAD] = 0;
    for (enum usage time = USAGE_USER_TIME; time <= USAGE_SYSTEM_TIME; time++) {
        const struct row *row = process_row(process, TABLE_PROCESS, usage_rows[time].name);
        measures[LOAD] +=
            row ? window.growths[row - usage->rows.items] / (double)(window.to - window.from) : NAN;
    }
    evidence_free(&evidence);
}

static int ascending(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* Returns the median of one measure's known values, or NaN if there are fewer than three. */
static double median_of(double (*measures)[MEASURES_OF_A_WORKER], size_t count, size_t which)
{
    double *known = xcalloc(count, sizeof *known);
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        if (!isnan(measures[i][which]))
            known[size++] = measures[i][which];
    qsort(known, size, sizeof *known, ascending);
    double median = size < 3 ? NAN : known[size / 2];
    free(known);
    return median;
}

static char *oddity(const double *own, const double *medians)
{
    size_t oddest = 0;
    for (size_t state = 1; state < CPU_STATES; state++)
        oddest = own[state] - medians[state] > own[oddest] - medians[oddest] ? state : oddest;
    if (own[oddest] - medians[oddest] >= ODD_SHARE)
        return xasprintf("%s %.0f%% of its time, the others %.0f%%", state_titles[oddest],
                         100 * own[oddest], 100 * medians[oddest]);
    if (own[LOAD] - medians[LOAD] >= ODD_LOAD && own[LOAD] >= 2 * medians[LOAD])
        return xasprintf("cpu %.0f%%, the others %.0f%%", 100 * own[LOAD], 100 * medians[LOAD]);
    return NULL;
}

static bool is_worker(const process_vector *family, size_t index)
{
    const struct process *process = family->items[index];
    bool is_master = index == 0 && family->count > 1 && family->items[1]->parent == process->pid;
    return process_is_running(process) && !is_master;
}

/* An active finding of a rule that under half of the workers have one of. */
static const struct finding *rare_finding(const process_vector *family,
                                          const struct process *process)
{
    const struct finding *own = findings_ranked(&process->findings, 0);
    size_t workers = 0, alike = 0;
    for (size_t i = 0; own && !own->ended && i < family->count; i++) {
        const struct findings *theirs = &family->items[i]->findings;
        size_t rank = 0, active = findings_active_count(theirs);
        while (rank < active && strcmp(theirs->rules.items[findings_ranked(theirs, rank)->rule].id,
                                       process->findings.rules.items[own->rule].id) != 0)
            rank++;
        workers += is_worker(family, i);
        alike += is_worker(family, i) && rank < active;
    }
    return 2 * alike < workers ? own : NULL;
}

char **family_oddities(const process_vector *family)
{
    double(*measures)[MEASURES_OF_A_WORKER] = xcalloc(family->count, sizeof *measures),
    medians[MEASURES_OF_A_WORKER];
    char **oddities = xcalloc(family->count, sizeof *oddities);
    for (size_t i = 0; i < family->count; i++) {
        for (size_t which = 0; which < MEASURES_OF_A_WORKER; which++)
            measures[i][which] = NAN;
        if (is_worker(family, i))
            measure(family->items[i], measures[i]);
    }
    for (size_t which = 0; which < MEASURES_OF_A_WORKER; which++)
        medians[which] = median_of(measures, family->count, which);
    for (size_t i = 0; i < family->count; i++) {
        const struct finding *rare =
            is_worker(family, i) ? rare_finding(family, family->items[i]) : NULL;
        oddities[i] = oddity(measures[i], medians);
        if (!oddities[i] && rare)
            oddities[i] = xasprintf("a finding that most others lack: %s", finding_text(rare));
    }
    free(measures);
    return oddities;
}
