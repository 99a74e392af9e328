#include "causes.h"

#include "tables/rules.h"

/* A cause without a message is the cost of a rule in tables/rules.c. Those rules name the line that
 * is at fault, which need not be the line that is slow, or judge each function by itself. */
const struct cause luajit_causes[LUAJIT_CAUSES] = {
    [JIT_IS_OFF] = {.id = "jit-off"},
    [HOOK_IS_SET] = {.id = "debug-hook"},
    [FUNCTION_IS_OFF] = {.id = "jit-off-function"},
    [LOOP_IS_BLOCKED] = {.id = "blacklisted-loop"},
    [FUNCTION_IS_BLOCKED] = {.id = "blacklisted-function"},
    [BRANCH_IS_BLOCKED] = {.id = "fallback"},
    [BLOCKED_BY_OTHERS] = {.id = "blocked-code"},
    [ONLY_INTERPRETED] = {.id = "interpreted"},
    [STITCHED_CALL] = {.id = "stitched-call"},
    [REFILLING] = {.id = "repeated-flushes"},
    [CALLBACKS] = {"ffi-callbacks",
                   "C code calls back into Lua through the FFI, which is never compiled",
                   "Each callback converts its arguments and enters the VM anew. Write the loop in "
                   "Lua, or let Lua pull the results instead of having C push them.",
                   .limit = USUAL_LIMIT},
    [COSTLY_BUILTIN] = {"costly-builtin", "{place} spends its time in {symbol}", "{symbol.help}",
                        .limit = 0.3},
    [THROWING] = {CAUSE_THROWING, .message = "{place} spends its time raising errors",
                  .advice = "Raising an error unwinds the C stack, and is never compiled. Return "
                            "nil and a message where failure is common."},
    [SHIFTING_ARRAY] =
        {"shifting-array",
         "{place} spends its time in table.remove, which moves the rest of the array",
         "Remove from the end, or keep a queue's first and last index instead of "
         "moving it.",
         .limit = 0.3},
    [STRING_BUILDING] = {"string-building", "{place} spends its time joining strings with \"..\"",
                         "Each \"..\" copies both sides into a new string. Collect the pieces in a "
                         "table for one table.concat, or put them in a string.buffer.",
                         .limit = 0.3},
    [TABLE_GROWTH] = {"table-growth", "{place} spends its time growing tables",
                      "A table is rebuilt each time that it outgrows its size. Give it its fields "
                      "in the constructor, size it with table.new, or use it again after "
                      "table.clear.",
                      .limit = 0.4},
    [COLLECTING] = {CAUSE_COLLECTING,
                    .message = "The garbage collector is busy, most of all for {place}",
                    .advice = "Make fewer tables, strings and closures there: use them again, or "
                              "keep numbers in an FFI array. collectgarbage(\"setpause\", 400) "
                              "trades memory for fewer cycles."},
    [SLOW_EXITS] = {"slow-exits", "{place} keeps leaving its trace, and no side trace takes over",
                    "Look for a jit.off() that came after the code was compiled; jit.flush() then "
                    "removes the traces.",
                    .limit = 0.25},
    [SIDE_TRACE_LOOP] = {"side-trace-loop",
                         "{place} is in a loop that runs through a side trace at every turn",
                         "The loop was compiled for a branch that it no longer takes, so each turn "
                         "starts it anew. Move the test out and give each case a loop of its own, "
                         "or compute what does not change before the loop.",
                         .limit = 0.3},
    [BUSY_COMPILER] = {"busy-compiler", "The JIT keeps recording traces, most of all at {place}",
                       "Look for code that is loaded again and again. If there is none, the traces "
                       "are aborted: \"jittop run\" shows where and why.",
                       .limit = 0.3, .warm_up = 20},
};

/* Counts the samples at a place, and a part of them. Old samples fade. */
struct split {
    unsigned all, part, other_part;
    const char *callee;
};

static struct split *add_to_split(struct cache *cache, uint64_t address, bool is_part)
{
    enum { MOST_SAMPLES = 512 };
    struct split *split = cache_get(cache, address);
    if (split && split->all == MOST_SAMPLES)
        *split =
            (struct split){split->all / 2, split->part / 2, split->other_part / 2, split->callee};
    if (split) {
        split->all++;
        split->part += is_part;
    }
    return split;
}

static bool is(const char *text, const char *expected)
{
    return text && strcmp(text, expected) == 0;
}

/* ---- Traces --------------------------------------------------------------------------------- */

/* A loop's trace begins with one turn that also does all that the later turns can do without. A
 * side trace leads back to that beginning, so it is where a loop spends its time if its own turns
 * are never reached. That is a loss only if those are much shorter. */
static bool runs_through_side_trace(struct classifier *self, const struct stack *stack,
                                    const struct activity *activity)
{
    enum { ENOUGH_DETOURS = 8, LEAST_GAIN = 2, DETOURS_FOR_A_TURN = 12 };
    const struct trace *trace = &activity->trace;
    struct trace root = *trace;
    if ((trace->root &&
         (trace->link != trace->root ||
          !luajit_trace_numbered(&self->vm->states, activity->global, trace->root, &root))) ||
        !root.loop_offset || root.loop_offset / LEAST_GAIN < root.bytes - root.loop_offset)
        return false;
    int64_t offset = trace->root
                         ? luajit_detour_from(&self->vm->functions, activity->global, trace, &root)
                         : (int64_t)(stack->code_address - root.machine_code);
    bool is_in_turns = offset >= root.loop_offset;
    struct split *split = offset < 0 ? NULL : add_to_split(self->loops, root.start, is_in_turns);
    if (!split || is_in_turns)
        return false;
    split->other_part += trace->root != 0;
    return split->other_part >= ENOUGH_DETOURS + split->part * DETOURS_FOR_A_TURN &&
           split->other_part * 3 <= split->all * 2;
}

/* ---- Builtins and helpers ------------------------------------------------------------------- */

/* The way to C and back leads through the interpreter, so a call loses nothing by it if it is so
 * long that this hardly shows. Matching a pattern is slow in itself. */
static bool is_stitched_call(struct classifier *self, const struct sample *sample,
                             const struct stack *stack, const struct activity *activity)
{
    enum { ENOUGH_SAMPLES = 16 };
    const struct site *site = activity->site_count ? activity->sites[0] : NULL;
    struct split *split = site && !activity->is_in_trace && luajit_is_call(site->bytecode)
                              ? add_to_split(self->calls, address_in(site->in, site->index),
                                             stack->state == CPU_INTERPRETED)
                              : NULL;
    if (!split)
        return false;
    if (activity->is_stitched && activity->callee)
        split->callee = store_text(target_store(self->vm->states.target), activity->callee);
    if (!split->callee || split->all < ENOUGH_SAMPLES ||
        (split->part * 12 < split->all && strncmp(split->callee, "string.", 7) != 0))
        return false;
    luajit_count_crossing(site, split->callee, sample->weight);
    return true;
}

/* Where ".." adds to a long string, copying is a tenth of its time or more, and most of the rest is
 * collecting the copies. With short strings it is a hundredth. */
static bool builds_strings(struct classifier *self, const struct stack *stack,
                           const struct activity *activity)
{
    bool is_copying = is(stack->symbol, STRING_COPY_SYMBOL);
    if (!activity->site_count || !is(stack->opcode, "CAT"))
        return false;
    const struct split *split =
        add_to_split(self->joins, address_in(activity->sites[0]->in, 0), is_copying);
    return split && split->part * 25 >= split->all;
}

static enum luajit_cause cause_in_helper(struct classifier *self, const struct stack *stack,
                                         const struct activity *activity)
{
    if (is(stack->symbol, CALLBACK_SYMBOL))
        return CALLBACKS;
    if (is(activity->callee, "error"))
        return THROWING;
    if (is(activity->callee, "table.remove"))
        return SHIFTING_ARRAY;
    if (luajit_is_costly(activity->callee))
        return COSTLY_BUILTIN;
    if (builds_strings(self, stack, activity))
        return STRING_BUILDING;
    bool is_storing = stack->opcode && strncmp(stack->opcode, "TSET", 4) == 0;
    return stack->state == CPU_RUNTIME && is_storing ? TABLE_GROWTH : NO_CAUSE;
}

/* ---- Code that is not compiled -------------------------------------------------------------- */

static enum luajit_cause cause_of_obstacle(const struct obstacle *obstacle)
{
    static const enum luajit_cause causes[] = {[BLOCKED_LOOP] = LOOP_IS_BLOCKED,
                                               [BLOCKED_FUNCTION] = FUNCTION_IS_BLOCKED,
                                               [BLOCKED_BRANCH] = BRANCH_IS_BLOCKED};
    return luajit_is_second_hand(obstacle->reason) ? BLOCKED_BY_OTHERS : causes[obstacle->what];
}

static enum luajit_cause cause_of_mode(const struct classifier *self, uint64_t global)
{
    const struct states *states = &self->vm->states;
    uint64_t flags = global + states->layout.compiler + offsetof(struct compiler, flags);
    if (!(target_u32(states->target, flags) & JIT_IS_ON))
        return JIT_IS_OFF;
    uint8_t hooks = target_u8(states->target, global + offsetof(struct global_state, hooks));
    return hooks & HOOK_EVENTS ? HOOK_IS_SET : NO_CAUSE;
}

/* What a trace could have done without, such as making a table, costs here too. */
static enum luajit_cause cause_of_interpreting(struct classifier *self, const struct sample *sample,
                                               const struct stack *stack,
                                               const struct activity *activity)
{
    enum luajit_cause cause = cause_of_mode(self, activity->global);
    if (cause)
        return stack->state == CPU_GC ? NO_CAUSE : cause;
    if (luajit_is_refilling(self->caches, sample->time))
        return stack->state == CPU_INTERPRETED ? REFILLING : NO_CAUSE;
    if (!activity->site_count)
        return NO_CAUSE;
    const struct site *site = activity->sites[0];
    if (luajit_is_excluded(&self->vm->functions, site->in)) {
        if (stack->state != CPU_INTERPRETED)
            return NO_CAUSE;
        luajit_count_excluded(luajit_site_in(&self->vm->functions, site->in, 0), sample->weight);
        return FUNCTION_IS_OFF;
    }
    /* The interpreter also enters and leaves a compiled function, if it runs the caller. */
    bool is_in_body = site->index && !luajit_is_return(site->bytecode);
    if (!luajit_find_obstacle(&self->obstacles, activity, &self->obstacle))
        return stack->state == CPU_INTERPRETED && is_in_body ? ONLY_INTERPRETED : NO_CAUSE;
    cause = cause_of_obstacle(&self->obstacle);
    if (cause == BLOCKED_BY_OTHERS && stack->state == CPU_GC)
        return NO_CAUSE;
    luajit_count_obstacle(&self->obstacle, luajit_causes[cause].id, sample->weight);
    return cause;
}

enum luajit_cause luajit_classify(struct classifier *self, const struct sample *sample,
                                  const struct stack *stack, const struct activity *activity)
{
    self->obstacle = (struct obstacle){0};
    if (!activity->global)
        return NO_CAUSE;
    bool is_refilling = luajit_is_refilling(self->caches, sample->time);
    if (stack->state == CPU_COMPILER)
        return is_refilling ? REFILLING : BUSY_COMPILER;
    if (is(stack->symbol, TRACE_EXIT_SYMBOL))
        return is_refilling ? REFILLING : SLOW_EXITS;
    enum luajit_cause cause = cause_in_helper(self, stack, activity);
    if (cause)
        return cause;
    if (is_stitched_call(self, sample, stack, activity))
        return STITCHED_CALL;
    if (activity->is_in_trace && stack->state == CPU_COMPILED)
        return runs_through_side_trace(self, stack, activity) ? SIDE_TRACE_LOOP : NO_CAUSE;
    if (!activity->is_in_trace && !activity->is_in_c_function && stack->state != CPU_COMPILED)
        cause = cause_of_interpreting(self, sample, stack, activity);
    return !cause && stack->state == CPU_GC ? COLLECTING : cause;
}

void luajit_classifier_open(struct classifier *self, struct luajit *vm, const struct caches *caches)
{
    static const struct cache_type splits = NOTES_ON_SITES(struct split);
    struct store *store = target_store(vm->states.target);
    *self = (struct classifier){.vm = vm,
                                .caches = caches,
                                .calls = cache_open(store, &splits, &vm->functions),
                                .joins = cache_open(store, &splits, &vm->functions),
                                .loops = cache_open(store, &splits, &vm->functions)};
    luajit_obstacles_open(&self->obstacles, vm, caches);
}

void luajit_classifier_free(struct classifier *self)
{
    luajit_obstacles_free(&self->obstacles);
}
