#include "tui/model/rules/diagnosis.h"

#include "tui/model/rules/cost.h"
#include "tui/model/rules/wording.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { REMEMBERED_EPISODES = 200 };

static bool is_about(const struct process *process, const struct finding *finding,
                     const struct verdict *verdict, const struct breach *breach)
{
    if (finding->table != verdict->table->index)
        return false;
    return finding->row == NONE || finding->row == breach->row ||
           (verdict->by &&
            share_group(process, verdict->table, finding->row, breach->row, verdict->by));
}

static void forget_one_cleared(struct findings *findings)
{
    size_t oldest = SIZE_MAX;
    for (size_t i = 0; i < findings->episodes.count; i++) {
        uint64_t ended = findings->episodes.items[i].ended;
        if (ended && (oldest == SIZE_MAX || ended < findings->episodes.items[oldest].ended))
            oldest = i;
    }
    if (oldest != SIZE_MAX)
        findings_remove(findings, oldest);
}

/* A finding that comes back within one window is the same episode, not a new one. */
static struct finding *episode_for(struct process *process, size_t rule,
                                   const struct verdict *verdict, const struct breach *breach)
{
    struct findings *findings = &process->findings;
    uint64_t now = verdict->table->time;
    for (size_t i = 0; i < findings->episodes.count; i++) {
        struct finding *finding = &findings->episodes.items[i];
        if (finding->rule == rule && is_about(process, finding, verdict, breach) &&
            (!finding->ended ||
             time_between(finding->ended, now) <= findings->rules.items[rule].window))
            return finding;
    }
    if (findings->episodes.count >= REMEMBERED_EPISODES)
        forget_one_cleared(findings);
    PUSH(findings->episodes) = (struct finding){.rule = rule,
                                                .table = verdict->table->index,
                                                .worst_share = NAN,
                                                .began = breach->began,
                                                .is_older = breach->is_older};
    return &findings->episodes.items[findings->episodes.count - 1];
}

static void raise_finding(struct process *process, size_t index, const struct verdict *verdict,
                          const struct breach *breach)
{
    const struct rule *rule = &process->findings.rules.items[index];
    struct finding *finding = episode_for(process, index, verdict, breach);
    finding->ended = 0;
    finding->row = rule->is_total ? NONE : breach->row;
    replace_text(&finding->place, rule->is_total
                                      ? NULL
                                      : row_phrase(process, verdict->table,
                                                   &verdict->table->rows.items[breach->row]));
    finding->file = breach->place.file;
    finding->line = breach->place.line;
    finding->function = breach->function;
    finding->share = breach->share;
    finding->weight = isnan(breach->share) ? breach->waiting : breach->share;

    struct subject subject = {process, verdict->table, breach, finding->place};
    char *text = fill_in(rule->message, &subject);
    replace_text(&finding->message, finding_message(breach->share, text));
    replace_text(&finding->advice, rule->advice ? fill_in(rule->advice, &subject) : NULL);
    free(text);
    if (!finding->worst_message ||
        (isnan(finding->worst_share) ? !isnan(breach->share) || breach->severity >= finding->worst
                                     : breach->share >= finding->worst_share)) {
        finding->worst = breach->severity;
        finding->worst_share = breach->share;
        replace_text(&finding->worst_message, xstrdup(finding->message));
    }
    /* The last moments of a process say little about how much it waited. */
    if (process->findings.is_final && verdict->table == process->profile[PROFILE_WAITS])
        replace_text(&finding->message, xstrdup(finding->worst_message));
}

/* Functions of one name may be in several files, unless a rule says that the name is enough. */
static bool is_same_cause(const struct verdict *a, const struct breach *ours,
                          const struct verdict *b, const struct breach *theirs)
{
    bool is_same_file = ours->place.file == theirs->place.file;
    if (ours->place.file && is_same_file && ours->place.line == theirs->place.line)
        return true;
    const struct verdict *both[] = {a, b};
    for (size_t i = 0; i < COUNT_OF(both); i++)
        is_same_file |= both[i]->table->file_label == NO_LABEL ||
                        (both[i]->by && !(both[i]->by & LABEL(both[i]->table->file_label)));
    return ours->function && ours->function == theirs->function && is_same_file;
}

static bool hides(const struct rule *cause, const struct rule *rule)
{
    return cause != rule && cause->hides &&
           matches_any(cause->hides, strlen(cause->hides), rule->id);
}

/* One breach, with the rule and the verdict that it is of. */
struct suspect {
    const struct rule *rule;
    const struct verdict *verdict;
    const struct breach *breach;
};

/* A trouble explains no more time than it costs itself, nor the time of another place. A total is
 * at no one place, although it may name its largest. */
static bool can_explain(struct suspect cause, struct suspect effect)
{
    const struct breach *ours = cause.breach, *theirs = effect.breach;
    if (is_same_cause(cause.verdict, ours, effect.verdict, theirs) || isnan(theirs->share))
        return true;
    bool is_elsewhere = ours->place.file && theirs->place.file;
    return is_elsewhere ? effect.rule->is_total && theirs->share <= ours->share
                        : !(theirs->share > ours->share);
}

/* Two rules often see one trouble in one function. Causes never do, and waiting is another matter
 * than computing. */
static bool is_repeated(struct suspect first, struct suspect second)
{
    if ((rule_is_cause(first.rule) && rule_is_cause(second.rule)) ||
        first.verdict->table->stack_labels || second.verdict->table->stack_labels)
        return false;
    return !(second.breach->share > 2 * first.breach->share) &&
           is_same_cause(first.verdict, first.breach, second.verdict, second.breach);
}

/* Whether a breach only follows from another. Of two rules that hide each other, the first wins. */
static bool is_consequence(const rule_list *rules, const struct verdict *verdicts, size_t index,
                           const struct breach *breach)
{
    const struct suspect effect = {&rules->items[index], &verdicts[index], breach};
    for (size_t other = 0; other < rules->count; other++) {
        for (size_t i = 0; i < verdicts[other].count; i++) {
            const struct suspect cause = {&rules->items[other], &verdicts[other],
                                          &verdicts[other].breaches[i]};
            bool comes_first = cause.rule->precedence < effect.rule->precedence;
            if (hides(cause.rule, effect.rule)
                    ? (comes_first || !hides(effect.rule, cause.rule)) && can_explain(cause, effect)
                    : comes_first && !hides(effect.rule, cause.rule) && is_repeated(cause, effect))
                return true;
        }
    }
    return false;
}

/* An episode is dropped, not cleared, if it turns out to have been no trouble of its own: it
 * follows from another, or it was raised before CPU time showed that it costs little. */
static void review_episode(struct process *process, const struct verdict *verdicts, size_t index)
{
    struct findings *findings = &process->findings;
    struct finding *finding = &findings->episodes.items[index];
    const struct verdict *verdict = &verdicts[finding->rule];
    const struct breach *breach = NULL;
    for (size_t i = 0; i < verdict->count; i++)
        breach = is_about(process, finding, verdict, &verdict->breaches[i]) ? &verdict->breaches[i]
                                                                            : breach;
    const struct breach last = {.place = {finding->file, finding->line},
                                .function = finding->function,
                                .share = finding->share};
    bool was_early = findings->rules.items[finding->rule].min_share > 0 &&
                     isnan(finding->worst_share) && cpu_is_trusted(process);
    if ((!breach && was_early) ||
        (verdict->table &&
         is_consequence(&findings->rules, verdicts, finding->rule, breach ? breach : &last))) {
        findings_remove(findings, index);
    } else if (!breach && !finding->ended) {
        finding->ended = larger(process->tables.items[finding->table]->time, 1);
        finding->share = finding->weight = finding->worst_share;
        replace_text(&finding->message, xstrdup(finding->worst_message));
    }
}

void diagnose(struct process *process)
{
    struct findings *findings = &process->findings;
    struct evidence evidence = {.process = process};
    struct verdict *verdicts = xcalloc(findings->rules.count, sizeof *verdicts);
    for (size_t i = 0; i < findings->rules.count; i++)
        verdicts[i] = rule_evaluate(&evidence, &findings->rules.items[i]);
    evidence_free(&evidence);

    for (size_t i = findings->episodes.count; i-- > 0;)
        review_episode(process, verdicts, i);
    for (size_t i = 0; i < findings->rules.count; i++)
        for (const struct breach *breach = verdicts[i].breaches;
             breach < verdicts[i].breaches + verdicts[i].count; breach++)
            if (!is_consequence(&findings->rules, verdicts, i, breach))
                raise_finding(process, i, &verdicts[i], breach);
    findings_sort(findings);
    free(verdicts);
}
