#include "obstacles.h"

#include <stdlib.h>

#include "../tables.h"
#include "agent/adapters/common/declare.h"

/* A function is looked at if it has this many samples of a batch. */
enum { BUSY = 5 };

static const jittop_table modes = {.name = MODES,
                                   .labels = {"mode", "function", "file", "line"},
                                   .values = {{"count", JITTOP_COUNT, JITTOP_GAUGE}},
                                   .flags = JITTOP_NO_TOTAL};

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
    jittop_add_table(&modes);
    DECLARE_HELP(MODES, mode_help);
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

static bool is_failing(const struct functions *functions, const struct compiler *compiler,
                       struct position at)
{
    instruction bytecode = luajit_instruction_at(functions, at);
    unsigned opcode = opcode_of(bytecode);
    bool may_start_trace = opcode == OP_FORL || opcode == OP_ITERL || opcode == OP_LOOP ||
                           opcode == functions->states->layout.first_header + FUNCF;
    return may_start_trace ? luajit_is_hopeless(luajit_penalty_at(compiler, address_of(at)))
                           : is_blacklisted(functions, bytecode);
}

static unsigned jump_target(const struct functions *functions, struct position at)
{
    enum { JUMP_BIAS = 0x7fff };
    return at.index + (luajit_instruction_at(functions, at) >> 16) - JUMP_BIAS;
}

/* A for loop is marked at its end. Any other is marked after its condition, and ends in a jump
 * back to that. */
static struct loop loop_marked_at(const struct functions *functions, struct position mark)
{
    unsigned other = jump_target(functions, mark);
    if (other <= mark.index)
        return (struct loop){mark, other, mark.index};
    unsigned first = jump_target(functions, (struct position){mark.function, other - 1});
    return (struct loop){mark, first < mark.index ? first : mark.index, other - 1};
}

/* Gives the innermost loop around a position that fails to compile, or else its function if that
 * does. */
static struct loop failing_around(const struct functions *functions,
                                  const struct compiler *compiler, struct position hot,
                                  unsigned length)
{
    struct loop found = {0};
    for (struct position at = {hot.function, 0}; at.index < length; at.index++) {
        if (!is_failing(functions, compiler, at))
            continue;
        struct loop loop =
            at.index ? loop_marked_at(functions, at) : (struct loop){at, 0, length - 1};
        if (loop.first <= hot.index && hot.index <= loop.last && loop.last < length &&
            loop.first >= found.first)
            found = loop;
    }
    return found;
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

/* A C function takes as long when its caller is compiled. */
static bool is_uncompiled(const struct activity *sample)
{
    return !sample->tier && sample->state != CPU_COMPILER &&
           !(sample->opcode && strcmp(sample->opcode, "FUNCC") == 0);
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

/* Where the reason is a built-in function or the FFI, a call of one is at fault. */
static struct position busiest_call(const struct activity *samples, size_t count)
{
    struct position busiest = {0};
    for (size_t i = 0, run = 0, longest = 0; i < count; i++) {
        run = i && samples[i].position.index == samples[i - 1].position.index ? run : 0;
        run += samples[i].callee != NULL;
        if (run > longest) {
            longest = run;
            busiest = samples[i].position;
        }
    }
    return busiest;
}

static struct obstacle find_obstacle(const struct obstacles *self, const struct activity *samples,
                                     size_t count, unsigned length)
{
    const struct activity *median = &samples[count / 2];
    struct obstacle found = {.what = BLOCKED_BRANCH};
    struct compiler compiler;
    luajit_read_compiler(self->functions->states, median->global, &compiler);
    struct loop loop = failing_around(self->functions, &compiler, median->position, length);
    if (loop.mark.function) {
        const struct penalty *penalty = luajit_penalty_at(&compiler, address_of(loop.mark));
        found.what = loop.mark.index ? BLOCKED_LOOP : BLOCKED_FUNCTION;
        found.start = loop.mark;
        found.reason = penalty ? luajit_reason_numbered(penalty->reason) : luajit_reason_named("");
        if (luajit_is_about_call(found.reason))
            found.site = busiest_call(samples, count);
    } else {
        found.start =
            luajit_fallback_before(self->caches, median->global, median->position, &found.reason);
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
    luajit_list_obstacle(found.what, &start, found.reason, has_site ? &site : NULL);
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
    for (size_t end = 1, start = 0; end <= self->count; end++) {
        if (end < self->count && samples[end].position.function == samples[start].position.function)
            continue;
        if (end - start >= BUSY)
            explain_function(self, samples + start, end - start);
        start = end;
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
    struct compiler compiler;
    for (size_t i = 0; i < states->count * PENALTIES; i++) {
        if (i % PENALTIES == 0)
            luajit_read_compiler(states, states->globals[i / PENALTIES], &compiler);
        struct penalty penalty = compiler.penalties[i % PENALTIES];
        struct place_names start;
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
