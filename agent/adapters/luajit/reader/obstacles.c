#include "obstacles.h"

#include <stdlib.h>

#include "../explain.h"
#include "../tables.h"
#include "agent/adapters/common/declare.h"

/* A function is looked at if it has this many samples of a batch. */
enum { BUSY = 5 };

static const jittop_table tables[] = {
    {.name = CALLS_TO_C,
     .labels = {"callee", "function", "file", "line"},
     .values = {{.name = "samples"}}},
    {.name = MODES,
     .labels = {"mode", "function", "file", "line"},
     .values = {{"count", JITTOP_COUNT, JITTOP_GAUGE}},
     .flags = JITTOP_NO_TOTAL},
};

static const struct help mode_help[] = {
    {NULL, "Settings that keep code from running at full speed, and how many states have them."},
    {JIT_OFF, "The whole JIT is off, by -joff or jit.off()."},
    {TURNED_OFF, "This busy function is excluded from the JIT."},
    {DEBUG_HOOK, "A hook was set with debug.sethook."},
    {OPTIMISATIONS_OFF, "Some optimisations of the default level, -O3, are off."},
};

void luajit_obstacles_open(struct obstacles *self, struct functions *functions,
                           const struct caches *caches)
{
    self->functions = functions;
    self->caches = caches;
    for (size_t i = 0; i < LENGTH(tables); i++)
        jittop_add_table(&tables[i]);
    DECLARE_HELP(MODES, mode_help);
    jittop_describe(CALLS_TO_C, NULL, JITTOP_COUNT,
                    "Short, frequent calls of C functions, at each of which a trace ends.");
}

/* ---- What the bytecode tells --------------------------------------------------------------- */

struct loop {
    struct position mark; /* the instruction that LuaJIT patches */
    unsigned first, last;
};

static bool is_blacklisted(const struct functions *functions, instruction bytecode)
{
    unsigned opcode = opcode_of(bytecode);
    return opcode == OP_IFORL || opcode == OP_IITERL || opcode == OP_ILOOP ||
           opcode == functions->states->layout.first_header + IFUNCF;
}

/* Gives the innermost blacklisted loop around a position, or else its function if that is. */
static struct loop blacklisted_around(const struct functions *functions, struct position hot,
                                      unsigned length)
{
    enum { JUMP_BIAS = 0x7fff };
    struct loop found = {0};
    for (struct position at = {hot.function, 0}; at.index < length; at.index++) {
        instruction bytecode = luajit_instruction_at(functions, at);
        if (!is_blacklisted(functions, bytecode))
            continue;
        unsigned other = at.index ? at.index + (bytecode >> 16) - JUMP_BIAS : length - 1;
        struct loop loop = {at, other < at.index ? other : at.index,
                            other < at.index ? at.index : other};
        if (loop.first <= hot.index && hot.index <= loop.last && loop.last < length &&
            loop.first >= found.first)
            found = loop;
    }
    return found;
}

static const struct reason *last_abort(const struct states *states, uint64_t global,
                                       struct position start)
{
    struct penalty penalties[PENALTIES];
    target_read(states->target,
                global + states->layout.compiler + offsetof(struct compiler, penalties), penalties,
                sizeof penalties);
    for (size_t i = 0; i < PENALTIES; i++)
        if (penalties[i].start == address_of(start))
            return luajit_reason_numbered(penalties[i].reason);
    return luajit_reason_named("");
}

/* Returns NULL for an instruction that can be compiled. VARG can be, except in a loop. */
static const struct reason *lacking_support(instruction bytecode, bool is_in_loop)
{
    switch (opcode_of(bytecode)) {
    case OP_FNEW:
        return luajit_reason_named("NYI: bytecode FNEW");
    case OP_VARG:
        return is_in_loop ? luajit_reason_named("NYI: bytecode VARG") : NULL;
    default:
        return NULL;
    }
}

/* ---- What the samples tell ----------------------------------------------------------------- */

struct obstacle {
    enum blocked what;
    struct position start, site;
    const struct reason *reason;
};

static bool is_uncompiled(const struct activity *sample)
{
    return !sample->tier && sample->state != CPU_COMPILER;
}

/* A closure that samples saw being made is surely on the hot path. */
static void find_closure(const struct obstacles *self, const struct activity *samples, size_t count,
                         struct obstacle *found)
{
    for (size_t i = 0; i < count && !found->site.function; i++) {
        const struct reason *reason =
            lacking_support(luajit_instruction_at(self->functions, samples[i].position), false);
        bool is_repeated =
            i + 1 < count && samples[i + 1].position.index == samples[i].position.index;
        if (reason && is_repeated) {
            found->reason = reason;
            found->site = samples[i].position;
        }
    }
}

/* LuaJIT remembers that an instruction was not supported, but not which. */
static void find_unsupported(const struct obstacles *self, struct loop loop, struct obstacle *found)
{
    for (struct position at = {loop.mark.function, loop.first};
         at.index <= loop.last && !found->site.function; at.index++) {
        const struct reason *reason =
            lacking_support(luajit_instruction_at(self->functions, at), loop.mark.index);
        if (reason) {
            found->reason = reason;
            found->site = at;
        }
    }
}

static struct obstacle find_obstacle(const struct obstacles *self, const struct activity *samples,
                                     size_t count, unsigned length)
{
    const struct activity *median = &samples[count / 2];
    struct obstacle found = {.what = BLOCKED_BRANCH};
    struct loop loop = blacklisted_around(self->functions, median->position, length);
    if (loop.mark.function) {
        found.what = loop.mark.index ? BLOCKED_LOOP : BLOCKED_FUNCTION;
        found.start = loop.mark;
        found.reason = last_abort(self->functions->states, median->global, loop.mark);
    } else {
        found.start = luajit_fallback_in(self->caches, median->global, median->position.function,
                                         &found.reason);
    }
    find_closure(self, samples, count, &found);
    if (loop.mark.function && found.reason == luajit_reason_numbered(NYI_BYTECODE))
        find_unsupported(self, loop, &found);
    if (!found.start.function)
        found.start = found.site;
    return found;
}

static void explain_function(const struct obstacles *self, const struct activity *samples,
                             size_t count)
{
    enum { LONGEST = 1 << 14 };
    struct position first = {samples->position.function, 0};
    struct prototype function;
    struct place_names start, site;
    if (!luajit_name_position(self->functions, first, &start) ||
        !target_read(self->functions->states->target, first.function, &function, sizeof function))
        return;
    if (function.flags & JIT_IS_OFF_HERE) {
        const char *labels[] = {TURNED_OFF, start.function, label_or_none(start.file),
                                label_or_none(start.line)};
        jittop_set(jittop_cell(MODES, "count", labels, LENGTH(labels)), 1);
        return;
    }
    struct obstacle found =
        find_obstacle(self, samples, count,
                      function.bytecode_count < LONGEST ? function.bytecode_count : LONGEST);
    if (!luajit_name_position(self->functions, found.start, &start))
        return;
    bool has_site = luajit_name_position(self->functions, found.site, &site);
    jittop_set(luajit_obstacle(found.what, &start, found.reason, has_site ? &site : NULL), 1);
}

/* Crossing to C and back runs through the interpreter. A call that is so long that this never
 * shows loses nothing by it. */
static void explain_call(const struct obstacles *self, const struct activity *samples, size_t count)
{
    const char *callee = NULL;
    size_t interpreted = 0;
    for (size_t i = 0; i < count; i++) {
        interpreted += samples[i].state == CPU_INTERPRETED;
        callee = samples[i].is_crossing ? samples[i].callee : callee;
    }
    struct place_names call;
    if (!callee || interpreted < 2 ||
        !luajit_name_position(self->functions, samples->position, &call))
        return;
    const char *labels[] = {callee, call.function, label_or_none(call.file),
                            label_or_none(call.line)};
    jittop_describe(CALLS_TO_C, callee, JITTOP_COUNT, luajit_advice_on(callee));
    jittop_add(jittop_cell(CALLS_TO_C, "samples", labels, LENGTH(labels)), count);
}

static int by_position(const void *left, const void *right)
{
    const struct position *a = &((const struct activity *)left)->position,
                          *b = &((const struct activity *)right)->position;
    if (a->function != b->function)
        return a->function < b->function ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

static void explain_batch(struct obstacles *self)
{
    struct activity *samples = self->batch;
    qsort(samples, self->count, sizeof *samples, by_position);
    for (size_t i = 1, function = 0, call = 0; i <= self->count; i++) {
        bool is_last = i == self->count;
        if (is_last || by_position(&samples[i], &samples[call]) != 0) {
            if (i - call >= BUSY)
                explain_call(self, samples + call, i - call);
            call = i;
        }
        if (is_last || samples[i].position.function != samples[function].position.function) {
            if (i - function >= BUSY)
                explain_function(self, samples + function, i - function);
            function = i;
        }
    }
}

void luajit_obstacles_add(struct obstacles *self, const struct activity *activity)
{
    if (activity->position.function && is_uncompiled(activity))
        self->batch[self->count++] = *activity;
    if (++self->seen == BATCH) {
        explain_batch(self);
        self->seen = self->count = 0;
    }
}

void luajit_list_blacklisted(const struct obstacles *self)
{
    /* A place is blacklisted when its delay would double past 60,000. */
    enum { LONGEST_DELAY = 29900 };
    const struct states *states = self->functions->states;
    for (size_t i = 0; i < states->count * PENALTIES; i++) {
        struct penalty penalty;
        struct place_names start;
        target_read(states->target,
                    states->globals[i / PENALTIES] + states->layout.compiler +
                        offsetof(struct compiler, penalties) + i % PENALTIES * sizeof penalty,
                    &penalty, sizeof penalty);
        if (penalty.delay < LONGEST_DELAY ||
            !is_blacklisted(self->functions, target_u32(states->target, penalty.start)))
            continue;
        struct position mark = luajit_position_of(self->functions, penalty.start);
        if (luajit_name_position(self->functions, mark, &start))
            jittop_set(luajit_blacklisted(mark.index ? BLOCKED_LOOP : BLOCKED_FUNCTION, &start,
                                          luajit_reason_numbered(penalty.reason)->text, NULL),
                       1);
    }
}
