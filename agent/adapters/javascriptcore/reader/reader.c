/* Reads JavaScriptCore from outside, for the probe. */
#include "../explain.h"
#include "agent/adapters/common/mode.h"
#include "samples.h"
#include "statistics.h"

#include <stdio.h>
#include <stdlib.h>

/* It takes so many samples in JavaScript to tell what they lack. */
enum { ENOUGH_SAMPLES = 100 };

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
    return jsc_library_module(target);
}

static bool read_target(void *target, uint64_t address, void *bytes, size_t size)
{
    return target_read(target, address, bytes, size);
}

static void *open_reader(struct target *target, const struct watch_status *status)
{
    (void)status;
    struct jsc_reader *reader = allocate(1, sizeof *reader);
    reader->target = target;
    reader->exits_are_counted = mode_from_text(target_variable(target, "JITTOP_MODE")) == MODE_FULL;
    jsc_library_open(&reader->library, target);
    reader->memory =
        (struct jsc_memory){read_target, target, jsc_release_near(reader->library.version[1])};
    jsc_functions_open(&reader->functions, &reader->memory, target);
    jsc_explain();
    jsc_explain_samples();
    jittop_note("exits", JSC_HOW_TO_COUNT_EXITS);
    return reader;
}

static void close_reader(void *state)
{
    struct jsc_reader *reader = state;
    jsc_functions_clear(&reader->functions);
    jsc_library_close(&reader->library);
    free(reader);
}

static const char *title(void *state)
{
    struct jsc_reader *reader = state;
    const unsigned *version = reader->library.version;
    if (!version[0])
        return "JavaScriptCore";
    snprintf(reader->title, sizeof reader->title, "JavaScriptCore %u.%u.%u", version[0], version[1],
             version[2]);
    return reader->title;
}

static void poll_reader(void *state)
{
    struct jsc_reader *reader = state;
    jsc_library_update(&reader->library, reader->target);
    jsc_functions_trim(&reader->functions);
}

static const char *what_samples_lack(const struct jsc_reader *reader)
{
    if (reader->samples_in_vm < ENOUGH_SAMPLES)
        return NULL;
    if (!reader->samples_named)
        return "No functions: this JavaScriptCore is laid out otherwise than 2.48 to 2.52, which "
               "jittop knows.";
    if (reader->samples_without_map > reader->samples_in_vm / 4)
        return "Optimised code counts at the first line of the function that it was inlined into. "
               "For exact lines, start the program with JSC_alwaysGeneratePCToCodeOriginMap=1.";
    return NULL;
}

static void refresh(void *state)
{
    struct jsc_reader *reader = state;
    jsc_statistics_refresh(&reader->library, reader->target);
    jittop_note("jittop.cpu", what_samples_lack(reader));
}

static void resolve(void *state, const struct sample *sample, struct cpu_labels *labels)
{
    jsc_sample_label(state, sample, labels);
}

const struct vm_reader javascriptcore_reader = {
    .name = "JavaScriptCore",
    .stack_size = 24576, /* The parser's frames are large: with 8 KB, 15% of TypeScript is cut. */
    .thread_states = thread_states,
    .symbol_states = symbol_states,
    .recognise = recognise,
    .open = open_reader,
    .close = close_reader,
    .title = title,
    .poll = poll_reader,
    .refresh = refresh,
    .resolve = resolve,
};
