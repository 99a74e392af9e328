#include "tui/model/findings.h"

#include "tui/model/rule_engine.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { REMEMBERED_EPISODES = 200 };

static const struct rule general_rules[] = {
    {.id = "exit-storm",
     .table = "exits",
     .message = "Exit storm: {value} exits in {window} from {row}",
     .advice = "Compiled code keeps giving up at this one place. Look there for a value whose type "
               "or shape varies, or for an operation that the JIT cannot compile.",
     .measure = MEASURE_GROWTH,
     .limit = 50000,
     .window = 5 * SECOND},
    {.id = "recompilation-loop",
     .table = "jittop.recompilations",
     .message = "{row} was recompiled {value} times in {window}",
     .advice = "What the JIT assumes about this function keeps failing. Its exits say which "
               "assumption: group the Exits view by function and open it.",
     .measure = MEASURE_GROWTH,
     .limit = 5,
     .window = 60 * SECOND},
    {.id = "endless-compiling",
     .table = "code",
     .message = "Compiling does not settle: {value} of new code for {window}",
     .advice =
         "After warm-up a program should need little new code. See which profile grows, and look "
         "for code that is generated at run time, invalidated, or flushed from a full cache.",
     .measure = MEASURE_RATE,
     .limit = 128 * 1024,
     .window = 20 * SECOND,
     .warm_up = 10 * SECOND,
     .is_total = true},
};

static void rule_free(struct rule *rule)
{
    free(rule->id);
    free(rule->table);
    free(rule->row);
    free(rule->message);
    free(rule->advice);
}

void findings_init(struct findings *findings)
{
    for (size_t i = 0; i < COUNT_OF(general_rules); i++) {
        struct rule rule = general_rules[i];
        char **strings[] = {&rule.id, &rule.table, &rule.message, &rule.advice};
        for (size_t j = 0; j < COUNT_OF(strings); j++)
            *strings[j] = xstrdup(*strings[j]);
        PUSH(findings->rules) = rule;
    }
}

bool findings_add_rule(struct findings *findings, struct rule rule)
{
    for (size_t i = 0; i < findings->rules.count; i++) {
        if (strcmp(findings->rules.items[i].id, rule.id) == 0) {
            rule_free(&findings->rules.items[i]);
            findings->rules.items[i] = rule;
            return true;
        }
    }
    if (findings->rules.count == COUNT_OF(general_rules) + RULE_LIMIT) {
        rule_free(&rule);
        return false;
    }
    PUSH(findings->rules) = rule;
    return true;
}

static char *fill_in(const char *template, const struct breach *breach, const char *place)
{
    struct short_text value = format_quantity(breach->quantity, false),
                      window = format_duration(breach->span);
    const char *const blanks[][2] = {
        {"{value}", value.text}, {"{window}", window.text}, {"{row}", place ? place : "all rows"}};
    char *message = NULL;
    size_t size;
    FILE *out = must(open_memstream(&message, &size));
    for (const char *at = template; *at && ftell(out) < 4L * TEXT_ROOM;) {
        size_t i = 0;
        while (i < COUNT_OF(blanks) && strncmp(at, blanks[i][0], strlen(blanks[i][0])) != 0)
            i++;
        if (i == COUNT_OF(blanks)) {
            fputc(*at++, out);
        } else {
            fputs(blanks[i][1], out);
            at += strlen(blanks[i][0]);
        }
    }
    fclose(out);
    return must(message);
}

static void finding_free(struct finding *finding)
{
    free(finding->place);
    free(finding->message);
    free(finding->worst_message);
}

static void forget_oldest_cleared(struct findings *findings)
{
    for (size_t i = 0; i < findings->episodes.count; i++) {
        if (findings->episodes.items[i].ended) {
            finding_free(&findings->episodes.items[i]);
            REMOVE(findings->episodes, i);
            return;
        }
    }
}

/* A finding that comes back within one window is the same episode, not a new one. */
static struct finding *episode_for(struct process *process, size_t rule, const struct table *table,
                                   const struct breach *breach)
{
    struct findings *findings = &process->findings;
    for (size_t i = 0; i < findings->episodes.count; i++) {
        struct finding *finding = &findings->episodes.items[i];
        if (finding->rule == rule && finding->table == table->index &&
            finding->row == breach->row &&
            time_between(finding->ended, table->time) <=
                (finding->ended ? findings->rules.items[rule].window : UINT64_MAX))
            return finding;
    }
    if (findings->episodes.count >= REMEMBERED_EPISODES)
        forget_oldest_cleared(findings);
    struct finding finding = {
        .rule = rule, .table = table->index, .row = breach->row, .began = table->time};
    if (breach->row != NONE)
        finding.place = row_phrase(process, table, &table->rows.items[breach->row]);
    PUSH(findings->episodes) = finding;
    return &findings->episodes.items[findings->episodes.count - 1];
}

static void raise_finding(struct process *process, size_t rule, const struct table *table,
                          const struct breach *breach)
{
    struct finding *finding = episode_for(process, rule, table, breach);
    finding->ended = 0;
    replace(&finding->message,
            fill_in(process->findings.rules.items[rule].message, breach, finding->place));
    if (!finding->worst_message || breach->severity >= finding->worst) {
        finding->worst = breach->severity;
        replace(&finding->worst_message, xstrdup(finding->message));
    }
}

static void clear_others(struct process *process, size_t rule, const struct verdict *verdict)
{
    for (size_t i = 0; i < process->findings.episodes.count; i++) {
        struct finding *finding = &process->findings.episodes.items[i];
        bool stands = finding->rule != rule || finding->ended;
        for (size_t j = 0; j < verdict->count; j++)
            stands |= verdict->breaches[j].row == finding->row;
        if (!stands) {
            finding->ended = larger(process->taken, 1);
            replace(&finding->message, xstrdup(finding->worst_message));
        }
    }
}

void findings_update(struct process *process)
{
    for (size_t i = 0; i < process->findings.rules.count; i++) {
        const struct rule *rule = &process->findings.rules.items[i];
        const struct table *table = process_table(process, rule->table);
        struct verdict verdict = table ? rule_evaluate(process, table, rule) : (struct verdict){0};
        clear_others(process, i, &verdict);
        for (size_t j = 0; j < verdict.count; j++)
            raise_finding(process, i, table, &verdict.breaches[j]);
    }
}

size_t findings_active_count(const struct findings *findings)
{
    size_t count = 0;
    for (size_t i = 0; i < findings->episodes.count; i++)
        count += !findings->episodes.items[i].ended;
    return count;
}

const struct finding *findings_ranked(const struct findings *findings, size_t rank)
{
    const struct finding *episodes = findings->episodes.items;
    for (size_t i = 0; i < findings->episodes.count; i++)
        if (!episodes[i].ended && rank-- == 0)
            return &episodes[i];
    for (size_t i = findings->episodes.count; i-- > 0;)
        if (episodes[i].ended && rank-- == 0)
            return &episodes[i];
    return NULL;
}

void findings_free(struct findings *findings)
{
    for (size_t i = 0; i < findings->rules.count; i++)
        rule_free(&findings->rules.items[i]);
    for (size_t i = 0; i < findings->episodes.count; i++)
        finding_free(&findings->episodes.items[i]);
    free(findings->rules.items);
    free(findings->episodes.items);
}
