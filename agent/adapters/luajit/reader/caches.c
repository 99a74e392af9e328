#include "caches.h"

#include <stdlib.h>

#include "agent/adapters/common/declare.h"
#include "compiled.h"

/* A trace as it was last read. */
struct slot {
    uint64_t address;
    struct position fallback; /* where it starts, if it only hands over to the interpreter */
    uint32_t bytes;
    uint16_t root;
    enum trace_kind kind;
};

/* How much of a limit is in use, as a fraction, and the most that this grew between two polls. */
struct fill {
    double now, step;
};

struct cache {
    ARRAY(struct slot) slots; /* by trace number */
    struct fill traces, code;
    uint64_t first_stub, area_bytes;
    uint32_t next_penalty;
    int32_t maxside;
    bool is_known, was_flushed;
};

static const jittop_table limits = {
    .name = LIMITS,
    .labels = {"name"},
    .values = {{"used", JITTOP_COUNT, JITTOP_GAUGE}, {"limit", JITTOP_COUNT, JITTOP_GAUGE}},
    .flags = JITTOP_NO_TOTAL};

static const struct help limit_help[] = {
    {NULL, "How full the trace cache is. All code is flushed when either limit is reached."},
    {"maxtrace", "The number of traces."},
    {"maxmcode", "The kilobytes that are mapped for machine code."},
};

void luajit_caches_open(struct caches *self, struct functions *functions)
{
    *self = (struct caches){functions, ADDRESS_MAP(struct cache)};
    jittop_add_table(&limits);
    DECLARE_HELP(LIMITS, limit_help);
}

void luajit_caches_free(struct caches *self)
{
    size_t cursor = 0;
    for (struct cache *cache; (cache = address_map_next(&self->by_state, &cursor, NULL));)
        free(cache->slots.items);
    address_map_clear(&self->by_state);
}

static bool read_compiler(const struct states *states, uint64_t global, struct compiler *compiler)
{
    return target_read(states->target, global + states->layout.compiler, compiler,
                       sizeof *compiler);
}

/* ---- Flushes ------------------------------------------------------------------------------ */

static void update_fill(struct fill *fill, double used, int32_t limit, bool was_flushed)
{
    double now = limit > 0 ? used / limit : 0, step = was_flushed ? now : now - fill->now;
    *fill = (struct fill){now, step > fill->step * 0.9 ? step : fill->step * 0.9};
}

/* The moment of a flush is never seen. A limit caused it if the cache was about to reach that. */
static enum flush_cause cause_of_flush(const struct cache *cache)
{
    enum { POLLS_AHEAD = 3 };
    double traces = cache->traces.now + POLLS_AHEAD * cache->traces.step;
    double code = cache->code.now + POLLS_AHEAD * cache->code.step;
    if (traces < 0.9 && code < 0.9)
        return ON_REQUEST;
    return cache->traces.now + cache->traces.step > cache->code.now + cache->code.step
               ? AT_MAXTRACE
               : AT_MAXMCODE;
}

/* An abort takes the next slot for a penalty, and a flush empties all of them. */
static bool flushed_after_abort(const struct cache *cache, const struct compiler *compiler)
{
    unsigned newest = (compiler->next_penalty - 1) % PENALTIES;
    return compiler->next_penalty != cache->next_penalty && !compiler->penalties[newest].start;
}

static void poll_cache(struct cache *cache, const struct compiler *compiler)
{
    /* The first stub lies in the first area, which a flush gives back. */
    bool was_flushed = compiler->all_area_bytes < cache->area_bytes ||
                       (cache->first_stub && compiler->exit_stubs[0] != cache->first_stub);
    if (was_flushed)
        luajit_count_flush(cause_of_flush(cache));
    else if (cache->is_known && !cache->area_bytes && !compiler->all_area_bytes &&
             flushed_after_abort(cache, compiler))
        luajit_count_flush(WITHOUT_ADDRESSES);

    uint64_t unused = compiler->area ? compiler->area_top - compiler->area_bottom : 0;
    update_fill(&cache->code, (double)(compiler->all_area_bytes - unused) / 1024,
                luajit_parameter(compiler, MAXMCODE), was_flushed || !cache->is_known);
    update_fill(&cache->traces, compiler->first_free_trace, luajit_parameter(compiler, MAXTRACE),
                was_flushed || !cache->is_known);
    if (!cache->is_known)
        cache->code.step = cache->traces.step = 0;
    cache->first_stub = compiler->exit_stubs[0];
    cache->area_bytes = compiler->all_area_bytes;
    cache->next_penalty = compiler->next_penalty;
    cache->maxside = luajit_parameter(compiler, MAXSIDE);
    cache->was_flushed |= was_flushed;
    cache->is_known = true;
}

void luajit_caches_poll(struct caches *self)
{
    const struct states *states = self->functions->states;
    struct compiler compiler;
    for (size_t i = 0; i < states->count; i++)
        if (read_compiler(states, states->globals[i], &compiler))
            poll_cache(address_map_add(&self->by_state, states->globals[i]), &compiler);
}

/* ---- Traces ------------------------------------------------------------------------------- */

static void empty_slot(struct slot *slot)
{
    if (slot->address)
        jittop_code_free(luajit_trace_kinds[slot->kind], slot->bytes);
    *slot = (struct slot){0};
}

/* The slot of the trace that is being recorded leads to no collected object. */
static void fill_slot(struct caches *self, struct cache *cache, size_t number, uint64_t address)
{
    struct trace trace;
    struct place_names start;
    if (!target_read(self->functions->states->target, address, &trace, sizeof trace) ||
        trace.tag != TRACE_TAG || trace.number != number)
        return;
    struct slot *slot = &cache->slots.items[number];
    *slot = (struct slot){.address = address,
                          .bytes = trace.bytes,
                          .root = trace.root,
                          .kind = luajit_kind_of(&trace)};
    jittop_code_add(luajit_trace_kinds[slot->kind], slot->bytes);
    if (trace.link_type != LINKS_TO_INTERPRETER)
        return;
    slot->fallback = luajit_position_of(self->functions, trace.start);
    if (luajit_name_position(self->functions, slot->fallback, &start))
        luajit_count_fallback(&start);
}

static void read_traces(struct caches *self, struct cache *cache, const struct compiler *compiler)
{
    size_t count = (uint16_t)compiler->trace_slots;
    uint64_t *addresses = allocate(count + 1, sizeof *addresses);
    if (target_read(self->functions->states->target, compiler->traces, addresses,
                    count * sizeof *addresses)) {
        while (cache->slots.count < count)
            APPEND(cache->slots) = (struct slot){0};
        for (size_t i = 1; i < count; i++) {
            if (!cache->was_flushed && cache->slots.items[i].address == addresses[i])
                continue;
            empty_slot(&cache->slots.items[i]);
            if (addresses[i])
                fill_slot(self, cache, i, addresses[i]);
        }
        cache->was_flushed = false;
    }
    free(addresses);
}

static bool keep_if_open(void *data, uint64_t global, void *value)
{
    const struct states *states = data;
    struct cache *cache = value;
    for (size_t i = 0; i < states->count; i++)
        if (states->globals[i] == global)
            return true;
    for (size_t i = 0; i < cache->slots.count; i++)
        empty_slot(&cache->slots.items[i]);
    free(cache->slots.items);
    return false;
}

struct position luajit_fallback_in(const struct caches *self, uint64_t global, uint64_t function,
                                   const struct reason **reason)
{
    const struct cache *cache = address_map_find(&self->by_state, global);
    struct position found = {0};
    for (size_t i = 0; cache && i < cache->slots.count && !found.function; i++) {
        const struct slot *slot = &cache->slots.items[i];
        struct trace root;
        if (slot->fallback.function != function || slot->root >= cache->slots.count)
            continue;
        found = slot->fallback;
        target_read(self->functions->states->target, cache->slots.items[slot->root].address, &root,
                    sizeof root);
        *reason = luajit_reason_named(root.children > cache->maxside ? TOO_MANY_BRANCHES : "");
    }
    return found;
}

/* ---- Limits and modes, which add up over the states ---------------------------------------- */

struct totals {
    int64_t traces, maxtrace, kilobytes, maxmcode, heap_bytes;
    int64_t without_jit, with_hook, without_optimisations;
};

static void add_up(struct totals *totals, const struct cache *cache,
                   const struct compiler *compiler, const struct global_state *global)
{
    for (size_t i = 0; i < cache->slots.count; i++)
        totals->traces += cache->slots.items[i].address != 0;
    totals->maxtrace += luajit_parameter(compiler, MAXTRACE);
    totals->kilobytes += (uint32_t)(compiler->all_area_bytes / 1024);
    totals->maxmcode += luajit_parameter(compiler, MAXMCODE);
    totals->heap_bytes += (int64_t)(global->heap_bytes << 16 >> 16);
    totals->with_hook += (global->hooks & HOOK_EVENTS) != 0;
    if (!(compiler->flags & JIT_IS_ON))
        totals->without_jit++;
    else if (~compiler->flags & DEFAULT_OPTIMISATIONS)
        totals->without_optimisations++;
}

static void set_row(const char *table, const char *value, const char *name, int64_t number)
{
    jittop_set(jittop_cell(table, value, &name, 1), number);
}

void luajit_caches_refresh(struct caches *self)
{
    const struct states *states = self->functions->states;
    struct totals totals = {0};
    address_map_filter(&self->by_state, keep_if_open, (void *)states);
    for (size_t i = 0; i < states->count; i++) {
        struct compiler compiler;
        struct global_state global;
        if (!read_compiler(states, states->globals[i], &compiler) ||
            !target_read(states->target, states->globals[i], &global, sizeof global))
            return;
        struct cache *cache = address_map_add(&self->by_state, states->globals[i]);
        read_traces(self, cache, &compiler);
        add_up(&totals, cache, &compiler, &global);
    }
    set_row(LIMITS, "used", "maxtrace", totals.traces);
    set_row(LIMITS, "limit", "maxtrace", totals.maxtrace);
    set_row(LIMITS, "used", "maxmcode", totals.kilobytes);
    set_row(LIMITS, "limit", "maxmcode", totals.maxmcode);
    set_row(MODES, "count", JIT_OFF, totals.without_jit);
    set_row(MODES, "count", DEBUG_HOOK, totals.with_hook);
    set_row(MODES, "count", OPTIMISATIONS_OFF, totals.without_optimisations);
    jittop_set(jittop_gauge(HEAP_BYTES), totals.heap_bytes);
}
