#include "tables.h"

#include <stdio.h>

#include "agent/adapters/common/declare.h"

const char *const luajit_trace_kinds[TRACE_KINDS] = {
    [ROOT_TRACE] = "root trace",
    [SIDE_TRACE] = "side trace",
    [STITCHED_TRACE] = "stitched trace",
};

static const struct help flush_counters[CAUSE_UNKNOWN] = {
    [AT_MAXMCODE] = {"flushes at maxmcode", "Flushes because machine code reached its limit."},
    [AT_MAXTRACE] = {"flushes at maxtrace",
                     "Flushes because the number of traces reached its limit."},
    [ON_REQUEST] = {"flushes on request",
                    "Flushes by jit.flush, a profiler, or a basic type's new metatable."},
    [WITHOUT_ADDRESSES] = {"flushes without addresses",
                           "Flushes because no memory near LuaJIT's own code could be mapped."},
};

#define BLACKLIST_LABELS "name", "file", "line", "reason", "abort_file", "abort_line"

/* The label "name" packs the others into one text. */
static const jittop_table tables[] = {
    {.name = ABORT_SITES,
     .labels = {"name", "file", "line", "reason"},
     .values = {{.name = "count"}}},
    {.name = BLACKLISTED_LOOPS, .labels = {BLACKLIST_LABELS}, .values = {{.name = "count"}}},
    {.name = BLACKLISTED_FUNCTIONS, .labels = {BLACKLIST_LABELS}, .values = {{.name = "count"}}},
    {.name = FALLBACKS, .labels = {"name", "file", "line"}, .values = {{.name = "count"}}},
    {.name = OBSTACLES,
     .labels = {"function", "file", "line", "cause", "blocks", "reason"},
     .values = {{.name = "count"}}},
};

void luajit_add_tables(bool sees_every_flush)
{
    for (size_t i = 0; i < LENGTH(tables); i++)
        jittop_add_table(&tables[i]);
    jittop_counter(FLUSHES);
    jittop_describe("counters", FLUSHES, JITTOP_COUNT,
                    "Times that all compiled code was thrown away.");
    for (size_t i = 0; sees_every_flush && i < LENGTH(flush_counters); i++)
        jittop_counter(flush_counters[i].name);
    DECLARE_HELP("counters", flush_counters);
}

void luajit_count_flush(enum flush_cause cause)
{
    jittop_add_atomic(jittop_counter(FLUSHES), 1);
    if (cause != CAUSE_UNKNOWN)
        jittop_add_atomic(jittop_counter(flush_counters[cause].name), 1);
}

uint64_t *luajit_abort_site(const struct place_names *site, const char *reason)
{
    char name[2 * LABEL_SIZE];
    snprintf(name, sizeof name, "%s: %s", site->origin, reason);
    const char *labels[] = {name, label_or_none(site->file), label_or_none(site->line), reason};
    return jittop_cell(ABORT_SITES, "count", labels, LENGTH(labels));
}

void luajit_count_fallback(const struct place_names *start)
{
    const char *labels[] = {start->origin, label_or_none(start->file), label_or_none(start->line)};
    jittop_add_atomic(jittop_cell(FALLBACKS, "count", labels, LENGTH(labels)), 1);
}

uint64_t *luajit_blacklisted(enum blocked what, const struct place_names *start, const char *reason,
                             const struct place_names *site)
{
    char name[3 * LABEL_SIZE];
    snprintf(name, sizeof name, "%s: %s%s%s", start->origin, reason, site ? " at " : "",
             site ? site->origin : "");
    const char *labels[] = {name,
                            label_or_none(start->file),
                            label_or_none(start->line),
                            reason,
                            site ? label_or_none(site->file) : NULL,
                            site ? label_or_none(site->line) : NULL};
    return jittop_cell(what == BLOCKED_LOOP ? BLACKLISTED_LOOPS : BLACKLISTED_FUNCTIONS, "count",
                       labels, LENGTH(labels));
}

static void set_obstacle(const char *function, enum blocked what, const struct reason *reason,
                         const struct place_names *culprit)
{
    static const char *const blocked[] = {"loop", "function", "branch"};
    const char *labels[] = {function,
                            label_or_none(culprit->file),
                            label_or_none(culprit->line),
                            reason->cause,
                            blocked[what],
                            reason->text};
    jittop_set(jittop_cell(OBSTACLES, "count", labels, LENGTH(labels)), 1);
}

/* The place is the line to change. The function is one that stays interpreted for it, as does that
 * of the line itself when a loop calls it. */
void luajit_list_obstacle(enum blocked what, const struct place_names *start,
                          const struct reason *reason, const struct place_names *site)
{
    const struct place_names *culprit = reason->has_culprit && site && *site->file ? site : start;
    jittop_describe(OBSTACLES, reason->text, JITTOP_COUNT, reason->advice);
    set_obstacle(start->function, what, reason, culprit);
    if (what == BLOCKED_LOOP)
        set_obstacle(culprit->function, what, reason, culprit);
}
