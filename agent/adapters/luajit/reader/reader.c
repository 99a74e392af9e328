/* Reads a LuaJIT from outside, for the probe. */
#include <stdlib.h>

#include "../explain.h"
#include "../tables.h"
#include "agent/adapters/common/clock.h"
#include "obstacles.h"

struct reader {
    struct resolver resolver;
    struct caches caches;
    struct obstacles obstacles;
    struct place_names names;   /* of the latest sample */
    uint64_t c_state, c_sample; /* where and when a sample last fell in a C function */
    bool explains_time;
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
    jittop_note("code", "From outside, traces that came and went between two samples are missed, "
                        "so only the live size is exact.");
    jittop_note("counters", "From outside, flushes are a lower bound, and their cause is inferred "
                            "from how full the cache was.");
    jittop_note("exits", "LuaJIT keeps no count of exits or aborts. To see them, start the program "
                         "under \"jittop run\", or let it require(\"jittop\").");
    jittop_note("opcodes", "LuaJIT does not count the opcodes that it executes.");
}

static void *open_reader(struct target *target, const struct watch_status *status)
{
    enum { FIRST_SEARCH = 256 << 20 };
    struct reader *self = allocate(1, sizeof *self);
    struct resolver *resolver = &self->resolver;
    (void)status;
    resolver->states.target = target;
    luajit_functions_open(&resolver->functions, &resolver->states);
    luajit_c_functions_open(&resolver->c_functions, &resolver->functions);
    luajit_add_tables();
    luajit_caches_open(&self->caches, &resolver->functions);
    luajit_obstacles_open(&self->obstacles, &resolver->functions, &self->caches);
    luajit_explain();
    explain_gaps();
    jittop_describe("counters", HEAP_BYTES, JITTOP_BYTES, "What Lua's collected objects take up.");
    luajit_states_update(&resolver->states, FIRST_SEARCH);
    return self;
}

static void close_reader(void *state)
{
    struct reader *self = state;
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
    luajit_caches_poll(&self->caches);
    if (self->c_state &&
        clock_nanoseconds(CLOCK_MONOTONIC) - self->c_sample < NANOSECONDS_PER_SECOND)
        luajit_look_for_caller(&resolver->c_functions, self->c_state);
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
    if (!self->explains_time)
        luajit_explain_time();
    self->explains_time = true;

    *labels = (struct cpu_labels){
        .state = found.state, .tier = found.tier, .symbol = found.symbol, .opcode = found.opcode};
    if (luajit_name_position(&resolver->functions, found.position, &self->names)) {
        labels->function = self->names.function;
        labels->file = label_or_none(self->names.file);
        labels->line = self->names.line_number;
    }
    if (found.callee) {
        self->c_state = found.global;
        self->c_sample = sample->time;
    }
    luajit_obstacles_add(&self->obstacles, &found);
}

/* A full cache may be flushed many times a second, and takes the names of its traces with it. */
const struct vm_reader luajit_reader = {
    .name = "LuaJIT",
    .poll_ms = 10,
    .recognise = recognise,
    .open = open_reader,
    .close = close_reader,
    .title = title,
    .poll = poll_reader,
    .refresh = refresh,
    .resolve = resolve,
};
