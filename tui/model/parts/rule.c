#include "tui/model/parts/rule.h"

#include "tui/model/parts/description.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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
     .advice = "What the JIT assumes about this function keeps failing. The reasons of its "
               "exits say which assumption.",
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

/* Calls `change` on each text that a rule owns. */
static void for_each_text(struct rule *rule, void (*change)(char **text))
{
    char **texts[] = {&rule->id,        &rule->table,     &rule->row,   &rule->message,
                      &rule->advice,    &rule->by,        &rule->hides, &rule->where.text,
                      &rule->cost.text, &rule->blame.text};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        if (*texts[i])
            change(texts[i]);
}

static void copy_in_place(char **text)
{
    *text = xstrdup(*text);
}

static void release(char **text)
{
    replace_text(text, NULL);
}

static struct rule copy_of(const struct rule *rule, size_t precedence)
{
    struct rule copy = *rule;
    copy.where = (struct selector){.text = rule->where.text};
    copy.cost = (struct selector){.text = rule->cost.text};
    copy.blame = (struct selector){.text = rule->blame.text};
    copy.precedence = precedence;
    for_each_text(&copy, copy_in_place);
    return copy;
}

void rule_free(struct rule *rule)
{
    for_each_text(rule, release);
    free(rule->where.answers.items);
    free(rule->cost.answers.items);
    free(rule->blame.answers.items);
}

bool rule_is_cause(const struct rule *rule)
{
    const char *where = rule->where.text;
    return rule->is_total && where && strncmp(where, "cause=", strlen("cause=")) == 0;
}

void rules_init(rule_list *rules)
{
    for (size_t i = 0; i < COUNT_OF(general_rules); i++)
        PUSH(*rules) = copy_of(&general_rules[i], SIZE_MAX - COUNT_OF(general_rules) + i);
}

size_t rules_add(rule_list *rules, const struct rule *rule)
{
    for (size_t i = 0; i < rules->count; i++) {
        struct rule *old = &rules->items[i];
        if (strcmp(old->id, rule->id) != 0)
            continue;
        if (old->is_probes && !rule->is_probes)
            return i;
        /* A VM's own version of a general rule takes its turn among the VM's rules. */
        struct rule copy = copy_of(rule, smaller(old->precedence, 2 * rules->count - 1));
        rule_free(old);
        *old = copy;
        return i;
    }
    if (rules->count ==
        COUNT_OF(general_rules) + 2 * (size_t)RULE_LIMIT) /* an agent's and a probe's */
        return SIZE_MAX;
    struct rule copy = copy_of(rule, 2 * rules->count);
    PUSH(*rules) = copy;
    return rules->count - 1;
}

void rules_free(rule_list *rules)
{
    for (size_t i = 0; i < rules->count; i++)
        rule_free(&rules->items[i]);
    free(rules->items);
}

/* Copies a part of a selector without the spaces around it. */
static const char *trimmed(char room[TEXT_LIMIT], const char *start, const char *end)
{
    while (start < end && *start == ' ')
        start++;
    while (end > start && end[-1] == ' ')
        end--;
    snprintf(room, TEXT_LIMIT, "%.*s", (int)(end - start), start);
    return room;
}

bool matches_any(const char *patterns, size_t size, const char *text)
{
    char room[TEXT_LIMIT];
    for (const char *end = patterns + size, *bar;; patterns = bar + 1) {
        bar = memchr(patterns, '|', (size_t)(end - patterns));
        if (fnmatch(trimmed(room, patterns, bar ? bar : end), text, 0) == 0)
            return true;
        if (!bar)
            return false;
    }
}

/* A condition that is malformed, or names a label that the table lacks, holds for no row. */
static bool meets(const char *start, const char *end, const struct shape *shape,
                  const char *const *labels)
{
    char room[TEXT_LIMIT];
    const char *equals = memchr(start, '=', (size_t)(end - start));
    if (!equals)
        return false;
    bool is_negated = equals > start && equals[-1] == '!';
    int label = shape_label(shape, trimmed(room, start, equals - is_negated));
    return label != NO_LABEL && is_negated != matches_any(equals + 1, (size_t)(end - equals - 1),
                                                          labels[label] ? labels[label] : "");
}

bool selector_matches(const char *selector, const struct shape *shape, const char *const *labels)
{
    while (*selector) {
        const char *end = strchrnul(selector, '&');
        if (!meets(selector, end, shape, labels))
            return false;
        selector = *end ? end + 1 : end;
    }
    return true;
}
