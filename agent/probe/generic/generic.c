#include "agent/probe/generic/generic.h"

#include "agent/probe/generic/hints.h"
#include "agent/probe/generic/host_names.h"
#include "agent/probe/generic/perf_map.h"
#include "agent/probe/kit/listing.h"
#include "agent/probe/kit/wait.h"

#include <stdlib.h>

#define PROFILE "generated code"

/* libffi, which many programs without a JIT link, keeps its trampolines in a page or two. */
enum { FFI_TRAMPOLINES_SIZE = 4 * PAGE };

struct generic {
    struct target *target;
    struct host_names host_names;
    struct perf_map perf_map;
    bool has_code;
    bool has_run_code, has_hint; /* A sample was in generated code; the note on names is up. */
    struct span innermost_code;  /* of the last walk */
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
    struct generic *generic = xcalloc(1, sizeof *generic);
    generic->target = generic->host_names.target = target;
    (void)status;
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
    host_names_poll(&generic->host_names);
    perf_map_poll(&generic->perf_map);
}

static void update_hint(struct generic *generic)
{
    bool lacks_names = generic->has_run_code && generic->perf_map.file < 0 &&
                       !generic->host_names.lists.count && !target_memory_error(generic->target);
    if (lacks_names)
        note_how_to_get_names(generic->target);
    else if (generic->has_hint)
        jittop_note(builtin_shapes[TABLE_CPU].name, NULL);
    generic->has_hint = lacks_names;
}

static void refresh(void *state)
{
    struct generic *generic = state;
    if (target_has_ended(generic->target))
        return;
    update_hint(generic);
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

/* Names the VM's own code at an address. Code of which the VM has said nothing has no function. */
static struct host_name name_at(struct generic *generic, const struct sample *sample,
                                uint64_t address)
{
    struct host_name name = {0};
    if (host_names_find(&generic->host_names, address, sample->target_time, &name))
        return name;
    name.state = target_module_at(generic->target, address) ? CPU_UNKNOWN : CPU_COMPILED;
    name.texts[NAMED_FUNCTION] =
        perf_map_find(&generic->perf_map, address, sample->time, &name.span);
    return name;
}

static struct stack_frame frame_of(struct store *store, const struct host_name *name)
{
    const char *const *texts = name->texts;
    struct function function = {
        .name = texts[NAMED_FUNCTION], .file = texts[NAMED_FILE], .is_own = true};
    return (struct stack_frame){store_function(store, function),
                                store_text(store, texts[NAMED_TIER]), .line = name->line};
}

static void describe_innermost(struct generic *generic, const struct host_name *name,
                               struct stack *stack)
{
    struct store *store = target_store(generic->target);
    /* What the compiler or the collector calls is still its work. */
    if (!stack->native.count || name->state == CPU_COMPILER || name->state == CPU_GC)
        stack->state = name->state;
    stack->opcode = store_text(store, name->texts[NAMED_OPCODE]);
    stack->tier = store_text(store, name->texts[NAMED_TIER]);
    generic->innermost_code = name->span;
    generic->has_run_code = true;
    if (name->state == CPU_COMPILED)
        stack->code_address = frame_address(&stack->native.frame);
}

/* The walk ends at code that has no function, such as an interpreter, whose frames it cannot tell.
 */
static void walk(void *state, const struct sample *sample, struct stack *stack)
{
    struct generic *generic = state;
    host_names_advance(&generic->host_names, sample->target_time);
    if (!stack_unwind_to_vm(stack, sample, is_named, generic))
        return;
    struct native_stack between;
    between.frame = stack->native.frame;
    do {
        struct host_name name = name_at(generic, sample, frame_address(&between.frame));
        if (!stack->count)
            describe_innermost(generic, &name, stack);
        if (!stack_push(stack, frame_of(target_store(generic->target), &name)) ||
            !unwind_step_by_code(sample, &between.frame))
            return;
    } while (unwind_from(sample, between.frame, is_named, generic, &between));
    stack->is_whole = between.is_at_root;
}

static bool list_code(void *state, const struct stack *stack, struct listing *listing)
{
    const struct generic *generic = state;
    listing_name(listing, stack->frames[0].function, stack->frames[0].tier, NULL);
    listing_add_position(listing, generic->innermost_code.start, stack->frames, 1, NO_BYTECODE);
    return listing_add_code(listing, generic->innermost_code, NULL);
}

static const char *name_code(void *state, uint64_t address)
{
    struct generic *generic = state;
    struct sample now = {.time = UINT64_MAX, .target_time = UINT64_MAX};
    return name_at(generic, &now, address).texts[NAMED_FUNCTION];
}

/* Nothing tells a condition for work from one for a result, and the first is the usual kind. */
static const struct wait_pattern wait_patterns[] = {
    {"*pthread_cond_*wait*|*pthread_*join*|*sem_*wait*", WAIT_IDLE, NULL}, {0}};

const struct vm_reader generic_reader = {.name = "JIT",
                                         .stack_size = 16384,
                                         .recognise = recognise,
                                         .open = open_generic,
                                         .close = close_generic,
                                         .title = title,
                                         .poll = poll_names,
                                         .refresh = refresh,
                                         .walk = walk,
                                         .wait_patterns = wait_patterns,
                                         .list_code = list_code,
                                         .name_code = name_code};
