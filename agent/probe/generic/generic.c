#include "agent/probe/generic/generic.h"

#include "agent/probe/generic/host_names.h"
#include "agent/probe/generic/perf_map.h"

#include <stdlib.h>

#define PROFILE "generated code"

/* libffi, which many programs without a JIT link, keeps its trampolines in a page or two. */
enum { FFI_TRAMPOLINES_SIZE = 4 * PAGE };

struct generic {
    struct target *target;
    const struct watch_status *status;
    struct host_names host_names;
    struct perf_map perf_map;
    bool has_code;
};

static uint64_t generated_size(struct target *target)
{
    size_t count;
    uint64_t size = 0;
    const struct mapping *mappings = target_mappings(target, &count);
    for (size_t i = 0; i < count; i++)
        size += mappings[i].is_generated ? mappings[i].span.end - mappings[i].span.start : 0;
    return size;
}

static bool recognise(struct target *target)
{
    uint64_t ignored = target_module_named(target, "libffi[.-]*") ? FFI_TRAMPOLINES_SIZE : 0;
    return generated_size(target) > ignored || has_agent(target);
}

static void *open_generic(struct target *target, const struct watch_status *status)
{
    struct generic *generic = allocate(1, sizeof *generic);
    generic->target = generic->host_names.target = target;
    generic->status = status;
    perf_map_open(&generic->perf_map, target);
    return generic;
}

static void close_generic(void *state)
{
    struct generic *generic = state;
    host_names_close(&generic->host_names);
    perf_map_close(&generic->perf_map);
    free(generic);
}

static const char *title(void *state)
{
    const struct generic *generic = state;
    const struct module *program = target_program(generic->target);
    return program ? program->name : NULL;
}

static void poll_names(void *state)
{
    struct generic *generic = state;
    if (!generic->status->is_sampling)
        return;
    host_names_poll(&generic->host_names);
    perf_map_poll(&generic->perf_map);
}

static void refresh(void *state)
{
    struct generic *generic = state;
    if (target_has_ended(generic->target))
        return;
    uint64_t bytes = target_generated_bytes(generic->target);
    if (bytes && !generic->has_code)
        jittop_describe("code", PROFILE, JITTOP_BYTES,
                        "Resident pages that are executable and belong to no program or library.");
    generic->has_code |= bytes > 0;
    if (generic->has_code)
        jittop_set(jittop_code_gauge(PROFILE), (int64_t)bytes);
}

static bool is_named(void *state, uint64_t address)
{
    const struct generic *generic = state;
    return ranges_find(&generic->host_names.ranges, address) != NULL;
}

/* Gives the labels of the VM's own code at an address. */
static struct cpu_labels labels_at(struct generic *generic, uint64_t address, uint64_t time)
{
    struct cpu_labels labels = {.state = CPU_COMPILED};
    if (!host_names_find(&generic->host_names, address, time, &labels)) {
        bool is_native = target_module_at(generic->target, address) != NULL;
        labels.state = is_native ? CPU_UNKNOWN : CPU_COMPILED;
        labels.function = perf_map_find(&generic->perf_map, address, time);
    }
    return labels;
}

static void resolve(void *state, const struct sample *sample, struct cpu_labels *labels)
{
    struct generic *generic = state;
    struct native_stack stack;
    host_names_advance(&generic->host_names, sample->time);
    if (unwind_to_vm(sample, is_named, generic, &stack))
        *labels = labels_at(generic, frame_address(&stack.frame), sample->time);
    if (!stack.count)
        return;
    /* What the compiler or the collector calls is still its work. */
    if (labels->state != CPU_COMPILER && labels->state != CPU_GC)
        labels->state = stack.state;
    labels->symbol = stack.symbol;
}

const struct vm_reader generic_reader = {.name = "JIT",
                                         .recognise = recognise,
                                         .open = open_generic,
                                         .close = close_generic,
                                         .title = title,
                                         .poll = poll_names,
                                         .refresh = refresh,
                                         .resolve = resolve};
