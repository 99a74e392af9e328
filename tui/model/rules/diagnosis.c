#include "tui/model/rules/diagnosis.h"

#include "tui/model/rules/cost.h"
#include "tui/model/rules/rule_engine.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { REMEMBERED_EPISODES = 200, LONGEST_BLANK = 64 };

/* A breach, and what is needed to put it into words. */
struct subject {
    const struct process *process;
    const struct table *table;
    const struct breach *breach;
    const char *phrase; /* of its row; NULL for a total */
};

static const char *label_blank(const struct subject *subject, char *name, char room[PLACE_ROOM])
{
    const struct table *table = subject->table;
    const struct row *row = &table->rows.items[subject->breach->row];
    char *dot = strrchr(name, '.');
    bool wants_help = dot && strcmp(dot, ".help") == 0;
    if (wants_help)
        *dot = '\0';
    int label = table_label(table, name);
    if (label == NO_LABEL)
        return NULL;
    const char *text = row_label(subject->process, row, (size_t)label);
    if (!text)
        return "(unknown)";
    if (label == table->file_label)
        return place_text(subject->process, (struct place){text, 0}, room);
    const char *help = wants_help ? table_help(subject->process, table, row->labels[label]) : NULL;
    return help ? help : text;
}

/* What stands for {name}, or NULL if that is no blank. */
static const char *blank(const struct subject *subject, char *name, char room[PLACE_ROOM])
{
    const struct breach *breach = subject->breach;
    if (strcmp(name, "value") == 0 || strcmp(name, "window") == 0) {
        struct short_text text =
            *name == 'v' ? format_quantity(breach->quantity, false) : format_duration(breach->span);
        return memcpy(room, text.text, sizeof text.text);
    }
    if (strcmp(name, "row") == 0)
        return subject->phrase ? subject->phrase : "all rows";
    if (strcmp(name, "place") != 0)
        return label_blank(subject, name, room);
    if (breach->place.file)
        return place_text(subject->process, breach->place, room);
    return breach->function ? breach->function : "the program";
}

static char *fill_in(const char *template, const struct subject *subject)
{
    char *filled = NULL, name[LONGEST_BLANK], room[PLACE_ROOM];
    size_t size;
    FILE *out = must(open_memstream(&filled, &size));
    for (const char *at = template; *at && ftell(out) < 4L * TEXT_ROOM;) {
        const char *end = *at == '{' ? memchr(at, '}', strnlen(at, sizeof name)) : NULL,
                   *text = NULL;
        if (end) {
            snprintf(name, sizeof name, "%.*s", (int)(end - at - 1), at + 1);
            text = blank(subject, name, room);
        }
        if (text)
            fputs(text, out);
        else
            fputc(*at, out);
        at = text ? end + 1 : at + 1;
    }
    fclose(out);
    return must(filled);
}

static bool is_about(const struct finding *finding, const struct verdict *verdict,
                     const struct breach *breach)
{
    if (finding->table != verdict->table->index)
        return false;
    const struct row *rows = verdict->table->rows.items;
    return finding->row == NONE || finding->row == breach->row ||
           (verdict->by && rows_agree(&rows[finding->row], &rows[breach->row], verdict->by));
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
static struct finding *episode_for(struct findings *findings, size_t rule,
                                   const struct verdict *verdict, const struct breach *breach)
{
    uint64_t now = verdict->table->time;
    for (size_t i = 0; i < findings->episodes.count; i++) {
        struct finding *finding = &findings->episodes.items[i];
        if (finding->rule == rule && is_about(finding, verdict, breach) &&
            (!finding->ended ||
             time_between(finding->ended, now) <= findings->rules.items[rule].window))
            return finding;
    }
    if (findings->episodes.count >= REMEMBERED_EPISODES)
        forget_one_cleared(findings);
    PUSH(findings->episodes) = (struct finding){.rule = rule,
                                                .table = verdict->table->index,
                                                .worst_share = NAN,
                                                .began = now,
                                                .is_older = breach->is_older};
    return &findings->episodes.items[findings->episodes.count - 1];
}

static void raise_finding(struct process *process, size_t index, const struct verdict *verdict,
                          const struct breach *breach)
{
    const struct rule *rule = &process->findings.rules.items[index];
    struct finding *finding = episode_for(&process->findings, index, verdict, breach);
    finding->ended = 0;
    finding->row = rule->is_total ? NONE : breach->row;
    replace(&finding->place, rule->is_total ? NULL
                                            : row_phrase(process, verdict->table,
                                                         &verdict->table->rows.items[breach->row]));
    finding->file = breach->place.file;
    finding->line = breach->place.line;
    finding->function = breach->function;
    finding->share = breach->share;

    struct subject subject = {process, verdict->table, breach, finding->place};
    char *text = fill_in(rule->message, &subject);
    replace(&finding->message, finding_message(breach->share, text));
    replace(&finding->advice, rule->advice ? fill_in(rule->advice, &subject) : NULL);
    free(text);
    if (!finding->worst_message ||
        (isnan(finding->worst_share) ? !isnan(breach->share) || breach->severity >= finding->worst
                                     : breach->share >= finding->worst_share)) {
        finding->worst = breach->severity;
        finding->worst_share = breach->share;
        replace(&finding->worst_message, xstrdup(finding->message));
    }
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

/* Whether a breach only follows from another. Of two rules that hide each other, the first wins. */
static bool is_consequence(const rule_list *rules, const struct verdict *verdicts, size_t index,
                           const struct breach *breach)
{
    const struct rule *rule = &rules->items[index];
    for (size_t other = 0; other < rules->count; other++) {
        const struct rule *cause = &rules->items[other];
        bool comes_first = cause->precedence < rule->precedence;
        for (size_t i = 0; i < verdicts[other].count; i++) {
            if (hides(cause, rule)
                    ? comes_first || !hides(rule, cause)
                    : comes_first && !hides(rule, cause) &&
                          is_same_cause(&verdicts[other], &verdicts[other].breaches[i],
                                        &verdicts[index], breach))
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
        breach = is_about(finding, verdict, &verdict->breaches[i]) ? &verdict->breaches[i] : breach;
    const struct breach last = {.place = {finding->file, finding->line},
                                .function = finding->function};
    bool was_early = findings->rules.items[finding->rule].min_share > 0 &&
                     isnan(finding->worst_share) && cpu_is_trusted(process);
    if ((!breach && was_early) ||
        (verdict->table &&
         is_consequence(&findings->rules, verdicts, finding->rule, breach ? breach : &last))) {
        findings_remove(findings, index);
    } else if (!breach && !finding->ended) {
        finding->ended = larger(process->tables.items[finding->table]->time, 1);
        finding->share = finding->worst_share;
        replace(&finding->message, xstrdup(finding->worst_message));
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
