#include "inspector.h"

#include "../tables/explain.h"
#include "own_memory.h"

#include <string.h>
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

/* Ruby copies all its exit locations at each look. Past this size the pause would be felt. */
static const int64_t MOST_HEAP_FOR_LOCATIONS = 64 << 20;

/* One interrupt makes compiled code exit at each call until the interpreter next checks for it. */
enum { MOST_EXITS_AN_INTERRUPT = 100 };

struct request {
    struct inspector *inspector;
    unsigned flags;
};

/* The first TracePoint of a kind makes Ruby rewrite all bytecode, for good, into instructions that
 * no JIT compiles. No statistic tells of it, but each instruction sequence keeps the kinds. */
static uint32_t traced_events(const struct inspector *inspector)
{
    uint32_t events = 0;
    if (inspector->canary)
        memcpy(&events, inspector->canary + ruby_traced_events_at(ruby_release()), sizeof events);
    return events;
}

static bool is_opcode(const void *inspector, const char *name)
{
    VALUE opcodes = ((const struct inspector *)inspector)->opcodes;
    const char *opcode;
    for (long i = 0; (opcode = ruby_text(rb_ary_entry(opcodes, i))); i++) {
        if (strcmp(opcode, name) == 0)
            return true;
    }
    return false;
}

struct walk {
    struct statistics *statistics;
    const char *group;
};

/* Floats are left out: they are ratios over the whole run, and viewers work out better ones. */
static int absorb_pair(VALUE symbol, VALUE value, VALUE data)
{
    const struct walk *walk = (const struct walk *)data;
    const char *key = ruby_is(symbol, rb_cSymbol) ? rb_id2name(rb_sym2id(symbol)) : NULL;
    if (!key)
        return RUBY_CONTINUE;

    if (ruby_is(value, rb_cInteger)) {
        ruby_statistics_set(walk->statistics, walk->group, key, rb_num2ll(value));
    } else if (ruby_is(value, rb_cHash) && !walk->group) {
        ruby_statistics_set(walk->statistics, NULL, key, 0);
        rb_hash_foreach(value, absorb_pair, (VALUE) & (struct walk){walk->statistics, key});
    } else if (strcmp(key, "all_stats") == 0 && value != RUBY_FALSE) {
        ruby_statistics_set(walk->statistics, NULL, key, 0);
    }
    return RUBY_CONTINUE;
}

static void adopt_jit(struct inspector *inspector, VALUE stats)
{
    const struct jit *jit = inspector->active->jit;
    inspector->statistics.ruby = (struct ruby_facts){.jit = jit,
                                                     .release = ruby_release(),
                                                     .is_opcode = is_opcode,
                                                     .opcodes = inspector,
                                                     .folder = inspector->folder};
    inspector->is_counting =
        inspector->key_by_key || ruby_field(stats, jit->stats_key) != RUBY_FALSE;
    if (jit == &ruby_yjit && !inspector->is_counting)
        own_memory_find_counters(&inspector->memory);
}

void inspector_glance(struct inspector *inspector)
{
    struct statistics *statistics = &inspector->statistics;
    if (!statistics->ruby.jit)
        return;
    ruby_statistics_begin(statistics, false);
    own_memory_read(&inspector->memory, statistics);
    ruby_statistics_end(statistics, traced_events(inspector), 0);
}

static void absorb(struct inspector *inspector, VALUE stats, unsigned flags)
{
    const struct source *source = inspector->active;
    struct statistics *statistics = &inspector->statistics;
    ruby_statistics_begin(statistics, true);
    rb_hash_foreach(stats, absorb_pair, (VALUE) & (struct walk){statistics, NULL});
    if (source->shape_count)
        ruby_statistics_set(statistics, NULL, "object_shape_count",
                            rb_num2ll(source->shape_count(NULL, inspector->nil, inspector->nil)));

    /* With other threads, all but one of such exits may be for a switch between them. */
    unsigned own_exits = rb_thread_alone() ? MOST_EXITS_AN_INTERRUPT : 1;
    ruby_statistics_end(statistics, traced_events(inspector), flags & INTERRUPTING ? own_exits : 0);
}

struct collection {
    const struct inspector *inspector;
    VALUE stats;
};

static int read_key(VALUE key, VALUE first_value, VALUE data)
{
    const struct collection *collection = (const struct collection *)data;
    const struct inspector *inspector = collection->inspector;
    if (!ruby_is(first_value, rb_cInteger))
        return RUBY_CONTINUE;
    VALUE value = inspector->active->stats(NULL, inspector->nil, key);
    if (value != inspector->nil)
        rb_hash_aset(collection->stats, key, value);
    return RUBY_CONTINUE;
}

static VALUE read_stats(struct inspector *inspector)
{
    if (inspector->key_by_key) {
        struct collection collection = {inspector, rb_hash_new()};
        rb_hash_foreach(inspector->first_stats, read_key, (VALUE)&collection);
        return collection.stats;
    }
    if (inspector->active)
        return inspector->active->stats(NULL, inspector->nil, inspector->nil);

    for (size_t i = 0; i < inspector->source_count; i++) {
        if (!inspector->sources[i].stats)
            continue;
        inspector->active = &inspector->sources[i];
        VALUE stats = read_stats(inspector);
        if (ruby_is(stats, rb_cHash))
            return stats;
        inspector->active = NULL;
    }
    return inspector->nil;
}

static void read_locations(struct inspector *inspector, VALUE stats, bool count)
{
    const struct source *source = inspector->active;
    if (!source->locations)
        return;
    if (ruby_number(stats, source->jit->heap_key) <= MOST_HEAP_FOR_LOCATIONS) {
        VALUE samples = source->locations(NULL, inspector->nil, inspector->nil);
        if (ruby_is(samples, rb_cHash))
            locations_absorb(&inspector->locations, source->jit, inspector->opcodes,
                             inspector->folder, samples, count);
    } else if (inspector->locations.counted) {
        jittop_note("exit_locations", "No longer updated: Ruby holds too many samples to read "
                                      "without a pause. Use a higher sample rate.");
    }
}

static void explain(const struct inspector *inspector)
{
    const struct statistics *statistics = &inspector->statistics;
    const char *change = inspector->is_counting
                             ? "Ruby is slowed: --exact turned on its JIT's stats mode."
                             : "--exact turned on YJIT.";
    if (inspector->is_counting)
        jittop_note_distortion(inspector->turned_on ? RUBY_OUR_STATS_MODE
                                                    : statistics->ruby.jit->distortion);
    jittop_note(NULL, inspector->turned_on ? change : NULL);
    jittop_note("code", NULL);
    jittop_note("exits", NULL);
    ruby_explain_statistics(statistics);
    ruby_explain_jit(&ruby_any_jit);
    ruby_explain_jit(statistics->ruby.jit);
    if (!inspector->is_counting && !inspector->memory.counter_count && ruby_release() > 301) {
        jittop_note("counters", "These are read as Ruby starts, forks and ends. To see them live, "
                                "run it with \"jittop run --exact\".");
    }
}

static VALUE sample(VALUE data)
{
    const struct request *request = (const struct request *)data;
    struct inspector *inspector = request->inspector;
    VALUE stats = read_stats(inspector);
    if (!inspector->active || !ruby_is(stats, rb_cHash))
        return RUBY_FALSE;

    if (!inspector->statistics.ruby.jit)
        adopt_jit(inspector, stats);

    /* A key that memory does not tell would go stale, so it waits for the last sample. */
    if (inspector->memory.counter_count)
        inspector_glance(inspector);
    if (!inspector->memory.counter_count || request->flags & LAST)
        absorb(inspector, stats, request->flags);
    if (!(request->flags & COUNT))
        ruby_statistics_discard(&inspector->statistics);
    read_locations(inspector, stats, request->flags & COUNT);
    if (!inspector->first_stats) {
        rb_gc_register_mark_object(inspector->first_stats = stats);
        explain(inspector);
    }
    return RUBY_FALSE;
}

/* Ruby 3.4 fails, and leaks memory, when a most-called method or its file has a name that is not
 * ASCII. Single keys can still be had, much more slowly, given a list of them. */
static void do_without_methods(struct inspector *inspector)
{
    inspector->key_by_key = true;
    jittop_note(inspector->first_stats ? "iseq_calls" : NULL,
                "Ruby cannot list its most-called methods, as a name or path is not ASCII.");
}

bool inspector_sample(struct inspector *inspector, unsigned flags)
{
    if (inspector->key_by_key && !inspector->first_stats)
        return false;

    struct request request = {inspector, flags};
    VALUE applications_error = rb_errinfo();
    int failed = 0;
    rb_protect(sample, (VALUE)&request, &failed);
    if (!failed)
        return true;

#ifdef __SANITIZE_ADDRESS__
    __asan_handle_no_return(); /* it cannot see Ruby's own kind of longjmp */
#endif
    bool is_name = ruby_is(rb_errinfo(), rb_eEncodingError);
    rb_set_errinfo(applications_error);
    if (!is_name || inspector->key_by_key)
        return false;
    do_without_methods(inspector);
    return inspector_sample(inspector, flags);
}

void inspector_explain_absence(const struct inspector *inspector)
{
    const char *reason = RUBY_JIT_IS_OFF;
    if (inspector->active)
        return;
    if (!inspector->source_count)
        reason = RUBY_WITHOUT_YJIT;
    else if (!inspector->sources[0].stats)
        reason = "jittop cannot read this Ruby's JIT. Load jittop earlier, or use a newer jittop.";
    else if (inspector->turned_on)
        reason = "The JIT is off until the program turns it on. To start with it, pass --yjit.";
    jittop_note(NULL, reason);
    jittop_note("code", reason);
    jittop_note("exits", reason);
}
