#include "blame.h"

#include "rules.h"

static const jittop_table tables[] = {
    {.name = TIME_AT_OBSTACLES,
     .labels = {"function", "file", "line", "cause", "finding", "reason"},
     .values = {{.name = "samples"}}},
    {.name = CALLS_TO_C,
     .labels = {"callee", "function", "file", "line"},
     .values = {{.name = "samples"}}},
};

void luajit_add_blame_tables(void)
{
    for (size_t i = 0; i < LENGTH(tables); i++)
        jittop_add_table(&tables[i]);
    jittop_describe(TIME_AT_OBSTACLES, NULL, JITTOP_COUNT,
                    "The samples in code that stays interpreted, by the line that is at fault.");
    jittop_describe(CALLS_TO_C, NULL, JITTOP_COUNT,
                    "Short, frequent calls of C functions, at each of which a trace ends.");
}

/* Returns whether the row has just become busy. */
static bool count_at(const struct site *site, const char *finding, const struct reason *reason,
                     unsigned samples)
{
    enum { BUSY = 8 };
    struct place_names names;
    luajit_name_site(site, &names);
    const char *labels[] = {site->in->function->name,
                            label_or_none(names.file),
                            label_or_none(names.line),
                            reason->cause,
                            finding,
                            reason->text};
    uint64_t *cell = jittop_cell(TIME_AT_OBSTACLES, "samples", labels, LENGTH(labels));
    uint64_t before = *cell;
    if (!before)
        jittop_describe(TIME_AT_OBSTACLES, reason->text, JITTOP_COUNT, reason->advice);
    jittop_add(cell, samples);
    return before < BUSY && before + samples >= BUSY;
}

void luajit_count_obstacle(const struct obstacle *obstacle, const char *finding, unsigned samples)
{
    const struct site *culprit = obstacle->culprit ? obstacle->culprit : obstacle->start;
    if (count_at(culprit, finding, obstacle->reason, samples)) {
        struct place_names start, site;
        luajit_name_site(obstacle->start, &start);
        luajit_name_site(culprit, &site);
        luajit_list_obstacle(obstacle->what, &start, obstacle->reason, &site);
    }
}

void luajit_count_excluded(const struct site *start, unsigned samples)
{
    if (start &&
        count_at(start, "jit-off-function", luajit_reason_numbered(UNDER_JIT_OFF), samples)) {
        struct place_names names;
        luajit_name_site(start, &names);
        const char *labels[] = {TURNED_OFF, start->in->function->name, label_or_none(names.file),
                                label_or_none(names.line)};
        jittop_set(jittop_cell(MODES, "count", labels, LENGTH(labels)), 1);
    }
}

void luajit_count_crossing(const struct site *call, const char *callee, unsigned samples)
{
    struct place_names names;
    luajit_name_site(call, &names);
    const char *labels[] = {callee, call->in->function->name, label_or_none(names.file),
                            label_or_none(names.line)};
    uint64_t *cell = jittop_cell(CALLS_TO_C, "samples", labels, LENGTH(labels));
    if (!*cell)
        jittop_describe(CALLS_TO_C, callee, JITTOP_COUNT, luajit_advice_on(callee));
    jittop_add(cell, samples);
}
