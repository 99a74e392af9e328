#include "outside.h"

#include "../objects/values.h"
#include "agent/probe/target/files.h"
#include "explain.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_ARGUMENTS = 64 };

/* ---- Which JIT ----------------------------------------------------------------------------- */

/* Gives what follows an option on the command line or in RUBYOPT, or NULL. */
static const char *option(struct target *target, const char *name)
{
    const char *word;
    for (size_t i = 1; i < MOST_ARGUMENTS && (word = target_argument(target, i)); i++) {
        if (strncmp(word, name, strlen(name)) == 0)
            return word + strlen(name);
    }
    word = target_variable(target, "RUBYOPT");
    word = word ? strstr(word, name) : NULL;
    return word ? word + strlen(name) : NULL;
}

static bool read_memory(void *target, uint64_t address, void *bytes, size_t size)
{
    return target_read_fresh(target, address, bytes, size) == size;
}

static size_t list_areas(struct target *target, struct area *areas)
{
    size_t count, listed = 0;
    const struct mapping *mappings = target_mappings(target, &count);
    for (const struct mapping *each = mappings; each < mappings + count; each++) {
        struct area area = {each->span.start, each->span.end, each->is_readable,
                            each->is_generated};
        if (mapping_is_anonymous(each))
            listed = ruby_memory_add_area(areas, listed, area);
    }
    return listed;
}

static bool has_yjit_code(const struct jit_state *state, struct target *target)
{
    struct area areas[MOST_AREAS];
    size_t count = list_areas(target, areas);
    return ruby_memory_find_yjit(&state->memory, areas, count) < count;
}

/* Ruby 3.1 makes all its code writable while it compiles, so the mappings may not show it. */
static const struct jit *running_jit(const struct jit_state *state, const struct ruby *ruby)
{
    struct target *target = ruby->target;
    if (state->yjit_flag ? target_u8(target, state->yjit_flag) != 0
                         : has_yjit_code(state, target) ||
                               (ruby->layout->release == 301 && option(target, "--yjit")))
        return &ruby_yjit;
    if (state->zjit_flag)
        return target_u64(target, state->zjit_flag) ? &ruby_zjit : NULL;
    bool is_asked_for = option(target, "--zjit") || target_variable(target, "RUBY_ZJIT_ENABLE");
    return ruby->layout->body_zjit_data && is_asked_for ? &ruby_zjit : NULL;
}

static void find_counters(struct jit_state *state, const struct ruby *ruby)
{
    struct symbol counters, other;
    if (!module_symbol_with_prefix(ruby->module, YJIT_COUNTERS, &counters))
        return;
    if (module_symbol_with_prefix(ruby->module, "_ZN4yjit5stats13EXIT_OP_COUNT", &other))
        state->exits = other.address;
    if (module_symbol_with_prefix(ruby->module, YJIT_ALLOCATOR(ruby->layout->release), &other))
        state->memory.allocator = other.address;
    state->memory.counters = counters.address;

    size_t size;
    uint64_t *words = ruby_read_section(ruby, ".data.rel.ro", &size);
    ruby_memory_name_counters(&state->memory, counters.size, words, size / 8);
    free(words);
}

static void adopt_jit(struct jit_state *state, const struct ruby *ruby)
{
    char name[64];
    const char *prefix = state->jit == &ruby_yjit ? "yjit" : "zjit";
    snprintf(name, sizeof name, "rb_%s_call_threshold", prefix);
    state->threshold = module_symbol(ruby->module, name);
    snprintf(name, sizeof name, "--%s-call-threshold=", prefix);
    const char *given = option(ruby->target, name);
    state->call_threshold = given ? strtoull(given, NULL, 10) : ruby->layout->call_threshold;

    state->statistics.ruby.jit = state->jit;
    if (state->jit == &ruby_yjit)
        find_counters(state, ruby);
    ruby_explain_jit(state->jit);
    jittop_note("code", NULL);
    jittop_note("exits", NULL);
}

void ruby_jit_open(struct jit_state *state, const struct ruby *ruby,
                   const struct interpreter *interpreter)
{
    *state = (struct jit_state){
        .yjit_flag = module_symbol(ruby->module, "rb_yjit_enabled_p"),
        .zjit_flag = module_symbol(ruby->module, "rb_zjit_entry"),
        .constant_counter = module_symbol(
            ruby->module, ruby->layout->release == 301 ? "ruby_vm_global_constant_state"
                                                       : "ruby_vm_constant_cache_invalidations"),
        .memory = {.read = read_memory, .source = ruby->target},
        .statistics.ruby = {.release = ruby->layout->release,
                            .is_opcode = ruby_is_opcode,
                            .opcodes = interpreter},
    };
}

void ruby_jit_close(struct jit_state *state)
{
    ruby_statistics_free(&state->statistics);
    ruby_memory_free(&state->memory);
}

bool ruby_jit_is_ruined(const struct jit_state *state)
{
    return ruby_ruinous_events(state->traced_events) || state->statistics.exhausted_bytes;
}

/* The counter grows whenever a constant is set that some code may have cached. */
static void watch_constants(struct jit_state *state, struct target *target, uint64_t now)
{
    enum { PERIOD = SECOND / 12, FEWEST_CHANGES = 2 };
    if (!state->constant_counter || now - state->constants_read_at < PERIOD)
        return;
    uint64_t changes = target_u64(target, state->constant_counter);
    state->are_constants_changing =
        state->constants_read_at && changes >= state->constant_changes + FEWEST_CHANGES;
    state->constant_changes = changes;
    state->constants_read_at = now;
}

/* The span has room for what will be compiled before the next look. */
static void find_code(struct jit_state *state, const struct ruby *ruby)
{
    enum { ROOM = 4 << 20 };
    struct area areas[MOST_AREAS];
    size_t count = list_areas(ruby->target, areas);
    if (state->jit == &ruby_yjit)
        ruby_memory_find_code(&state->memory, ruby->layout->release, areas, count);
    for (size_t i = 0; i < count; i++) {
        if (areas[i].is_executable)
            state->generated = (struct span){areas[0].start, areas[i].end + ROOM};
    }
}

void ruby_jit_poll(struct jit_state *state, const struct ruby *ruby)
{
    if (!state->jit && (state->jit = running_jit(state, ruby)))
        adopt_jit(state, ruby);
    watch_constants(state, ruby->target, ruby->now);
    if (ruby_type_of(ruby, state->any_iseq) == TYPE_ISEQ)
        state->traced_events = target_u32(
            ruby->target, state->any_iseq + ruby_traced_events_at(ruby->layout->release));
    state->any_iseq = 0;
    if (state->jit &&
        (!state->generated.start || (state->jit == &ruby_yjit && !state->memory.start)))
        find_code(state, ruby);
    if (state->threshold)
        state->call_threshold = target_u64(ruby->target, state->threshold);
}

/* ---- Statistics ---------------------------------------------------------------------------- */

static void read_exits(struct jit_state *state, struct target *target,
                       const struct interpreter *interpreter)
{
    uint64_t counts[MOST_OPCODES], total = 0;
    if (!target_read(target, state->exits, counts, 8 * interpreter->opcode_count))
        return;
    for (size_t i = 0; i < interpreter->opcode_count; i++) {
        char key[sizeof "exit_" + LONGEST_OPCODE];
        snprintf(key, sizeof key, "exit_%s", interpreter->names[i]);
        ruby_statistics_set(&state->statistics, NULL, key, (int64_t)counts[i]);
        total += counts[i];
    }
    ruby_statistics_set(&state->statistics, NULL, "side_exit_count", (int64_t)total);
    ruby_statistics_set(&state->statistics, NULL, ruby_yjit.stats_key, 0);
}

static void explain(struct jit_state *state, struct target *target)
{
    static const char ONLY_INSIDE[] =
        "This Ruby's statistics cannot be read from outside. Start it "
        "with \"jittop run --exact -- COMMAND\".";
    jittop_note("exits", NULL);
    ruby_explain_statistics(&state->statistics);
    if (!state->memory.counter_count && state->statistics.ruby.release > 301) {
        jittop_note("counters", ONLY_INSIDE);
        jittop_note("exits", ONLY_INSIDE);
        jittop_note("timers", NULL);
    } else if (state->is_worker && state->memory.counter_count) {
        jittop_note("counters", "This worker inherited its parent's counts, so they start when "
                                "jittop attached. Under \"jittop run\" they start at the fork.");
    }
    if (state->memory.is_counting) {
        bool is_users = option(target, "--yjit-stats") || option(target, "--zjit-stats") ||
                        option(target, "--yjit-trace") || option(target, "--zjit-trace");
        jittop_note_distortion(is_users ? state->jit->distortion : RUBY_OUR_STATS_MODE);
    }
    state->is_explained = state->memory.is_counting;
}

/* A worker's counters began as its parent's, and nothing tells what they were at the fork. */
static void leave_out_inheritance(struct jit_state *state, struct target *target)
{
    char stat[1024];
    proc_read(target_folder(target), "stat", stat, sizeof stat);
    state->is_worker = stat_field(stat, STAT_FLAGS) & FORKED_WITHOUT_EXEC;
    if (!state->is_worker || !state->memory.counter_count)
        return;
    ruby_statistics_discard(&state->statistics);
    for (const struct coverage *each = state->jit->coverage; each->table; each++)
        jittop_lower_bound(each->table);
}

void ruby_jit_refresh(struct jit_state *state, const struct ruby *ruby,
                      const struct interpreter *interpreter)
{
    if (!state->jit) {
        const char *reason = interpreter->lacks_yjit ? RUBY_WITHOUT_YJIT : RUBY_JIT_IS_OFF;
        jittop_note("code", reason);
        jittop_note("exits", reason);
        return;
    }
    struct area areas[MOST_AREAS];
    bool is_first = !state->statistics.first;
    ruby_statistics_begin(&state->statistics, false);
    ruby_memory_read_code(&state->memory, &state->statistics, areas,
                          list_areas(ruby->target, areas));
    ruby_memory_read_counters(&state->memory, &state->statistics);
    if (state->memory.is_counting && state->memory.counter_count)
        read_exits(state, ruby->target, interpreter);
    find_code(state, ruby);
    state->code_collections =
        state->memory.freed + (uint64_t)ruby_statistics_value(&state->statistics, "code_gc_count");
    ruby_statistics_end(&state->statistics, state->traced_events, 0);
    if (is_first)
        leave_out_inheritance(state, ruby->target);
    ruby_statistics_publish(&state->statistics, 0);
    if (!state->is_explained)
        explain(state, ruby->target);
}
