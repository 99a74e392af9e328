#include "obstacles.h"

#include "agent/probe/kit/clock.h"
#include "objects/bytecode.h"

/* ---- What the bytecode tells --------------------------------------------------------------- */

/* A loop, or a whole function. `mark` is the instruction that LuaJIT patches. */
struct loop {
    unsigned mark, first, last;
};

static bool is_blacklisted(const struct luajit *vm, instruction bytecode)
{
    unsigned opcode = opcode_of(bytecode);
    return opcode == OP_IFORL || opcode == OP_IITERL || opcode == OP_ILOOP ||
           opcode == vm->states.layout.first_header + IFUNCF;
}

static bool is_failing(const struct obstacles *self, const struct lua_function *function,
                       unsigned index)
{
    instruction bytecode = luajit_instruction_in(&self->vm->functions, function, index);
    unsigned opcode = opcode_of(bytecode);
    if (opcode == OP_FORL || opcode == OP_ITERL || opcode == OP_LOOP ||
        opcode == self->vm->states.layout.first_header + FUNCF)
        return luajit_is_hopeless(address_map_find(&self->reasons, address_in(function, index)));
    return is_blacklisted(self->vm, bytecode);
}

static unsigned target_of(const struct luajit *vm, const struct lua_function *function,
                          unsigned index)
{
    return luajit_jump_target(luajit_instruction_in(&vm->functions, function, index), index);
}

/* A for loop is marked at its end. Any other is marked after its condition, and ends in a jump
 * back to that. */
static struct loop loop_marked_at(const struct luajit *vm, const struct lua_function *function,
                                  unsigned mark)
{
    if (!mark)
        return (struct loop){0, 0, function->prototype.bytecode_count - 1};
    unsigned other = target_of(vm, function, mark);
    if (other <= mark)
        return (struct loop){mark, other, mark};
    unsigned first = target_of(vm, function, other - 1);
    return (struct loop){mark, first < mark ? first : mark, other - 1};
}

/* The loops of a function that fail to compile. */
struct surroundings {
    struct loop loops[16];
    size_t count;
    uint64_t next_search;
};

static const struct surroundings *surroundings_of(const struct obstacles *self,
                                                  const struct lua_function *function)
{
    enum { LONGEST = 1 << 14, PERIOD = 300000000 };
    struct surroundings *found = cache_get(self->surroundings, address_in(function, 0));
    if (!found || self->now < found->next_search)
        return found;
    found->next_search = self->now + PERIOD;
    found->count = 0;
    if (luajit_is_excluded(&self->vm->functions, function)) /* That marks its loops alike. */
        return found;
    size_t length = smaller(function->prototype.bytecode_count, LONGEST);
    for (unsigned i = 0; i < length && found->count < COUNT_OF(found->loops); i++)
        if (is_failing(self, function, i))
            found->loops[found->count++] = loop_marked_at(self->vm, function, i);
    return found;
}

/* Gives the innermost loop around a site that fails to compile, or else its function if that does,
 * or NULL. */
static const struct loop *failing_around(const struct obstacles *self, const struct site *site)
{
    const struct surroundings *all = surroundings_of(self, site->in);
    const struct loop *found = NULL;
    for (size_t i = 0; all && i < all->count; i++)
        if (all->loops[i].first <= site->index && site->index <= all->loops[i].last &&
            (!found || all->loops[i].first >= found->first))
            found = &all->loops[i];
    return found;
}

/* Returns NULL for an instruction that can be compiled. VARG can be, except in a loop. */
static const struct reason *lacking_support(instruction bytecode, bool is_in_loop)
{
    if (opcode_of(bytecode) == OP_FNEW)
        return luajit_reason_named("NYI: bytecode FNEW");
    return opcode_of(bytecode) == OP_VARG && is_in_loop ? luajit_reason_named("NYI: bytecode VARG")
                                                        : NULL;
}

/* ---- What the samples tell ----------------------------------------------------------------- */

/* What is known of a place at which traces fail to start. */
struct start {
    const struct site *culprit;
    const struct reason *reason; /* the culprit's */
    unsigned votes;
    bool was_searched;
};

/* Of the sites that samples put forward, the most frequent wins. */
static void vote(struct start *start, const struct site *site, const struct reason *reason)
{
    enum { MOST_VOTES = 32 };
    if (start->culprit == site || !start->votes) {
        *start =
            (struct start){site, reason, (unsigned)smaller(start->votes + 1, MOST_VOTES), true};
    } else {
        start->votes--;
    }
}

/* LuaJIT remembers that an instruction was not supported, but not which. */
static void search_loop(const struct obstacles *self, const struct lua_function *function,
                        const struct loop *loop, struct start *start)
{
    start->was_searched = true;
    size_t last = smaller(loop->last, loop->first + (1 << 14));
    for (unsigned i = loop->first; i <= last && !start->culprit; i++)
        if ((start->reason = lacking_support(
                 luajit_instruction_in(&self->vm->functions, function, i), loop->mark)))
            start->culprit = luajit_site_in(&self->vm->functions, function, i);
}

/* A closure that samples see being made is surely on the hot path. Where the reason is a builtin or
 * the FFI, the call of one is at fault. */
static void find_culprit(struct obstacles *self, const struct activity *activity,
                         const struct loop *loop, struct obstacle *found)
{
    const struct site *sampled = activity->sites[0];
    struct start *start =
        cache_get(self->starts, address_in(found->start->in, found->start->index));
    if (!start)
        return;
    const struct reason *lack = lacking_support(sampled->bytecode, false);
    if (luajit_is_about_call(found->reason) ? activity->callee != NULL : lack != NULL)
        vote(start, sampled, lack ? lack : found->reason);
    if (loop && !start->was_searched && found->reason == luajit_reason_numbered(NYI_BYTECODE))
        search_loop(self, found->start->in, loop, start);
    if (start->culprit) {
        found->culprit = start->culprit;
        found->reason = start->reason;
    }
}

static bool find_failing(struct obstacles *self, const struct site *site, const struct loop **loop,
                         struct obstacle *found)
{
    const struct loop *around = failing_around(self, site);
    const struct site *start =
        around ? luajit_site_in(&self->vm->functions, site->in, around->mark) : NULL;
    if (!start)
        return false;
    const struct penalty *penalty =
        address_map_find(&self->reasons, address_in(site->in, around->mark));
    *loop = around;
    *found = (struct obstacle){around->mark ? BLOCKED_LOOP : BLOCKED_FUNCTION, start, NULL,
                               penalty ? luajit_reason_numbered(penalty->reason)
                                       : luajit_reason_named("")};
    return true;
}

/* A function that cannot be compiled keeps the loop that calls it from being compiled for the same
 * reason, and that is one trouble. */
bool luajit_find_obstacle(struct obstacles *self, const struct activity *activity,
                          struct obstacle *found)
{
    const struct loop *loop = NULL, *outer_loop;
    *found = (struct obstacle){0};
    for (size_t i = 0;
         i < activity->site_count && !(found->start && found->what != BLOCKED_FUNCTION); i++) {
        const struct site *site = activity->sites[i];
        struct obstacle outer;
        if (find_failing(self, site, &outer_loop, &outer)) {
            if (found->start && (outer.what != BLOCKED_LOOP || outer.reason != found->reason))
                continue;
            *found = outer;
            loop = outer_loop;
        } else if (!found->start && (outer.start = luajit_fallback_before(
                                         self->caches, activity->global, site, &outer.reason))) {
            *found = (struct obstacle){BLOCKED_BRANCH, outer.start, NULL, outer.reason};
        } else if (i > 0) {
            break;
        }
    }
    if (found->start)
        find_culprit(self, activity, loop, found);
    return found->start;
}

/* ---- What the compiler remembers ------------------------------------------------------------ */

static void each_penalty(const struct obstacles *self, void *data,
                         void (*visit)(void *data, const struct penalty *penalty))
{
    const struct states *states = &self->vm->states;
    struct compiler compiler;
    for (size_t i = 0; i < states->count; i++) {
        luajit_read_compiler(states, states->globals[i], &compiler);
        for (size_t j = 0; j < PENALTIES; j++)
            if (compiler.penalties[j].start)
                visit(data, &compiler.penalties[j]);
    }
}

static void remember(void *data, const struct penalty *penalty)
{
    enum { MOST_REASONS = 1 << 14, AFTER_THREE_ABORTS = 256 };
    struct obstacles *self = data;
    if (self->reasons.count == MOST_REASONS)
        address_map_clear(&self->reasons);
    if (penalty->delay >= AFTER_THREE_ABORTS)
        *(struct penalty *)address_map_add(&self->reasons, penalty->start) = *penalty;
    else
        address_map_remove(&self->reasons, penalty->start);
}

void luajit_obstacles_poll(struct obstacles *self)
{
    self->now = probe_now();
    each_penalty(self, self, remember);
}

static void list_if_blacklisted(void *data, const struct penalty *penalty)
{
    /* A place is blacklisted when its delay would double past 60,000. */
    enum { LONGEST_DELAY = 29900 };
    const struct luajit *vm = data;
    if (penalty->delay < LONGEST_DELAY ||
        !is_blacklisted(vm, target_u32(vm->states.target, penalty->start)))
        return;
    const struct site *mark = luajit_site_at(&vm->functions, penalty->start, UINT64_MAX);
    struct place_names start;
    if (!mark)
        return;
    luajit_name_site(mark, &start);
    jittop_set(luajit_blacklisted(mark->index ? BLOCKED_LOOP : BLOCKED_FUNCTION, &start,
                                  luajit_reason_numbered(penalty->reason)->text, NULL),
               1);
}

void luajit_list_blacklisted(const struct obstacles *self)
{
    each_penalty(self, self->vm, list_if_blacklisted);
}

void luajit_obstacles_open(struct obstacles *self, struct luajit *vm, const struct caches *caches)
{
    static const struct cache_type starts = NOTES_ON_SITES(struct start),
                                   surroundings = NOTES_ON_SITES(struct surroundings);
    struct store *store = target_store(vm->states.target);
    *self = (struct obstacles){.vm = vm,
                               .caches = caches,
                               .starts = cache_open(store, &starts, &vm->functions),
                               .surroundings = cache_open(store, &surroundings, &vm->functions),
                               .reasons = ADDRESS_MAP(struct penalty)};
}

void luajit_obstacles_free(struct obstacles *self)
{
    address_map_clear(&self->reasons);
}
