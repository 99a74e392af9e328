#include "explain.h"

#include <string.h>

void ruby_explain_jit(const struct jit *jit)
{
    for (const struct row_help *help = jit->help; help->table; help++)
        jittop_describe(help->table, help->name, help->unit, help->text);
    for (const jittop_rule *rule = jit->rules; rule->id; rule++)
        jittop_add_rule(rule);
}

static void note_gaps(const struct statistics *statistics)
{
    const char *noted = "";
    for (const struct gap *gap = statistics->ruby.jit->gaps; gap->table; gap++) {
        if (strcmp(gap->table, noted) != 0 &&
            (!gap->until || statistics->ruby.release <= gap->until) &&
            !ruby_statistics_has(statistics, gap->key)) {
            jittop_note(gap->table, gap->text);
            noted = gap->table;
        }
    }
}

void ruby_explain_statistics(const struct statistics *statistics)
{
    note_gaps(statistics);
    for (const struct ratio *ratio = statistics->ruby.jit->ratios; ratio->name; ratio++) {
        if (ruby_statistics_has(statistics, ratio->numerator) &&
            ruby_statistics_has(statistics, ratio->denominator)) {
            jittop_ratio(ratio->name, ratio->numerator, ratio->denominator);
            jittop_describe("counters", ratio->name, ratio->unit, ratio->help);
        }
    }
}
