/* Reads a LuaJIT from outside, for the probe. */
#include <stdlib.h>

#include "../explain.h"
#include "../tables.h"
#include "agent/adapters/common/clock.h"
#include "crossings.h"
#include "obstacles.h"
#include "rules.h"

struct reader {
    struct resolver resolver;
    struct caches caches;
    struct obstacles obstacles;
    struct crossings crossings;
    struct place_names names; /* of the latest sample */
    uint64_t calm_from;
    unsigned samples, without_caller; /* in the present batch */
};

static bool section_has(struct target *target, const char *section, const char *text)
{
    enum { LONGEST = 32 << 20 };
    struct span span = module_section(target_program(target), section);
    size_t size = span.end - span.start < LONGEST ? span.end - span.start : LONGEST;
    char *bytes = allocate(size + 1, 1);
    bool has =
        memmem(bytes, target_read_fresh(target, span.start, bytes, size), text, strlen(text));
    free(bytes);
    return has;
}

/* A program that links LuaJIT statically may export none of it. It still imports what LuaJIT
 * unwinds its traces with, which few others do, and only then is it searched. */
static bool recognise(struct target *target)
{
    return target_module_exporting(target, "luaJIT_setmode") ||
           (section_has(target, ".dynstr", "__register_frame") &&
            section_has(target, ".rodata", "_VMEVENTS"));
}

static void explain_gaps(void)
{
    jittop_note("counters", "From outside, flushes are a lower bound, and a limit counts as "
                            "their cause if the cache was nearly full.");
    jittop_note("exits", "LuaJIT keeps no count of exits or aborts. To see them, start the program "
                         "under \"jittop run\", or let it require(\"jittop\").");
    jittop_note("opcodes", "LuaJIT does not count the opcodes that it executes.");
}

static void hurry(struct reader *self, uint64_t nanoseconds)
{
    self->calm_from = larger(self->calm_from, clock_nanoseconds(CLOCK_MONOTONIC) + nanoseconds);
}

static void *open_reader(struct target *target, const struct watch_status *status)
{
    enum { FIRST_SEARCH = 256 << 20 };
    struct reader *self = allocate(1, sizeof *self);
    struct resolver *resolver = &self->resolver;
    resolver->states.target = target;
    luajit_functions_open(&resolver->functions, &resolver->states);
    luajit_c_functions_open(&resolver->c_functions, &resolver->functions);
    luajit_add_tables(false);
    luajit_caches_open(&self->caches, &resolver->functions);
    luajit_obstacles_open(&self->obstacles, &resolver->functions, &self->caches);
    luajit_crossings_open(&self->crossings);
    luajit_explain();
    luajit_add_reader_rules(status->is_sampling);
    explain_gaps();
    jittop_describe("counters", HEAP_BYTES, JITTOP_BYTES, "What Lua's collected objects take up.");
    luajit_states_update(&resolver->states, FIRST_SEARCH);
    hurry(self, NANOSECONDS_PER_SECOND);
    return self;
}

static void close_reader(void *state)
{
    struct reader *self = state;
    luajit_crossings_free(&self->crossings);
    luajit_caches_free(&self->caches);
    luajit_c_functions_free(&self->resolver.c_functions);
    luajit_functions_free(&self->resolver.functions);
    luajit_interpreter_free(&self->resolver.interpreter);
    free(self);
}

static const char *title(void *state)
{
    return ((struct reader *)state)->resolver.states.count ? "LuaJIT 2.1" : "LuaJIT";
}

static void poll_reader(void *state)
{
    enum { SEARCH = 8 << 20 };
    struct reader *self = state;
    struct resolver *resolver = &self->resolver;
    luajit_states_update(&resolver->states, SEARCH);
    luajit_interpreter_learn(&resolver->interpreter, &resolver->states);
    luajit_c_functions_poll(&resolver->c_functions);
    if (luajit_caches_poll(&self->caches))
        hurry(self, 3 * (uint64_t)NANOSECONDS_PER_SECOND);
}

static bool is_calm(void *state)
{
    return clock_nanoseconds(CLOCK_MONOTONIC) > ((const struct reader *)state)->calm_from;
}

/* More polls give more looks at Lua's stack, and so find the callers of C functions sooner. */
static void hurry_for_callers(struct reader *self, const struct activity *found)
{
    enum { SAMPLES = 64, TOO_MANY = 4 };
    if (++self->samples % SAMPLES == 0)
        self->without_caller = 0;
    if (found->callee && !found->position.function && ++self->without_caller == TOO_MANY)
        hurry(self, NANOSECONDS_PER_SECOND / 4);
}

static void refresh(void *state)
{
    struct reader *self = state;
    bool is_readable = self->resolver.interpreter.code;
    jittop_note(NULL, is_readable ? NULL
                                  : "No Lua state was found yet. Only LuaJIT 2.1 for x86-64 can be "
                                    "read, in its default GC64 mode.");
    /* The last figures stay when the last state ends, as it does when the process does. */
    if (self->resolver.states.count) {
        luajit_caches_refresh(&self->caches);
        luajit_list_blacklisted(&self->obstacles);
    }
}

static void resolve(void *state, const struct sample *sample, struct cpu_labels *labels)
{
    struct reader *self = state;
    struct resolver *resolver = &self->resolver;
    struct activity found = luajit_resolve(resolver, sample);
    if (!resolver->interpreter.code && found.state != CPU_COMPILED)
        return; /* The interpreter cannot be told from other native code. */
    if (found.tier && luajit_was_replaced(&self->caches, found.global, sample->time))
        found = (struct activity){.state = found.state};
    if (!found.position.function && found.symbol && strcmp(found.symbol, TRACE_EXIT_SYMBOL) == 0)
        found.position = luajit_repeated_exit(&self->caches, found.global);

    *labels = (struct cpu_labels){
        .state = found.state, .tier = found.tier, .symbol = found.symbol, .opcode = found.opcode};
    if (luajit_name_position(&resolver->functions, found.position, &self->names)) {
        labels->function = self->names.function;
        labels->file = label_or_none(self->names.file);
        labels->line = self->names.line_number;
        luajit_crossings_add(&self->crossings, &found, &self->names, sample->weight);
    }
    hurry_for_callers(self, &found);
    luajit_obstacles_add(&self->obstacles, &found);
}

/* string.gsub keeps 8 KB on the stack. A full cache may be flushed many times a second, and takes
 * the names of its traces with it. */
const struct vm_reader luajit_reader = {
    .name = "LuaJIT",
    .stack_size = 12288,
    .poll_ms = 20,
    .recognise = recognise,
    .open = open_reader,
    .close = close_reader,
    .title = title,
    .poll = poll_reader,
    .is_calm = is_calm,
    .refresh = refresh,
    .resolve = resolve,
};
