#include "cursor.h"

#include "../tables/tables.h"

void luajit_enter_trace(struct cursor *at, const struct trace *trace, struct checkpoint checkpoint,
                        uint64_t trace_base)
{
    at->trace = trace;
    at->snapshot = checkpoint.snapshot;
    at->trace_base = trace_base;
    at->base = trace_base + (uint64_t)checkpoint.depth * SLOT;
    at->site = checkpoint.site;
    at->is_near = checkpoint.is_near;
}

uint64_t luajit_slot_at(const struct cursor *at, uint64_t address)
{
    if (at->trace && address >= at->trace_base)
        return luajit_constant_in(&at->vm->states, at->trace, &at->snapshot,
                                  (unsigned)((address - at->trace_base) / SLOT) + 2);
    return at->thread ? sample_u64(at->sample, address) : 0;
}

bool luajit_closure_at(const struct cursor *at, uint64_t base, struct closure *closure)
{
    uint64_t address = object_in(luajit_slot_at(at, base - 2 * SLOT), CLOSURE_TAG);
    return address &&
           ((at->sample && sample_read(at->sample, address, closure, sizeof *closure)) ||
            target_read(at->vm->states.target, address, closure, sizeof *closure)) &&
           closure->tag == CLOSURE_TAG;
}

bool luajit_is_frame_of(const struct cursor *at, uint64_t base, const struct site *site)
{
    struct closure closure;
    return site && luajit_closure_at(at, base, &closure) && !closure.builtin &&
           closure.bytecode == address_in(site->in, 0);
}

static const struct site *site_before(const struct cursor *at, uint64_t next)
{
    return luajit_site_at(&at->vm->functions, next - sizeof(instruction), at->time);
}

/* A function with "..." has a second frame, which is linked to its first. */
bool luajit_step_out(struct cursor *at)
{
    enum { LAST_SPECIAL_CONTINUATION = 1, PCALL_DISTANCE = 2 * SLOT };
    uint64_t link = luajit_slot_at(at, at->base - SLOT);
    if (link % LINK_KINDS == VARARG_LINK) {
        at->base -= link - VARARG_LINK;
        link = luajit_slot_at(at, at->base - SLOT);
    }
    uint64_t kind = link % LINK_KINDS, distance = link - kind;
    at->site = NULL;
    at->builtin = NULL;
    at->is_stitched = at->is_near = false;
    if (link % sizeof(instruction) == 0) {
        if (!(at->site = site_before(at, link)) || !luajit_is_call(at->site->bytecode))
            return false;
        distance = (operand_a(at->site->bytecode) + 2) * SLOT;
    } else if (kind >= PCALL_LINK) {
        at->builtin = distance == PCALL_DISTANCE ? "pcall" : "xpcall";
    } else if (kind == CONTINUATION &&
               luajit_slot_at(at, at->base - 4 * SLOT) > LAST_SPECIAL_CONTINUATION) {
        if (!(at->site = site_before(at, luajit_slot_at(at, at->base - 3 * SLOT))))
            return false;
        at->is_stitched = luajit_is_call(at->site->bytecode);
    }
    if (!distance || distance >= at->base)
        return false;
    at->base -= distance;
    return at->thread ? is_base_in(at->thread, at->base) || (at->trace && at->base > at->trace_base)
                      : at->base >= at->trace_base;
}

bool luajit_is_at_bottom(const struct cursor *at)
{
    return at->thread && at->base == at->thread->stack + 2 * SLOT && !at->site && !at->builtin;
}

bool luajit_describe_frame(const struct cursor *at, struct stack_frame *frame)
{
    struct luajit *vm = at->vm;
    struct closure closure;
    const char *builtin = at->builtin;
    *frame = (struct stack_frame){0};
    if (at->trace && at->base >= at->trace_base && !at->is_leaving_trace) {
        frame->tier = luajit_trace_kinds[luajit_kind_of(at->trace)];
        frame->is_inlined = at->base > at->trace_base;
    }
    if (at->site) {
        frame->function = at->site->in->function;
        frame->line = at->site->line;
        frame->is_near = at->is_near;
        return true;
    }
    /* LuaJIT puts the thread in the place of the closure in frames that it makes for itself. */
    if (!builtin && !luajit_closure_at(at, at->base, &closure))
        return object_in(luajit_slot_at(at, at->base - 2 * SLOT), THREAD_TAG);
    if (!builtin && !closure.builtin) {
        const struct lua_function *function = luajit_function_at(
            &vm->functions, closure.bytecode - sizeof(struct prototype), at->time);
        return function && (frame->function = function->function);
    }
    builtin = builtin ? builtin : luajit_name_of_closure(&vm->builtins, &closure);
    frame->function = store_function(target_store(vm->states.target),
                                     (struct function){.name = builtin, .is_builtin = true});
    return frame->function || !builtin;
}
