/* Reads a LuaJIT from outside, for the probe. */
#include <stdlib.h>

#include "evidence.h"
#include "listing.h"
#include "tables/rules.h"
#include "waits.h"

struct reader {
    struct luajit vm;
    struct caches caches;
    struct classifier classifier;
    struct activity activity; /* of the latest walk */
    const struct watch_status *status;
};

static bool section_has(struct target *target, const char *section, const char *text)
{
    enum { LONGEST = 32 << 20 };
    struct span span = module_section(target_program(target), section);
    size_t size = smaller(span.end - span.start, LONGEST);
    char *bytes = xcalloc(size + 1, 1);
    bool has =
        memmem(bytes, target_read_fresh(target, span.start, bytes, size), text, strlen(text));
    free(bytes);
    return has;
}

/* A program that links LuaJIT statically may export none of it. It is searched if it imports what
 * LuaJIT unwinds its traces with, which few others do, or if it is C that imports nothing at all.
 */
static bool recognise(struct target *target)
{
    struct span imports = module_section(target_program(target), ".dynstr");
    bool is_static =
        imports.end - imports.start <= 1 && module_function_count(target_program(target));
    return target_module_exporting(target, "luaJIT_setmode") ||
           ((is_static || section_has(target, ".dynstr", "__register_frame")) &&
            section_has(target, ".rodata", "_VMEVENTS"));
}

static void *open_reader(struct target *target, const struct watch_status *status)
{
    enum { FIRST_SEARCH = 256 << 20 };
    struct reader *self = xcalloc(1, sizeof *self);
    struct luajit *vm = &self->vm;
    self->status = status;
    vm->states.target = target;
    luajit_builtins_open(&vm->builtins, &vm->states);
    luajit_functions_open(&vm->functions, &vm->states, &vm->builtins);
    luajit_add_tables(false);
    luajit_caches_open(&self->caches, &vm->functions);
    luajit_classifier_open(&self->classifier, vm, &self->caches);
    luajit_explain();
    luajit_add_reader_rules(status->is_sampling);
    jittop_note("counters", "From outside, flushes are a lower bound, and a limit counts as "
                            "their cause if the cache was nearly full.");
    jittop_note("opcodes", "LuaJIT does not count the opcodes that it executes.");
    jittop_describe("counters", HEAP_BYTES, JITTOP_BYTES, "What Lua's collected objects take up.");
    luajit_states_update(&vm->states, FIRST_SEARCH);
    luajit_interpreter_learn(&vm->interpreter, &vm->states);
    return self;
}

static void close_reader(void *state)
{
    struct reader *self = state;
    luajit_classifier_free(&self->classifier);
    luajit_caches_free(&self->caches);
    luajit_functions_free(&self->vm.functions);
    luajit_builtins_free(&self->vm.builtins);
    luajit_interpreter_free(&self->vm.interpreter);
    free(self);
}

static const char *title(void *state)
{
    return ((struct reader *)state)->vm.states.count ? "LuaJIT 2.1" : "LuaJIT";
}

static void poll_reader(void *state)
{
    enum { SEARCH = 8 << 20 };
    struct reader *self = state;
    self->vm.states.sample = NULL;
    luajit_states_update(&self->vm.states, SEARCH);
    luajit_interpreter_learn(&self->vm.interpreter, &self->vm.states);
    __atomic_store_n(&self->vm.states.is_flushing, luajit_caches_poll(&self->caches),
                     __ATOMIC_RELAXED);
    luajit_obstacles_poll(&self->classifier.obstacles);
}

/* Samples show more flushes than any polling would. */
static bool is_calm(void *state)
{
    const struct reader *self = state;
    return self->status->is_sampling || !self->vm.states.is_flushing;
}

static void refresh(void *state)
{
    struct reader *self = state;
    self->vm.states.sample = NULL;
    jittop_note(NULL,
                self->vm.interpreter.is_known
                    ? NULL
                    : "No Lua state was found yet. Only LuaJIT 2.1 for x86-64 can be read, in "
                      "its default GC64 mode.");
    /* The last figures stay when the last state ends, as it does when the process does. */
    if (self->vm.states.count) {
        luajit_caches_refresh(&self->caches);
        luajit_list_blacklisted(&self->classifier.obstacles);
    }
}

static void capture(const void *state, const struct sample *sample, struct capture *capture)
{
    luajit_capture(&((const struct reader *)state)->vm.interpreter, sample, capture);
}

static void walk(void *state, const struct sample *sample, struct stack *stack)
{
    struct reader *self = state;
    luajit_walk(&self->vm, sample, stack, &self->activity);
    if (!sample->is_forked) /* A child has a cache of its own at the same address. */
        luajit_caches_sample(&self->caches, &self->activity.running, sample->time);
}

static const struct cause *classify(void *state, const struct sample *sample,
                                    const struct stack *stack)
{
    struct reader *self = state;
    enum luajit_cause cause = luajit_classify(&self->classifier, sample, stack, &self->activity);
    return cause ? &luajit_causes[cause] : NULL;
}

static void explain(void *state, const struct sample *sample, const struct stack *stack,
                    const struct cause *cause, struct evidence *evidence)
{
    struct reader *self = state;
    (void)sample;
    luajit_give_evidence(&self->classifier, (enum luajit_cause)(cause - luajit_causes), stack,
                         &self->activity, evidence);
}

static bool list_code(void *state, const struct stack *stack, struct listing *listing)
{
    struct reader *self = state;
    (void)stack;
    self->vm.states.sample = NULL;
    return luajit_list_trace(&self->vm, &self->activity, listing);
}

static const char *name_code(void *state, uint64_t address)
{
    struct reader *self = state;
    return luajit_name_code(&self->vm, self->activity.global, address);
}

/* string.gsub keeps 8 KB on the stack. A full cache may be flushed many times a second. */
const struct vm_reader luajit_reader = {
    .name = "LuaJIT",
    .jit_options = "-joff|-jon|-jflush|-O|-O[0-3]|-O[-+][a-z]*|-O[a-z]*=[0-9]*",
    .stack_size = 12288,
    .poll_ms = 20,
    .toggles_protection = true,
    .recognise = recognise,
    .open = open_reader,
    .close = close_reader,
    .title = title,
    .poll = poll_reader,
    .is_calm = is_calm,
    .refresh = refresh,
    .capture = capture,
    .walk = walk,
    .classify = classify,
    .explain = explain,
    .wait_patterns = luajit_wait_patterns,
    .list_code = list_code,
    .name_code = name_code,
};
