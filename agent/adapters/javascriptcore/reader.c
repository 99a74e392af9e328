/* Reads JavaScriptCore from outside, for the probe. */
#include "agent/probe/reader.h"

#include "agent/adapters/common/mode.h"
#include "causes.h"
#include "evidence.h"
#include "explain.h"
#include "listing.h"
#include "objects/builtins.h"
#include "tables/discards.h"
#include "tables/exits.h"
#include "tables/statistics.h"
#include "waits.h"
#include "webkitgtk.h"
#include "x86_64.h"

#include <stdio.h>
#include <stdlib.h>

/* It takes so many samples in JavaScript to tell what they lack. */
enum { ENOUGH_SAMPLES = 100 };

struct jsc_reader {
    struct jsc_vm vm;
    struct jsc_walker walker;
    struct jsc_causes causes;
    struct jsc_discards discards;
    struct jsc_exit_counts exits;
    struct jsc_callees callees;
    const struct watch_status *status;
    bool has_adapter; /* It counts the exits, from inside. */
    char title[64];
};

/* Linux keeps the last 15 letters of a long name. */
static const struct state_pattern thread_states[] = {
    {"JITWorker", CPU_COMPILER},
    {"t Helper Thread", CPU_COMPILER}, /* "Wasm Worklist Helper Thread" */
    {"HeapHelper", CPU_GC},
    {"ollector Thread", CPU_GC}, /* "JSC Heap Collector Thread" */
    {0}};

/* The collector's own functions are not exported, but those through which it is entered are. */
static const struct state_pattern symbol_states[] = {
    {"JSC::LocalAllocator::allocateSlowCase", CPU_GC},
    {"JSC::CompleteSubspace::allocateSlow", CPU_GC},
    {"JSC::Heap::collect*", CPU_GC},
    {"JSC::Heap::stopIfNecessarySlow", CPU_GC},
    {"JSC::Heap::acquireAccessSlow", CPU_GC},
    {"JSC::Heap::decrementDeferralDepthAndGCIfNeededSlow", CPU_GC},
    {"JSC::Heap::reportExtraMemoryAllocatedSlowCase", CPU_GC},
    {"JSC::Heap::sweepSynchronously", CPU_GC},
    {"JSC::SlotVisitor::*", CPU_GC},
    {0}};

static bool recognise(struct target *target)
{
    return target_module_exporting(target, WEBKITGTK_SYMBOL);
}

static bool read_target(void *target, uint64_t address, void *bytes, size_t size)
{
    return target_read(target, address, bytes, size);
}

static void open_vm(struct jsc_vm *vm, struct target *target, struct module *module,
                    unsigned minor_version)
{
    vm->target = target;
    vm->store = target_store(target);
    vm->memory = (struct jsc_memory){read_target, target, webkitgtk_release(minor_version)};
    jsc_library_open(&vm->library, target, module);
    vm->owners.by_builtin = ADDRESS_MAP(const char *);
    vm->owners.by_name = ADDRESS_MAP(const char *);
    vm->codes = cache_open(vm->store, &jsc_code_cache, vm);
    vm->functions = cache_open(vm->store, &jsc_function_cache, vm);
    vm->sites = cache_open(vm->store, &jsc_site_cache, vm);
    vm->hosts = cache_open(vm->store, &jsc_host_cache, vm);
    vm->regexps = cache_open(vm->store, &jsc_regexp_cache, vm);
    vm->literals = jsc_literals_open(vm);
}

static void *open_reader(struct target *target, const struct watch_status *status)
{
    static const char *const parts[] = {WEBKITGTK_VERSION_SYMBOLS};
    struct jsc_reader *reader = xcalloc(1, sizeof *reader);
    struct module *module = target_module_exporting(target, WEBKITGTK_SYMBOL);
    unsigned version[3];
    for (size_t i = 0; i < 3; i++)
        version[i] = constant_function(target, module_export(module, parts[i]));
    snprintf(reader->title, sizeof reader->title, "JavaScriptCore %u.%u.%u", version[0], version[1],
             version[2]);
    if (!version[0])
        reader->title[strlen("JavaScriptCore")] = '\0';

    open_vm(&reader->vm, target, module, version[1]);
    reader->causes = jsc_causes_open(&reader->vm);
    reader->discards = jsc_discards_open();
    reader->exits = jsc_exit_counts_open();
    reader->status = status;
    jsc_explain();
    jsc_explain_samples();
    return reader;
}

static void close_reader(void *state)
{
    struct jsc_reader *reader = state;
    address_map_clear(&reader->vm.owners.by_builtin);
    address_map_clear(&reader->vm.owners.by_name);
    jsc_classes_clear(&reader->vm.classes);
    address_map_clear(&reader->discards.cells);
    jsc_exit_counts_close(&reader->exits);
    free(reader);
}

static const char *title(void *state)
{
    return ((struct jsc_reader *)state)->title;
}

/* A child may inherit the variable without the adapter, which is loaded before the VM starts. */
static bool has_adapter(struct target *target)
{
    target_update_mappings(target);
    return mode_from_text(target_variable(target, "JITTOP_MODE")) >= MODE_FULL &&
           target_module_exporting(target, "jittop_javascriptcore_attach");
}

static void poll_reader(void *state)
{
    struct jsc_reader *reader = state;
    bool had_started = reader->vm.library.has_started;
    jsc_library_update(&reader->vm.library);
    if (reader->vm.library.has_started && !had_started)
        reader->has_adapter = has_adapter(reader->vm.target);
    jsc_statistics_poll(&reader->vm);
    if (reader->vm.library.has_started && !reader->has_adapter)
        jsc_exit_counts_poll(&reader->exits, &reader->vm, reader->status->is_sampling,
                             reader->walker.walks);
}

static const char *what_samples_lack(const struct jsc_walker *walker)
{
    if (walker->samples_in_vm < ENOUGH_SAMPLES)
        return NULL;
    if (!walker->samples_named)
        return "No functions: this JavaScriptCore is laid out otherwise "
               "than " WEBKITGTK_KNOWN_VERSIONS ", which jittop knows.";
    if (walker->samples_without_map > walker->samples_in_vm / 4)
        return "Optimised code may have only the nearest line that its checks tell. For exact "
               "ones, "
               "start the program with JSC_alwaysGeneratePCToCodeOriginMap=1.";
    return NULL;
}

static void refresh(void *state)
{
    struct jsc_reader *reader = state;
    jsc_statistics_refresh(&reader->vm);
    jittop_note("jittop.cpu", what_samples_lack(&reader->walker));
}

static void walk(void *state, const struct sample *sample, struct stack *stack)
{
    struct jsc_reader *reader = state;
    jsc_walk(&reader->walker, &reader->vm, sample, stack);
    if (reader->walker.sighting.level)
        jsc_discards_check(&reader->discards, &reader->vm, reader->walker.sighting.level->known);
}

static const struct cause *classify(void *state, const struct sample *sample,
                                    const struct stack *stack)
{
    struct jsc_reader *reader = state;
    return jsc_classify(&reader->causes, &reader->walker.sighting, sample, stack);
}

static void explain(void *state, const struct sample *sample, const struct stack *stack,
                    const struct cause *cause, struct evidence *evidence)
{
    (void)sample;
    struct jsc_reader *reader = state;
    if (stack_place(stack))
        jsc_give_evidence(&reader->vm, &reader->walker.sighting, stack, cause, evidence);
}

static bool list_code(void *state, const struct stack *stack, struct listing *listing)
{
    struct jsc_reader *reader = state;
    return stack->code_address &&
           jsc_list_code(&reader->vm, reader->walker.sighting.code, &reader->callees, listing);
}

static const char *name_code(void *state, uint64_t address)
{
    struct jsc_reader *reader = state;
    return jsc_name_code(&reader->vm, &reader->callees, address);
}

const struct vm_reader javascriptcore_reader = {
    .name = "JavaScriptCore",
    .jit_options = "--use*JIT=*|--thresholdFor*=*|--jitPolicyScale=*|--jitMemoryReservationSize=*|"
                   "--maximum*=*|--numberOf*=*|--alwaysGeneratePCToCodeOriginMap=*",
    .stack_size = 49152, /* The parser's frames are large, and so are those of a compiler in JS. */
    .thread_states = thread_states,
    .symbol_states = symbol_states,
    .recognise = recognise,
    .open = open_reader,
    .close = close_reader,
    .title = title,
    .poll = poll_reader,
    .refresh = refresh,
    .walk = walk,
    .classify = classify,
    .explain = explain,
    .wait_patterns = jsc_wait_patterns,
    .explain_wait = jsc_explain_wait,
    .list_code = list_code,
    .name_code = name_code,
};
