#include "jit_state.h"

#include "../jits/explain.h"
#include "agent/adapters/common/clock.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_COUNTERS = 1024, MOST_ARGUMENTS = 64, FIRST_CODE = 16 << 10, FILLER = 0x1e };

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

/* Other libraries generate code too. YJIT's has, near its start, the way back to the interpreter:
 * it restores rbx, r12 and r13, and returns. */
static const struct mapping *yjit_code(struct target *target)
{
    static const uint8_t leave[] = {0x5b, 0x41, 0x5c, 0x41, 0x5d, 0xc3};
    size_t count;
    const struct mapping *mappings = target_mappings(target, &count);
    for (size_t i = 0, tries = 0; i < count && tries < 8; i++) {
        if (!mappings[i].is_generated)
            continue;
        uint8_t bytes[FIRST_CODE];
        size_t size = target_read_fresh(target, mappings[i].span.start, bytes, sizeof bytes);
        if (memmem(bytes, size, leave, sizeof leave))
            return &mappings[i];
        tries++;
    }
    return NULL;
}

/* Ruby 3.1 makes all its code writable while it compiles, so the mappings may not show it. */
static const struct jit *running_jit(const struct jit_state *state, const struct ruby *ruby)
{
    struct target *target = ruby->target;
    if (state->yjit_flag
            ? target_u8(target, state->yjit_flag) != 0
            : yjit_code(target) || (ruby->layout->release == 301 && option(target, "--yjit")))
        return &ruby_yjit;
    if (state->zjit_flag)
        return target_u64(target, state->zjit_flag) ? &ruby_zjit : NULL;
    bool is_asked_for = option(target, "--zjit") || target_variable(target, "RUBY_ZJIT_ENABLE");
    return ruby->layout->body_zjit_data && is_asked_for ? &ruby_zjit : NULL;
}

/* YJIT's counters are a struct of 64-bit fields, and it has a list of their names in that order.
 * Rust keeps each as an address and a length. */
static void find_counters(struct jit_state *state, const struct ruby *ruby)
{
    static const char first_name[] = "yjit_insns_count";
    struct symbol counters, exits;
    if (!module_symbol_with_prefix(ruby->module, "_ZN4yjit5stats8COUNTERS", &counters) ||
        !module_symbol_with_prefix(ruby->module, "_ZN4yjit5stats13EXIT_OP_COUNT", &exits) ||
        counters.size / 8 > MOST_COUNTERS)
        return;

    size_t size, count = counters.size / 8, known = 0;
    uint64_t *words = ruby_read_section(ruby, ".data.rel.ro", &size);
    state->counter_names = allocate(count + 1, LONGEST_COUNTER);
    for (size_t i = 0; i + 1 < size / 8 && known < count; i += known ? 2 : 1) {
        char *name = memset(state->counter_names[known], 0, LONGEST_COUNTER);
        bool fits = known ? words[i + 1] < LONGEST_COUNTER : words[i + 1] == strlen(first_name);
        bool is_name = fits && target_read(ruby->target, words[i], name, words[i + 1]) &&
                       (known ? *name : strcmp(name, first_name) == 0);
        known = is_name ? known + 1 : 0;
    }
    free(words);
    state->counter_count = known == count ? count : 0;
    state->counters = counters.address;
    state->exits = exits.address;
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
        .statistics.ruby = {.release = ruby->layout->release,
                            .is_opcode = ruby_is_opcode,
                            .opcodes = interpreter},
    };
}

void ruby_jit_close(struct jit_state *state)
{
    ruby_statistics_free(&state->statistics);
    free(state->counter_names);
}

/* The counter grows whenever a constant is set that some code may have cached. */
static void watch_constants(struct jit_state *state, struct target *target)
{
    enum { PERIOD = NANOSECONDS_PER_SECOND / 12, FEWEST_CHANGES = 2 };
    uint64_t now = clock_nanoseconds(CLOCK_MONOTONIC);
    if (!state->constant_counter || now - state->constants_read_at < PERIOD)
        return;
    uint64_t changes = target_u64(target, state->constant_counter);
    state->are_constants_changing =
        state->constants_read_at && changes >= state->constant_changes + FEWEST_CHANGES;
    state->constant_changes = changes;
    state->constants_read_at = now;
}

void ruby_jit_poll(struct jit_state *state, const struct ruby *ruby)
{
    if (!state->jit && (state->jit = running_jit(state, ruby)))
        adopt_jit(state, ruby);
    watch_constants(state, ruby->target);
    if (state->threshold)
        state->call_threshold = target_u64(ruby->target, state->threshold);
}

/* ---- Code size ----------------------------------------------------------------------------- */

/* Gives how much of a span comes before the filler that has yet to be written over. */
static int64_t written_bytes(struct target *target, struct span span)
{
    uint64_t low = span.start, high = span.end;
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        if (target_u64(target, middle) == FILLER * (UINT64_MAX / 0xff))
            high = middle;
        else
            low = middle + 1;
    }
    return (int64_t)(low - span.start);
}

/* Ruby 3.1 maps all its code memory at once, and gives each kind of code one half. */
static void read_halves(struct jit_state *state, struct target *target)
{
    const struct mapping *mapping = state->code.start ? NULL : yjit_code(target);
    if (mapping && (mapping->span.end - mapping->span.start) % (1 << 20) == 0)
        state->code = mapping->span;
    struct span all = state->code;
    uint64_t middle = all.start + (all.end - all.start) / 2;
    if (!target_u64(target, middle))
        return;
    ruby_statistics_set(&state->statistics, NULL, "inline_code_size",
                        written_bytes(target, (struct span){all.start, middle}));
    ruby_statistics_set(&state->statistics, NULL, "outlined_code_size",
                        written_bytes(target, (struct span){middle, all.end}));
}

/* Pages are not executable while they are being written, so a fall counts only if it lasts. */
static void read_region(struct jit_state *state, struct target *target)
{
    size_t count;
    uint64_t size = 0;
    const struct mapping *mappings = target_mappings(target, &count);
    for (size_t i = 0; i < count; i++)
        size += mappings[i].is_generated ? mappings[i].span.end - mappings[i].span.start : 0;
    if (!size)
        return;
    ruby_statistics_set(&state->statistics, NULL, "code_region_bytes",
                        (int64_t)(size > state->last_code_size ? size : state->last_code_size));
    state->last_code_size = size;
}

/* ---- Statistics ---------------------------------------------------------------------------- */

/* The other counters stay at 0 outside stats mode, and that would be no true count. */
static bool is_always_counted(const char *name)
{
    return strncmp(name, "compil", strlen("compil")) == 0 ||
           strncmp(name, "invalidat", strlen("invalidat")) == 0 ||
           strcmp(name, "code_gc_count") == 0 || strcmp(name, "cold_iseq_entry") == 0;
}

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

static void read_counters(struct jit_state *state, struct target *target,
                          const struct interpreter *interpreter)
{
    int64_t values[MOST_COUNTERS];
    if (!state->counter_count ||
        !target_read(target, state->counters, values, 8 * state->counter_count))
        return;
    state->is_counting |= values[0] != 0;
    for (size_t i = 0; i < state->counter_count; i++) {
        if (state->is_counting || is_always_counted(state->counter_names[i]))
            ruby_statistics_set(&state->statistics, NULL, state->counter_names[i], values[i]);
    }
    if (state->is_counting)
        read_exits(state, target, interpreter);
}

static void explain(struct jit_state *state, struct target *target)
{
    static const char ONLY_INSIDE[] =
        "This Ruby's statistics cannot be read from outside. Start it with \"jittop run\".";
    jittop_note("exits", NULL);
    ruby_explain_statistics(&state->statistics);
    if (state->counter_count)
        jittop_note("counters", "Start Ruby with \"jittop run\" to see all of its statistics.");
    else if (state->statistics.ruby.release > 301) {
        jittop_note("counters", ONLY_INSIDE);
        jittop_note("exits", ONLY_INSIDE);
        jittop_note("timers", NULL);
    }
    if (state->is_counting) {
        bool is_users = option(target, "--yjit") || option(target, "--zjit");
        jittop_note_distortion(is_users ? state->jit->distortion : RUBY_OUR_STATS_MODE);
    }
    state->is_explained = state->is_counting;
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
    ruby_statistics_begin(&state->statistics);
    if (ruby->layout->release == 301)
        read_halves(state, ruby->target);
    else
        read_region(state, ruby->target);
    read_counters(state, ruby->target, interpreter);
    ruby_statistics_end(&state->statistics, state->traced_events, 0);
    ruby_statistics_publish(&state->statistics, 0);
    if (!state->is_explained)
        explain(state, ruby->target);
}
