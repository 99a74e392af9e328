#include "probe.h"

#include <string.h>
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

/* Ruby copies all its exit locations at each look. Past this size the pause would be felt. */
static const int64_t MOST_HEAP_FOR_LOCATIONS = 64 << 20;

/* RUBY_EVENT_LINE, CALL, RETURN, C_CALL, C_RETURN, B_CALL and B_RETURN, and line and branch
 * coverage. Tracing class bodies, as Zeitwerk does, spares the code that is hot. */
static const uint32_t RUINOUS_EVENTS = 0x30379;
static const uint32_t ALL_EVENTS = 0x3ffff;

struct request {
    struct probe *probe;
    bool count;
};

/* The first TracePoint of a kind makes Ruby rewrite all bytecode, for good, into instructions that
 * no JIT compiles. No statistic tells of it, but each instruction sequence keeps the kinds. */
static int traced_event_kinds(VALUE canary)
{
    if (!rb_iseqw_to_iseq)
        return 0;
    size_t offset = 3 * sizeof(VALUE) + (ruby_release() < 400 ? sizeof(void *) : sizeof(unsigned));
    uint32_t events;
    memcpy(&events, (const char *)rb_iseqw_to_iseq(canary) + offset, sizeof events);
    return events & ~ALL_EVENTS ? 0 : __builtin_popcount(events & RUINOUS_EVENTS);
}

/* These are levels, not counts, so that they outlast a reset and reach forked workers. */
static void add_lasting_faults(struct probe *probe, VALUE stats)
{
    const char *exhausted_key = probe->active->jit->exhausted_key;
    if (ruby_has(stats, exhausted_key)) {
        if (!probe->exhausted_bytes && ruby_number(stats, exhausted_key) > 0)
            probe->exhausted_bytes = ruby_number(stats, "total_mem_bytes");
        ruby_set_number(stats, "exhausted_mem_bytes", probe->exhausted_bytes);
    }
    ruby_set_number(stats, "traced_event_kinds", traced_event_kinds(probe->canary));
}

struct collection {
    const struct probe *probe;
    VALUE stats;
};

static int read_key(VALUE key, VALUE first_value, VALUE data)
{
    const struct collection *collection = (const struct collection *)data;
    const struct probe *probe = collection->probe;
    if (!ruby_is(first_value, rb_cInteger))
        return RUBY_CONTINUE;
    VALUE value = probe->active->stats(NULL, probe->nil, key);
    if (value != probe->nil)
        rb_hash_aset(collection->stats, key, value);
    return RUBY_CONTINUE;
}

static VALUE read_stats(struct probe *probe)
{
    if (probe->key_by_key) {
        struct collection collection = {probe, rb_hash_new()};
        rb_hash_foreach(probe->first_stats, read_key, (VALUE)&collection);
        return collection.stats;
    }
    if (probe->active)
        return probe->active->stats(NULL, probe->nil, probe->nil);

    for (size_t i = 0; i < probe->source_count; i++) {
        if (!probe->sources[i].stats)
            continue;
        probe->active = &probe->sources[i];
        VALUE stats = read_stats(probe);
        if (ruby_is(stats, rb_cHash))
            return stats;
        probe->active = NULL;
    }
    return probe->nil;
}

static void read_locations(struct probe *probe, VALUE stats, bool count)
{
    const struct source *source = probe->active;
    if (!source->locations)
        return;
    if (ruby_number(stats, source->jit->heap_key) <= MOST_HEAP_FOR_LOCATIONS) {
        VALUE samples = source->locations(NULL, probe->nil, probe->nil);
        if (ruby_is(samples, rb_cHash))
            locations_absorb(&probe->locations, source->jit, probe->opcodes, samples, count);
    } else if (probe->locations.counted) {
        jittop_note("exit_locations", "No longer updated: Ruby holds too many samples to read "
                                      "without a pause. Use a higher sample rate.");
    }
}

static void explain(const struct probe *probe, VALUE stats)
{
    const char *change = ruby_has(stats, "all_stats")
                             ? "jittop turned on YJIT and its stats mode, which slows calls; "
                               "--light does not."
                             : "jittop turned on YJIT; --light does not.";
    jittop_note(NULL, probe->turned_on ? change : NULL);
    jittop_note("code", NULL);
    jittop_note("exits", NULL);
    jit_explain(probe->active->jit, stats);
}

static VALUE sample(VALUE data)
{
    const struct request *request = (const struct request *)data;
    struct probe *probe = request->probe;
    VALUE stats = read_stats(probe);
    const struct source *source = probe->active;
    if (!source || !ruby_is(stats, rb_cHash))
        return RUBY_FALSE;

    if (source->shape_count) {
        rb_hash_aset(stats, rb_id2sym(rb_intern("object_shape_count")),
                     source->shape_count(NULL, probe->nil, probe->nil));
    }
    jit_derive(source->jit, stats);
    add_lasting_faults(probe, stats);
    statistics_absorb(&probe->statistics, source->jit, probe->opcodes, stats);
    if (!request->count)
        statistics_discard(&probe->statistics);
    read_locations(probe, stats, request->count);

    if (!probe->first_stats) {
        rb_gc_register_mark_object(probe->first_stats = stats);
        explain(probe, stats);
    }
    return RUBY_FALSE;
}

/* Ruby 3.4 fails, and leaks memory, when a most-called method or its file has a name that is not
 * ASCII. Single keys can still be had, much more slowly, given a list of them. */
static void do_without_methods(struct probe *probe)
{
    probe->key_by_key = true;
    jittop_note(probe->first_stats ? "iseq_calls" : NULL,
                "Ruby cannot list its most-called methods, as a name or path is not ASCII.");
}

bool probe_sample(struct probe *probe, bool count)
{
    if (probe->key_by_key && !probe->first_stats)
        return false;

    struct request request = {probe, count};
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
    if (!is_name || probe->key_by_key)
        return false;
    do_without_methods(probe);
    return probe_sample(probe, count);
}

void probe_explain_absence(const struct probe *probe)
{
    const char *reason =
        "The JIT is off. Start Ruby with --yjit, or let \"jittop run\" turn it on.";
    if (probe->active)
        return;
    if (!probe->source_count)
        reason = "This Ruby was built without YJIT. Build it with rustc installed to get a JIT.";
    else if (!probe->sources[0].stats)
        reason = "jittop cannot read this Ruby's JIT. Load jittop earlier, or use a newer jittop.";
    jittop_note(NULL, reason);
    jittop_note("code", reason);
    jittop_note("exits", reason);
}
