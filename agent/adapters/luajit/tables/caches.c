#include "caches.h"

#include <stdlib.h>

#include "agent/adapters/common/clock.h"
#include "agent/adapters/common/declare.h"
#include "agent/probe/kit/clock.h"

/* A trace as it was last read. */
struct slot {
    uint64_t address;
    uint64_t fallback;     /* where it starts, if it only hands over to the interpreter */
    VECTOR(uint8_t) exits; /* the counts that the rows have of it */
    uint32_t bytes;
    uint16_t root;
    enum trace_kind kind;
};

/* The largest fraction of a limit that was lately seen in use, and when. */
struct fill {
    double peak;
    uint64_t time;
};

struct cache {
    VECTOR(struct slot) slots;  /* by trace number */
    VECTOR(uint16_t) fallbacks; /* the numbers of those slots that have one */
    size_t next_exits;          /* the slot whose exits are read again next */
    size_t unread_exits;
    uint64_t mark;
    struct fill traces, code;
    struct code_extent extent;
    uint64_t seen_at, had_area_at;
    uint32_t next_penalty;
    int32_t maxside;
    bool was_flushed; /* since its traces were last read */
    bool was_sampled; /* since the last poll */
};

static const jittop_table limits = {
    .name = LIMITS,
    .labels = {"name"},
    .values = {{"used", JITTOP_COUNT, JITTOP_GAUGE}, {"limit", JITTOP_COUNT, JITTOP_GAUGE}},
    .flags = JITTOP_NO_TOTAL};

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

static const struct help limit_help[] = {
    {NULL, "How full the trace cache is. All code is flushed when either limit is reached."},
    {"maxtrace", "The number of traces."},
    {"maxmcode", "The kilobytes that are mapped for machine code."},
};

static const struct help live_traces[TRACE_KINDS] = {
    [ROOT_TRACE] = {"live root traces", "The root traces that exist now."},
    [SIDE_TRACE] = {"live side traces", "The side traces that exist now."},
    [STITCHED_TRACE] = {"live stitched traces", "The stitched traces that exist now."},
};

void luajit_caches_open(struct caches *self, const struct functions *functions)
{
    *self = (struct caches){.functions = functions, .by_state = ADDRESS_MAP(struct cache)};
    jittop_lower_bound("exits");
    jittop_note("exits", "From outside, an exit is counted until it gets a side trace, and only in "
                         "the traces that are seen. \"jittop run -- luajit ...\" counts them all.");
    jittop_add_table(&limits);
    jittop_add_table(&modes);
    DECLARE_HELP(LIMITS, limit_help);
    DECLARE_HELP(MODES, mode_help);
    DECLARE_HELP("counters", live_traces);
}

static void free_cache(struct cache *cache)
{
    for (size_t i = 0; i < cache->slots.count; i++)
        free(cache->slots.items[i].exits.items);
    free(cache->slots.items);
    free(cache->fallbacks.items);
}

void luajit_caches_free(struct caches *self)
{
    size_t cursor = 0;
    for (struct cache *cache; (cache = address_map_next(&self->by_state, &cursor, NULL));)
        free_cache(cache);
    address_map_clear(&self->by_state);
}

/* ---- Flushes ------------------------------------------------------------------------------ */

/* A cache that is flushed often is seldom seen full, so a peak counts for a second. */
static void update_fill(struct fill *fill, double used, int32_t limit, uint64_t now)
{
    double fraction = limit > 0 ? used / limit : 0;
    if (fraction >= fill->peak || now - fill->time > NANOSECONDS_PER_SECOND)
        *fill = (struct fill){fraction, now};
}

/* The moment of a flush is never seen. A limit caused it if the cache had all but reached that. */
static enum flush_cause cause_of_flush(const struct cache *cache)
{
    if (cache->traces.peak < 0.85 && cache->code.peak < 0.85)
        return CAUSE_UNKNOWN;
    return cache->traces.peak > cache->code.peak ? AT_MAXTRACE : AT_MAXMCODE;
}

/* An abort takes the next slot for a penalty, and a flush empties all of them. */
static bool flushed_after_abort(const struct cache *cache, const struct compiler *compiler)
{
    unsigned newest = (compiler->next_penalty - 1) % PENALTIES;
    return compiler->next_penalty != cache->next_penalty && !compiler->penalties[newest].start;
}

/* The fields of a new area are set one by one, with a page fault in between. */
static bool is_settled(const struct compiler *compiler)
{
    if (!compiler->area)
        return !compiler->all_area_bytes;
    return compiler->area_top - compiler->area <= compiler->area_bytes &&
           compiler->area_bottom - compiler->area <= compiler->area_top - compiler->area &&
           compiler->area_bytes <= compiler->all_area_bytes;
}

/* Takes the compiler as it was at the time `now`, and counts at most one flush. */
static void observe(struct caches *self, struct cache *cache, const struct compiler *compiler,
                    uint64_t now)
{
    enum { TIME_TO_BE_SURE = NANOSECONDS_PER_SECOND / 5 };
    if (now < cache->seen_at || !is_settled(compiler))
        return;
    bool was_flushed = luajit_was_flushed(cache->extent, luajit_extent_of(compiler));
    bool lacks_area = cache->seen_at && !compiler->area && flushed_after_abort(cache, compiler);
    if (compiler->area || !cache->seen_at)
        cache->had_area_at = now;
    if (was_flushed)
        luajit_count_flush(cause_of_flush(cache));
    else if (lacks_area && now > cache->had_area_at + TIME_TO_BE_SURE)
        luajit_count_flush(WITHOUT_ADDRESSES);
    if (was_flushed || lacks_area)
        self->last_flush = larger(self->last_flush, now);

    uint64_t unused = compiler->area ? compiler->area_top - compiler->area_bottom : 0;
    update_fill(&cache->code, (double)(compiler->all_area_bytes - unused) / 1024,
                luajit_parameter(compiler, MAXMCODE), now);
    update_fill(&cache->traces, compiler->first_free_trace, luajit_parameter(compiler, MAXTRACE),
                now);
    cache->seen_at = now;
    cache->extent = luajit_extent_of(compiler);
    cache->next_penalty = compiler->next_penalty;
    cache->maxside = luajit_parameter(compiler, MAXSIDE);
    cache->was_flushed |= was_flushed;
}

/* The samples that follow a poll are older than it, so it leaves a busy state to them. */
bool luajit_caches_poll(struct caches *self)
{
    const struct states *states = self->functions->states;
    struct compiler compiler;
    bool has_lost = false;
    for (size_t i = 0; i < states->count; i++) {
        struct cache *cache = address_map_add(&self->by_state, states->globals[i]);
        if (!luajit_read_compiler(states, states->globals[i], &compiler))
            continue;
        has_lost |= luajit_was_flushed(cache->extent, luajit_extent_of(&compiler));
        if (!cache->was_sampled)
            observe(self, cache, &compiler, probe_now());
        cache->was_sampled = false;
    }
    return has_lost || luajit_is_refilling(self, probe_now());
}

void luajit_caches_sample(struct caches *self, const struct running *running, uint64_t time)
{
    struct cache *cache = address_map_find(&self->by_state, running->global);
    if (cache) {
        cache->was_sampled = true;
        observe(self, cache, running->compiler, time);
    }
}

bool luajit_is_refilling(const struct caches *self, uint64_t time)
{
    return self->last_flush && time < self->last_flush + 3 * (uint64_t)NANOSECONDS_PER_SECOND;
}

/* ---- Traces ------------------------------------------------------------------------------- */

/* The slot of the trace that is being recorded leads to no collected object. */
static void fill_slot(struct caches *self, struct slot *slot, size_t number, uint64_t address)
{
    struct trace trace;
    slot->exits.count = slot->address == address ? slot->exits.count : 0;
    *slot = (struct slot){.exits = slot->exits};
    if (address && luajit_trace_at(self->functions->states, address, &trace) &&
        trace.number == number)
        *slot = (struct slot){.address = address,
                              .fallback = trace.link_type == LINKS_TO_INTERPRETER ? trace.start : 0,
                              .exits = slot->exits,
                              .bytes = trace.bytes,
                              .root = trace.root,
                              .kind = luajit_kind_of(&trace)};
}

static void read_traces(struct caches *self, struct cache *cache, const struct compiler *compiler)
{
    size_t count = (uint16_t)compiler->trace_slots;
    uint64_t *addresses = xcalloc(count + 1, sizeof *addresses);
    if (target_read(self->functions->states->target, compiler->traces, addresses,
                    count * sizeof *addresses)) {
        EXTEND(cache->slots, count);
        cache->fallbacks.count = 0;
        for (size_t i = 1; i < count; i++) {
            struct slot *slot = &cache->slots.items[i];
            if (cache->was_flushed || slot->address != addresses[i])
                fill_slot(self, slot, i, addresses[i]);
            if (slot->fallback)
                PUSH(cache->fallbacks) = (uint16_t)i;
        }
        cache->was_flushed = false;
    }
    free(addresses);
}

const struct site *luajit_fallback_before(const struct caches *self, uint64_t global,
                                          const struct site *hot, const struct reason **reason)
{
    const struct cache *cache = address_map_find(&self->by_state, global);
    const struct slot *nearest = NULL;
    for (size_t i = 0; cache && i < cache->fallbacks.count; i++) {
        const struct slot *slot = &cache->slots.items[cache->fallbacks.items[i]];
        if (slot->fallback >= (nearest ? nearest->fallback : address_in(hot->in, 0)) &&
            slot->fallback <= address_in(hot->in, hot->index))
            nearest = slot;
    }
    struct trace root;
    if (!nearest || !luajit_trace_numbered(self->functions->states, global, nearest->root, &root))
        return NULL;
    *reason = luajit_reason_named(root.children > cache->maxside ? TOO_MANY_BRANCHES : "");
    return luajit_site_at(self->functions, nearest->fallback, UINT64_MAX);
}

/* ---- Exits ----------------------------------------------------------------------------------- */

static uint64_t *row_of(struct caches *self, uint64_t global, const struct site *site)
{
    enum { MOST_ROWS = 8192 };
    struct place_names names;
    jittop_exit_site row = {.opcode = luajit_opcode_at(self->functions->states, global, site),
                            .reason = FAILED_GUARD,
                            .origin = OTHER_CODE};
    if (self->exit_rows < MOST_ROWS) {
        luajit_name_site(site, &names);
        row.origin = names.origin;
        row.function = site->in->function->name;
        row.file = label_or_none(names.file);
        row.line = names.line_number;
        row.bytecode = site->index;
        row.flags = JITTOP_HAS_BYTECODE;
    }
    uint64_t *cell = jittop_exit_counter(&row);
    self->exit_rows += !*cell;
    return cell;
}

/* A trace that is no loop ends in a snapshot that is marked as done from the start. */
static void read_exits_of(struct caches *self, uint64_t global, const struct compiler *compiler,
                          struct slot *slot)
{
    enum { MOST_EXITS = 512 };
    struct target *target = self->functions->states->target;
    struct snapshot snapshots[MOST_EXITS];
    struct trace trace;
    if (!luajit_trace_at(self->functions->states, slot->address, &trace))
        return;
    size_t count = smaller((size_t)trace.snapshot_count - !trace.loop_offset, MOST_EXITS);
    target_read(target, trace.snapshots, snapshots, count * sizeof *snapshots);
    EXTEND(slot->exits, count);
    for (unsigned i = 0; i < count; i++) {
        uint8_t taken = luajit_times_taken(compiler, &snapshots[i]);
        const struct site *site =
            taken > slot->exits.items[i]
                ? luajit_checkpoint(self->functions, &trace, i, UINT64_MAX).site
                : NULL;
        if (site) {
            jittop_add(row_of(self, global, site), taken - slot->exits.items[i]);
            slot->exits.items[i] = taken;
        }
    }
}

/* The traces take turns, after a first look at many of them. They rest once all have had a turn
 * since the program last took another exit or allocated. */
static void read_exits(struct caches *self, struct cache *cache, uint64_t global,
                       const struct compiler *compiler, uint64_t heap_bytes)
{
    enum { AT_FIRST = 4000, LATER = 50 };
    uint64_t mark = hash_number(hash_number(compiler->exited_trace, compiler->exit), heap_bytes);
    if (mark != cache->mark)
        cache->unread_exits = cache->slots.count;
    cache->mark = mark;
    for (size_t left = cache->next_exits ? LATER : AT_FIRST; cache->unread_exits && left;
         cache->unread_exits--) {
        struct slot *slot = &cache->slots.items[cache->next_exits++ % cache->slots.count];
        left -= slot->address != 0;
        if (slot->address)
            read_exits_of(self, global, compiler, slot);
    }
}

/* ---- Code, limits and modes, which add up over the states ---------------------------------- */

struct totals {
    int64_t counts[TRACE_KINDS], bytes[TRACE_KINDS];
    int64_t traces, maxtrace, kilobytes, maxmcode, heap_bytes;
    int64_t without_jit, with_hook, without_optimisations;
};

static void add_up(struct totals *totals, const struct cache *cache,
                   const struct compiler *compiler, const struct global_state *global)
{
    for (size_t i = 0; i < cache->slots.count; i++) {
        const struct slot *slot = &cache->slots.items[i];
        totals->traces += slot->address != 0;
        totals->counts[slot->kind] += slot->address != 0;
        totals->bytes[slot->kind] += slot->bytes;
    }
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

static bool keep_if_open(void *states, uint64_t global, void *cache)
{
    bool is_open = luajit_has_state(states, global);
    if (!is_open)
        free_cache(cache);
    return is_open;
}

void luajit_caches_refresh(struct caches *self)
{
    const struct states *states = self->functions->states;
    struct totals totals = {0};
    address_map_filter(&self->by_state, keep_if_open, (void *)states);
    for (size_t i = 0; i < states->count; i++) {
        struct compiler compiler;
        struct global_state global;
        if (!luajit_read_compiler(states, states->globals[i], &compiler) ||
            !target_read(states->target, states->globals[i], &global, sizeof global))
            return;
        struct cache *cache = address_map_add(&self->by_state, states->globals[i]);
        observe(self, cache, &compiler, probe_now());
        read_traces(self, cache, &compiler);
        read_exits(self, cache, states->globals[i], &compiler, global.heap_bytes);
        add_up(&totals, cache, &compiler, &global);
    }
    for (size_t kind = 0; kind < TRACE_KINDS; kind++) {
        jittop_set(jittop_code_gauge(luajit_trace_kinds[kind]), totals.bytes[kind]);
        jittop_set(jittop_gauge(live_traces[kind].name), totals.counts[kind]);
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
