#include "tui/model/sums/sum_findings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define LATELY (10 * SECOND)

struct finding_weight {
    double cpu_time; /* that it costs in all members; NaN if none of them knows */
    size_t members;  /* that have it, without a master */
};

struct finding_sums finding_sums_begin(struct process *sum, struct family_size size)
{
    while (sum->findings.episodes.count > 0)
        findings_remove(&sum->findings, sum->findings.episodes.count - 1);
    return (struct finding_sums){sum, size, .keys.length = 4};
}

static uint32_t text_number(struct process *sum, const char *text)
{
    return text ? texts_intern(&sum->texts, text) : 0;
}

static double recent_cpu_time(const struct process *process)
{
    const struct table *cpu = process->tables.items[TABLE_CPU];
    double total = 0;
    history_trend(&cpu->history,
                  &(struct trend){time_between(LATELY, cpu->time), cpu->time, 1, 1, NULL, &total});
    return total;
}

/* The words are those of the first member in which it is active, else of the first that had it. */
static void merge(struct finding *kept, struct finding_weight *weight, struct finding *other,
                  struct finding_weight more)
{
    double cpu_time = more.cpu_time;
    uint64_t began = smaller(kept->began, other->began);
    bool is_older = kept->is_older || other->is_older;
    if (kept->ended && !other->ended) {
        struct finding cleared = *kept;
        *kept = *other;
        *other = cleared;
        *weight = more;
    } else if (!kept->ended == !other->ended) {
        kept->ended = larger(kept->ended, other->ended);
        weight->cpu_time = isnan(weight->cpu_time)
                               ? cpu_time
                               : weight->cpu_time + (isnan(cpu_time) ? 0 : cpu_time);
        weight->members += more.members;
    }
    kept->began = began;
    kept->is_older = is_older;
}

void finding_sums_add(struct finding_sums *sums, struct translation *translation, bool is_current)
{
    const struct process *member = translation->member;
    struct process *sum = sums->sum;
    struct findings *findings = &sum->findings;
    double cpu_time = recent_cpu_time(member);
    sums->cpu_time += is_current ? cpu_time : 0;
    for (size_t i = 0; i < member->findings.rules.count; i++)
        translate_rule(translation, i);
    for (size_t i = 0; i < member->findings.episodes.count; i++) {
        const struct finding *finding = &member->findings.episodes.items[i];
        struct finding copy;
        if (!translate_finding(translation, finding, &copy))
            continue;
        copy.ended = copy.ended || is_current ? copy.ended : member->time;
        uint32_t key[] = {(uint32_t)copy.rule, text_number(sum, copy.file), (uint32_t)copy.line,
                          text_number(sum, copy.file ? NULL : copy.place)};
        uint32_t number = tuples_intern(&sums->keys, key);
        struct finding_weight cost = {copy.ended ? NAN : finding->share * cpu_time,
                                      member->pid != sums->size.master};
        PUSH(findings->episodes) = copy;
        if (number == sums->weights.count) {
            PUSH(sums->weights) = cost;
            continue;
        }
        merge(&findings->episodes.items[number], &sums->weights.items[number],
              &findings->episodes.items[findings->episodes.count - 1], cost);
        findings_remove(findings, findings->episodes.count - 1);
    }
}

void finding_sums_finish(struct finding_sums *sums)
{
    struct process *sum = sums->sum;
    for (size_t i = 0; i < sums->weights.count; i++) {
        struct finding *finding = &sum->findings.episodes.items[i];
        const struct finding_weight *weight = &sums->weights.items[i];
        /* Where half or more have it, a number would only be noise. */
        if (!finding->ended && weight->members == 0)
            replace_text(&finding->message, xasprintf("%s (in the master)", finding->message));
        else if (!finding->ended && 2 * weight->members < sums->size.count)
            replace_text(&finding->message,
                         xasprintf("%s (in %zu of %s)", finding->message, weight->members,
                                   family_size_text(sums->size).text));
        finding->share = finding->worst_share = weight->cpu_time / sums->cpu_time;
        finding->weight =
            isnan(finding->share) && !finding->ended ? finding->weight : finding->share;
        replace_text(&finding->message, finding_message(finding->share, finding->message));
        finding->worst_message = xstrdup(finding->message);
    }
    findings_sort(&sum->findings);
    tuples_free(&sums->keys);
    free(sums->weights.items);
}
