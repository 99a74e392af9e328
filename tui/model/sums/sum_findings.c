#include "tui/model/sums/sum_findings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define LATELY (10 * SECOND)

struct finding_weight {
    double cpu_time; /* that it costs in all members; NaN if none of them knows */
    size_t members;
};

struct finding_sums finding_sums_begin(struct process *sum)
{
    while (sum->findings.episodes.count > 0)
        findings_remove(&sum->findings, sum->findings.episodes.count - 1);
    return (struct finding_sums){sum, .keys.length = 4};
}

static uint32_t text_number(struct process *sum, const char *text)
{
    return text ? texts_intern(&sum->texts, text) : 0;
}

static char *copy_or_null(const char *text)
{
    return text ? xstrdup(text) : NULL;
}

static size_t rule_in_sum(struct process *sum, const struct rule *rule)
{
    for (size_t i = 0; i < sum->findings.rules.count; i++)
        if (strcmp(sum->findings.rules.items[i].id, rule->id) == 0)
            return i;
    return rules_add(&sum->findings.rules, rule);
}

static struct finding copy_of(struct process *sum, const struct finding *finding, size_t rule,
                              struct translation *translation)
{
    const struct table *table = translation->member->tables.items[finding->table];
    struct finding copy = *finding;
    copy.rule = rule;
    copy.table = translate_table(translation, table)->index;
    copy.row = translate_row(translation, table, finding->row);
    copy.file = process_keep_text(sum, finding->file);
    copy.function = process_keep_text(sum, finding->function);
    copy.place = copy_or_null(finding->place);
    copy.advice = copy_or_null(finding->advice);
    copy.message = xstrdup(finding_text(finding));
    copy.worst_message = NULL;
    return copy;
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
                  double cpu_time)
{
    uint64_t began = smaller(kept->began, other->began);
    bool is_older = kept->is_older || other->is_older;
    if (kept->ended && !other->ended) {
        struct finding cleared = *kept;
        *kept = *other;
        *other = cleared;
        *weight = (struct finding_weight){cpu_time, 1};
    } else if (!kept->ended == !other->ended) {
        kept->ended = larger(kept->ended, other->ended);
        weight->cpu_time = isnan(weight->cpu_time)
                               ? cpu_time
                               : weight->cpu_time + (isnan(cpu_time) ? 0 : cpu_time);
        weight->members++;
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
        rule_in_sum(sum, &member->findings.rules.items[i]);
    for (size_t i = 0; i < member->findings.episodes.count; i++) {
        const struct finding *finding = &member->findings.episodes.items[i];
        size_t rule = rule_in_sum(sum, &member->findings.rules.items[finding->rule]);
        if (rule == SIZE_MAX)
            continue;
        struct finding copy = copy_of(sum, finding, rule, translation);
        copy.ended = copy.ended || is_current ? copy.ended : member->time;
        uint32_t key[] = {(uint32_t)rule, text_number(sum, copy.file), (uint32_t)copy.line,
                          text_number(sum, copy.file ? NULL : copy.place)};
        uint32_t number = tuples_intern(&sums->keys, key);
        double cost = copy.ended ? NAN : finding->share * cpu_time;
        PUSH(findings->episodes) = copy;
        if (number == sums->weights.count) {
            PUSH(sums->weights) = (struct finding_weight){cost, 1};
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
        /* Where half or more have it, a number would only be noise: a master never does. */
        if (!finding->ended && 2 * weight->members < sum->member_count)
            replace(&finding->message, xasprintf("%s (in %zu of %zu processes)", finding->message,
                                                 weight->members, sum->member_count));
        finding->share = finding->worst_share = weight->cpu_time / sums->cpu_time;
        finding->weight = isnan(finding->share) && !finding->ended ? finding->weight : finding->share;
        replace(&finding->message, finding_message(finding->share, finding->message));
        finding->worst_message = xstrdup(finding->message);
    }
    findings_sort(&sum->findings);
    tuples_free(&sums->keys);
    free(sums->weights.items);
}
