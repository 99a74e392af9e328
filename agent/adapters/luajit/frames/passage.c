#include "passage.h"

#include "../objects/bytecode.h"

enum { NO_GOAL = INT32_MAX };

/* A way through the bytecode of one frame. */
struct way {
    const struct traced *traced;
    enum opcode kind;
    const char *key;

    struct passage passage;
    unsigned index;
    unsigned steps, lowest, highest; /* of the instructions that count */
    bool is_spread;                  /* They are on several lines, or the way was lost. */
};

static const struct site *site_on(const struct way *way, unsigned index)
{
    return luajit_site_in(&way->traced->vm->functions, way->passage.at.site->in, index);
}

static instruction instruction_on(const struct way *way, unsigned index)
{
    const struct lua_function *function = way->passage.at.site->in;
    return index < function->prototype.bytecode_count
               ? luajit_original_at(&way->traced->vm->states, way->traced->global,
                                    address_in(function, index))
               : OP_RETM;
}

static bool ends_loop(unsigned opcode)
{
    return opcode == OP_FORL || opcode == OP_IFORL || opcode == OP_ITERL || opcode == OP_IITERL;
}

/* If a comparison or a for loop can branch from the way's index to `exit`, gives its other branch.
 * Otherwise it gives 0. */
static unsigned other_branch(const struct way *way, unsigned exit)
{
    unsigned opcode = opcode_of(instruction_on(way, way->index));
    unsigned jump = way->index + (opcode <= OP_ISNEP);
    if (opcode > OP_ISNEP && opcode != OP_FORI && opcode != OP_JFORI && !ends_loop(opcode))
        return 0;
    unsigned target = luajit_jump_target(instruction_on(way, jump), jump);
    return exit == jump + 1 ? target : exit == target ? jump + 1 : 0;
}

/* Moves, constants, jumps and returns become no machine code, and a loop's counter hardly any. */
static bool counts(const struct way *way, instruction bytecode)
{
    char key[32];
    unsigned opcode = opcode_of(bytecode);
    if (way->key)
        return luajit_key_in(&way->traced->vm->functions, way->passage.at.site->in, bytecode, key,
                             sizeof key) &&
               strcmp(key, way->key) == 0;
    if (way->kind)
        return way->kind == (opcode == OP_TSETS || opcode == OP_TSETB ? OP_TSETV
                             : opcode == OP_TDUP                      ? OP_TNEW
                                                                      : opcode);
    return opcode < OP_RETM && opcode != OP_MOV && opcode != OP_UCLO &&
           (opcode < OP_KSTR || opcode > OP_KNIL);
}

static void count(struct way *way)
{
    const struct lua_function *function = way->passage.at.site->in;
    if (!way->steps++) {
        way->passage.first = site_on(way, way->index);
        way->lowest = way->highest = way->index;
    }
    way->lowest = (unsigned)smaller(way->lowest, way->index);
    way->highest = (unsigned)larger(way->highest, way->index);
    way->is_spread |= !way->passage.first ||
                      way->passage.first->line !=
                          luajit_line_in(&way->traced->vm->functions, function, way->index);
}

/* Goes on up to the goal, or to the test that can branch there, or with no goal to the return. A
 * test that has left no snapshot is taken to fall through, which leads past more lines. */
static void go(struct way *way, unsigned goal)
{
    enum { MOST_STEPS = 200 };
    bool follows_test = false;
    for (int i = 0; i < MOST_STEPS; i++) {
        instruction bytecode = instruction_on(way, way->index);
        unsigned opcode = opcode_of(bytecode);
        if (way->index == goal || other_branch(way, goal))
            return;
        if (counts(way, bytecode))
            count(way);
        if (opcode == OP_CALLMT || opcode == OP_CALLT || luajit_is_return(bytecode))
            break;
        unsigned target = luajit_jump_target(bytecode, way->index);
        bool jumps = opcode == OP_JMP || opcode == OP_UCLO || opcode == OP_ISNEXT
                         ? !follows_test || target == goal
                         : ends_loop(opcode);
        way->index = jumps ? target : way->index + 1;
        follows_test = opcode <= OP_ISF;
    }
    way->is_spread |= goal != NO_GOAL;
}

/* A loop ends in a jump back. That of a for loop is on the loop's first line itself. */
static const struct site *statement_around(const struct way *way)
{
    enum { LONGEST_LOOP = 1024 };
    size_t end =
        smaller(way->highest + LONGEST_LOOP, way->passage.at.site->in->prototype.bytecode_count);
    for (unsigned index = way->highest; index < end; index++) {
        instruction bytecode = instruction_on(way, index);
        unsigned opcode = opcode_of(bytecode), target = luajit_jump_target(bytecode, index);
        if ((ends_loop(opcode) || opcode == OP_JMP || opcode == OP_UCLO) && target <= way->lowest)
            return site_on(way, ends_loop(opcode) ? index : target);
    }
    return site_on(way, 0);
}

static struct passage passage_of(const struct way *way)
{
    struct passage passage = way->passage;
    if (passage.first)
        passage.at.site = way->is_spread ? statement_around(way) : passage.first;
    passage.at.is_near = way->is_spread;
    return passage;
}

/* ---- From one snapshot to the next ---------------------------------------------------------- */

/* Gives the call by which the frame of `outer` has reached that of `inner`, or NULL. */
static const struct site *call_between(const struct traced *traced, struct checkpoint outer,
                                       struct checkpoint inner)
{
    enum { DEEPEST = 16 };
    struct cursor at = {.vm = traced->vm, .time = traced->time};
    uint64_t base = PAGE + (uint64_t)outer.depth * SLOT;
    luajit_enter_trace(&at, traced->trace, inner, PAGE);
    for (int i = 0; i < DEEPEST && at.base > base; i++)
        if (!luajit_step_out(&at))
            return NULL;
    return at.base == base && at.site && at.site->in == outer.site->in ? at.site : NULL;
}

/* A stretch begins in the frame of its own snapshot. It may end in another, that of the next. */
struct ways {
    struct way leaving, arriving;
};

/* The snapshot of a test leads to the branch that the trace does not take, so that stretch begins
 * where the one before it ends. The search for that goes back by at most `reach` stretches. */
static struct ways follow(struct way blank, unsigned stretch, unsigned reach)
{
    const struct traced *traced = blank.traced;
    const struct functions *functions = &traced->vm->functions;
    struct checkpoint from = luajit_checkpoint(functions, traced->trace, stretch, traced->time),
                      to = luajit_checkpoint(functions, traced->trace, stretch + 1, traced->time);
    struct ways ways = {blank, blank};
    struct way *way = &ways.leaving;
    way->passage.at = from;
    way->index = from.site ? from.site->index : 0;
    if (from.site && stretch &&
        luajit_begins_with_test(functions->states, traced->trace, stretch)) {
        struct ways before = reach ? follow((struct way){.traced = traced}, stretch - 1, reach - 1)
                                   : (struct ways){0};
        way->index = before.arriving.passage.at.site ? before.arriving.index : before.leaving.index;
        unsigned taken = other_branch(way, from.site->index);
        if (!taken)
            way->index = from.site->index;
        if (!way->kind && !way->key)
            count(way);
        way->is_spread |= !taken;
        way->index = taken ? taken : way->index;
    }
    if (to.number >= traced->trace->snapshot_count)
        return ways;
    if (from.site && to.site && from.depth == to.depth && from.site->in == to.site->in) {
        go(way, to.site->index);
        return ways;
    }
    bool enters = to.depth >= from.depth;
    const struct site *call = !(enters ? from : to).site
                                  ? NULL
                                  : call_between(traced, enters ? from : to, enters ? to : from);
    if (from.site)
        go(way, enters && call ? call->index + 1 : NO_GOAL);
    if (to.site) {
        ways.arriving.passage.at = to;
        ways.arriving.index = enters ? 1 : call ? call->index + 1 : to.site->index;
        go(&ways.arriving, to.site->index);
    }
    return ways;
}

enum { REACH = 12 };

/* Nothing marks where a stretch enters or leaves an inlined function. Its machine code is shared
 * out by the number of instructions that each side has. */
struct passage luajit_passage_at(const struct traced *traced, uint64_t code)
{
    const struct trace *trace = traced->trace;
    struct ways ways = follow((struct way){.traced = traced},
                              luajit_stretch_at(&traced->vm->states, trace, code), REACH);
    uint64_t start = ways.leaving.passage.at.snapshot.code_offset,
             size = (uint16_t)(ways.arriving.passage.at.snapshot.code_offset - start);
    bool has_arrived =
        ways.arriving.passage.at.site &&
        (code - trace->machine_code - start) * (ways.leaving.steps + ways.arriving.steps) >=
            size * ways.leaving.steps;
    struct passage passage = passage_of(has_arrived ? &ways.arriving : &ways.leaving);
    passage.at.is_near |= ways.leaving.steps && ways.arriving.steps;
    return passage;
}

struct passage luajit_passage_with(const struct traced *traced, unsigned stretch, enum opcode kind,
                                   const char *key)
{
    struct ways ways =
        follow((struct way){.traced = traced, .kind = kind, .key = key}, stretch, REACH);
    return passage_of(ways.leaving.steps ? &ways.leaving : &ways.arriving);
}
