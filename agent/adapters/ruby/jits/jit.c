#include "jit.h"

#include <stdio.h>
#include <string.h>

/* Returns the length of what the `*` stands for, or -1 if the key does not fit. */
static int match(const char *pattern, const char *key)
{
    const char *star = strchr(pattern, '*');
    if (!star)
        return strcmp(pattern, key) == 0 ? 0 : -1;

    size_t head = (size_t)(star - pattern), tail = strlen(star + 1), length = strlen(key);
    if (length <= head + tail || strncmp(key, pattern, head) != 0)
        return -1;
    return strcmp(key + length - tail, star + 1) == 0 ? (int)(length - head - tail) : -1;
}

static bool is_opcode(VALUE opcodes, const char *name)
{
    const char *opcode;
    for (long i = 0; (opcode = ruby_text(rb_ary_entry(opcodes, i))); i++) {
        if (strcmp(opcode, name) == 0)
            return true;
    }
    return false;
}

static const struct key_pattern *first_fit(const struct key_pattern *patterns, VALUE opcodes,
                                           const char *key, char *name, size_t size)
{
    for (const struct key_pattern *fit = patterns; fit->pattern; fit++) {
        int length = match(fit->pattern, key);
        if (length < 0 || !ruby_up_to(fit->until))
            continue;
        if (fit->shorten)
            snprintf(name, size, "%.*s", length, key + strcspn(fit->pattern, "*"));
        else
            snprintf(name, size, "%s", fit->name ? fit->name : key);
        if (fit->as != AS_OPCODE_EXIT || is_opcode(opcodes, name))
            return fit;
    }
    return NULL;
}

const struct key_pattern *jit_classify(const struct jit *jit, VALUE opcodes, const char *key,
                                       char *name, size_t size)
{
    const struct key_pattern *fit = first_fit(jit->patterns, opcodes, key, name, size);
    return fit ? fit : first_fit(jit_common.patterns, opcodes, key, name, size);
}

bool jit_divides(const struct jit *jit, const char *key)
{
    for (const struct ratio *ratio = jit->ratios; ratio->name; ratio++) {
        if (strcmp(key, ratio->numerator) == 0 || strcmp(key, ratio->denominator) == 0)
            return true;
    }
    return false;
}

struct sum {
    const char *pattern;
    int64_t total;
    bool found;
};

static int add_if_fitting(VALUE key, VALUE value, VALUE data)
{
    struct sum *sum = (struct sum *)data;
    if (ruby_is(value, rb_cInteger) && match(sum->pattern, rb_id2name(rb_sym2id(key))) >= 0) {
        sum->total += rb_num2ll(value);
        sum->found = true;
    }
    return RUBY_CONTINUE;
}

static struct sum term(VALUE stats, const char *pattern)
{
    if (!pattern)
        return (struct sum){.found = true};
    if (!strchr(pattern, '*'))
        return (struct sum){pattern, ruby_number(stats, pattern), ruby_has(stats, pattern)};

    struct sum sum = {.pattern = pattern};
    rb_hash_foreach(stats, add_if_fitting, (VALUE)&sum);
    return sum;
}

void jit_derive(const struct jit *jit, VALUE stats)
{
    for (const struct derived_key *key = jit->derived; key->name; key++) {
        if (ruby_has(stats, key->name))
            continue;
        struct sum first = term(stats, key->plus[0]), second = term(stats, key->plus[1]);
        struct sum minus = term(stats, key->minus);
        if (first.found && second.found && minus.found)
            ruby_set_number(stats, key->name, first.total + second.total - minus.total);
    }
}

static void declare(const struct jit *jit)
{
    for (const struct help *help = jit->help; help->table; help++)
        jittop_describe(help->table, help->name, help->unit, help->text);
    for (const jittop_rule *rule = jit->rules; rule->id; rule++)
        jittop_add_rule(rule);
}

static void note_gaps(const struct gap *gaps, VALUE stats)
{
    const char *noted = "";
    for (const struct gap *gap = gaps; gap->table; gap++) {
        if (strcmp(gap->table, noted) != 0 && ruby_up_to(gap->until) &&
            !ruby_has(stats, gap->key)) {
            jittop_note(gap->table, gap->text);
            noted = gap->table;
        }
    }
}

void jit_explain(const struct jit *jit, VALUE stats)
{
    note_gaps(jit->gaps, stats); /* first, or exits would seem to be counted for a moment */
    declare(&jit_common);
    declare(jit);
    for (const struct ratio *ratio = jit->ratios; ratio->name; ratio++) {
        if (ruby_has(stats, ratio->numerator) && ruby_has(stats, ratio->denominator)) {
            jittop_ratio(ratio->name, ratio->numerator, ratio->denominator);
            jittop_describe("counters", ratio->name, ratio->unit, ratio->help);
        }
    }
}
