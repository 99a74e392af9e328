#include "agent/adapters/dotnet/walk.h"

#include "agent/adapters/dotnet/x86_64.h"

/* All that a walk needs of one address. A return address is kept under its last byte of the call.
 */
struct site {
    const struct compiled *compiled; /* or NULL in a stub */
    uint32_t line;
    struct way_out at_call, when_interrupted;
    uint64_t lasting_stamp; /* 0 if the code may be freed */
};

static uint64_t stamp_of(const struct code *code)
{
    return hash_number(hash_number(code->method, code->span.start), code->debug_info);
}

static uint64_t stamp_version(void *data, uint64_t start)
{
    struct code code;
    return dotnet_code_at(&((const struct dotnet *)data)->layout, start, &code) ? stamp_of(&code)
                                                                                : 0;
}

static bool fill_version(void *data, uint64_t start, void *value)
{
    struct dotnet *dotnet = data;
    struct compiled *compiled = value;
    struct code code;
    if (!dotnet_code_at(&dotnet->layout, start, &code) ||
        !(compiled->method = dotnet_method_at(&dotnet->methods, code.method)))
        return false;
    compiled->span = code.span;
    compiled->tier = code_tier(&dotnet->layout, &code);
    compiled->bounds = bounds_of(&dotnet->layout, &code);
    return true;
}

static uint64_t stamp_site(void *data, uint64_t address)
{
    const struct dotnet *dotnet = data;
    const struct site *known = cache_peek(dotnet->sites, address);
    return known && known->lasting_stamp ? known->lasting_stamp : stamp_version(data, address);
}

static bool fill_site(void *data, uint64_t address, void *value)
{
    struct dotnet *dotnet = data;
    struct target *target = dotnet->layout.target;
    struct site *site = value;
    struct code code;
    if (!dotnet_code_at(&dotnet->layout, address, &code) ||
        !(site->compiled = cache_get(dotnet->versions, code.span.start)))
        return false;
    site->line = compiled_line(
        site->compiled, bounds_il_offset(&site->compiled->bounds, address - code.span.start));
    site->at_call = site->when_interrupted =
        read_unwind_codes(target, code.unwind_codes, address - code.part_start);
    read_epilogue(target, address, code.span, &site->when_interrupted);
    site->lasting_stamp = code.may_be_freed ? 0 : stamp_of(&code);
    return true;
}

static bool fill_collector_call(void *data, uint64_t address, void *value)
{
    const struct layout *layout = &((const struct dotnet *)data)->layout;
    struct span function;
    *(bool *)value = module_function_at(layout->module, address, &function) &&
                     address_map_find(&layout->collector, function.start);
    return layout->collector.count > 0;
}

void dotnet_open_walk(struct dotnet *dotnet)
{
    static const struct cache_type version = {sizeof(struct compiled), stamp_version, fill_version},
                                   site = {sizeof(struct site), stamp_site, fill_site},
                                   collector_call = {sizeof(bool), NULL, fill_collector_call};
    struct store *store = target_store(dotnet->layout.target);
    dotnet->versions = cache_open(store, &version, dotnet);
    dotnet->sites = cache_open(store, &site, dotnet);
    dotnet->collector_calls = cache_open(store, &collector_call, dotnet);
}

/* Precompiled code is in a mapped file that is no ELF module. */
static bool is_managed(void *data, uint64_t address)
{
    const struct mapping *mapping =
        target_mapping_at(((const struct dotnet *)data)->layout.target, address);
    return mapping && mapping->is_executable && !mapping->module;
}

static enum cpu_state state_of_calls(const struct dotnet *dotnet, const struct native_stack *native)
{
    for (const struct native_function *call = native->calls; call < native->calls + native->count;
         call++) {
        const bool *is_collector = call->module == dotnet->layout.module
                                       ? cache_get(dotnet->collector_calls, call->address)
                                       : NULL;
        if (is_collector && *is_collector)
            return CPU_GC;
        if (call->module && strcmp(call->module->name, "libclrjit.so") == 0)
            return CPU_COMPILER;
    }
    return native->state;
}

static bool leave(const struct sample *sample, struct way_out way, struct native_frame *frame)
{
    uint64_t base = frame->registers[way.is_from_fp ? FP : SP],
             slot = base + (uint64_t)way.return_address;
    struct native_frame caller = {.is_caller = true};
    caller.registers[PC] = sample_u64(sample, slot);
    caller.registers[SP] = slot + sizeof slot;
    caller.registers[FP] =
        way.has_saved_fp ? sample_u64(sample, base + (uint64_t)way.saved_fp) : frame->registers[FP];
    if (!caller.registers[PC] || slot < frame->registers[SP])
        return false;
    *frame = caller;
    return true;
}

/* A stub passes a call on, or is a helper without a frame. Either way the return address is on top.
 */
static bool leave_stub(struct target *target, const struct sample *sample,
                       struct native_frame *frame)
{
    if (frame->is_caller || !code_follows_call(target, sample_u64(sample, frame->registers[SP])))
        return !frame->is_caller && unwind_step_by_code(sample, frame);
    return leave(sample, (struct way_out){0}, frame);
}

static bool step(struct dotnet *dotnet, const struct sample *sample, struct native_frame *frame,
                 struct stack *stack)
{
    uint64_t address = frame_address(frame);
    const struct site *site = cache_get_at(dotnet->sites, address, sample->time);
    if (!frame->is_caller) {
        dotnet->is_in_stub = !site && code_is_stub(&dotnet->layout, address);
        stack->state = dotnet->is_in_stub ? CPU_RUNTIME : CPU_COMPILED;
        stack->symbol = dotnet->is_in_stub ? "stub" : NULL;
    }
    if (!site)
        return dotnet->is_in_stub && leave_stub(dotnet->layout.target, sample, frame);
    const struct compiled *compiled = site->compiled;
    if (!compiled->method->is_glue) {
        if (!stack->count) {
            dotnet->innermost = compiled;
            stack->code_address = address;
        }
        if (!stack_push(stack, (struct stack_frame){compiled->method->function,
                                                    dotnet_tier_names[compiled->tier], site->line,
                                                    .is_inlined = false}))
            return false;
    }
    return leave(sample, frame->is_caller ? site->at_call : site->when_interrupted, frame);
}

/* The core takes an unbroken run of the collector's samples for one pause. That is wrong while the
 * collector has most of the time and begins anew several times in each drain. */
static void tell_collections_apart(struct dotnet *dotnet, const struct sample *sample,
                                   struct stack *stack)
{
    const struct collecting *before = &dotnet->collecting_before;
    dotnet->collecting.samples += !sample->is_waiting;
    dotnet->collecting.collector_samples += !sample->is_waiting && stack->state == CPU_GC;
    bool is_first_drain = !before->count;
    if (stack->state == CPU_GC && dotnet->collecting.begun > 1 &&
        (is_first_drain || 2 * before->collector_samples > before->samples))
        stack->collection = sample->time;
}

void dotnet_walk(void *state, const struct sample *sample, struct stack *stack)
{
    struct dotnet *dotnet = state;
    dotnet->innermost = NULL;
    dotnet->is_in_stub = false;
    bool is_found = stack_unwind_to_vm(stack, sample, is_managed, dotnet);
    if (stack->native.count)
        stack->state = state_of_calls(dotnet, &stack->native);
    tell_collections_apart(dotnet, sample, stack);
    if (!is_found)
        return;
    struct native_stack between;
    between.frame = stack->native.frame;
    do {
        if (!step(dotnet, sample, &between.frame, stack))
            return;
    } while (unwind_from(sample, between.frame, is_managed, dotnet, &between));
    stack->is_whole = between.is_at_root;
}
