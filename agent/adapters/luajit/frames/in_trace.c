#include "../objects/bytecode.h"
#include "../tables/tables.h"
#include "innermost.h"

/* A trace moves its base just before it returns or goes on to another. Then the snapshot does not
 * lead back to the closure that is there, unless a tail call has replaced that. */
static void begin_at_checkpoint(struct walk *walk, struct checkpoint checkpoint, uint64_t base)
{
    const struct trace *trace = &walk->found->trace;
    luajit_enter_trace(&walk->at, trace, checkpoint, base);
    struct cursor outermost = walk->at;
    while (outermost.base > base && luajit_step_out(&outermost))
        continue;
    if (!walk->at.thread || luajit_is_frame_of(&walk->at, base, outermost.site) ||
        luajit_constant_in(&walk->vm->states, trace, &checkpoint.snapshot, 0))
        return;
    walk->at.base = base;
    walk->at.site = luajit_is_frame_of(&walk->at, base, checkpoint.site) ? checkpoint.site : NULL;
}

/* A trace asks once for the collector, ahead of all that it allocates. */
static struct checkpoint first_allocation(struct walk *walk, struct checkpoint asked,
                                          enum opcode *kind)
{
    enum { MOST_STRETCHES = 32 };
    const struct trace *trace = &walk->found->trace;
    unsigned end = (unsigned)smaller(asked.number + MOST_STRETCHES, trace->snapshot_count);
    for (unsigned stretch = asked.number; stretch < end; stretch++)
        if ((*kind = luajit_allocation_in(&walk->vm->states, trace, stretch)))
            return luajit_checkpoint(&walk->vm->functions, trace, stretch, walk->at.time);
    return asked;
}

/* What a helper works for tells which instruction of its stretch has called it. */
static struct checkpoint place_helper(struct walk *walk, uint64_t code, struct checkpoint otherwise)
{
    const struct functions *functions = &walk->vm->functions;
    const struct trace *trace = &walk->found->trace;
    const struct helper *helper = walk->found->helper;
    const char *dot = helper && helper->builtin ? strrchr(helper->builtin, '.') : NULL;
    const char *key = dot ? dot + 1 : helper ? helper->builtin : NULL;
    enum opcode kind = helper ? helper->opcode : 0;
    struct checkpoint from = luajit_checkpoint(
        functions, trace, luajit_stretch_at(&walk->vm->states, trace, code), walk->at.time);
    if (walk->stack->state == CPU_GC)
        otherwise = from = first_allocation(walk, from, &kind);
    const struct site *next =
        luajit_checkpoint(functions, trace, from.number + 1, walk->at.time).site;
    from.site = from.site && (kind || key)
                    ? luajit_site_ahead(functions, from.site, next, kind, key)
                    : NULL;
    if (kind && (from.site || kind != OP_CAT)) /* Builtins make strings with the same helpers. */
        walk->stack->opcode = luajit_opcode_name(walk->vm->states.layout.first_header, kind);
    return from.site ? from : otherwise;
}

/* A trace notes its number as it begins. Without a capture, only the address tells which it is. */
static bool find_trace(struct walk *walk, uint64_t code)
{
    struct activity *found = walk->found;
    const struct states *states = &walk->vm->states;
    const struct running *running = &found->running;
    walk->stack->code_address = code;
    if (running->count && luajit_trace_numbered(states, found->global,
                                                (uint32_t)running->state->activity, &found->trace)) {
        /* Code without unwind data hides where it was called from, but the trace's frame is of a
         * known size. */
        uint64_t top = entry_of(running->threads[0]) - TRACE_SAVES - found->trace.stack_adjustment;
        uint64_t call = sample_u64(walk->sample, top - SLOT) - 1;
        if (trace_has(&found->trace, code))
            return true;
        if (walk->stack->state != CPU_COMPILED && trace_has(&found->trace, call)) {
            walk->stack->code_address = call;
            return true;
        }
    }
    return code && luajit_trace_around(states, found->global, code, &found->trace);
}

void luajit_begin_in_trace(struct walk *walk, uint64_t code)
{
    struct activity *found = walk->found;
    struct stack *stack = walk->stack;
    uint64_t base = walk->at.thread ? found->running.calls->trace_base : PAGE;
    if (!(found->is_in_trace = find_trace(walk, code))) {
        stack->code_address = 0;
        walk->at.base = base;
        return;
    }
    struct checkpoint checkpoint =
        luajit_checkpoint_at(walk->vm, &found->trace, stack->code_address, walk->at.time);
    if (stack->state != CPU_COMPILED)
        checkpoint = place_helper(walk, stack->code_address, checkpoint);
    if (found->helper && stack->state == CPU_RUNTIME)
        stack->symbol = found->helper->symbol;
    const struct native_stack *native = &stack->native;
    if (found->helper)
        push_builtin(walk, found->helper->builtin);
    else if (native->count && stack->state == CPU_RUNTIME &&
             native->calls[native->count - 1].module != walk->vm->interpreter.module)
        push_builtin(walk, native->symbol);
    begin_at_checkpoint(walk, checkpoint, base);
}

/* The exit handler raises the thread's base once it has made the snapshot's frames. */
void luajit_begin_at_exit(struct walk *walk)
{
    struct activity *found = walk->found;
    const struct running *running = &found->running;
    if (walk->stack->state == CPU_RUNTIME || walk->stack->state == CPU_INTERPRETED) {
        walk->stack->state = CPU_RUNTIME;
        walk->stack->symbol = TRACE_EXIT_SYMBOL;
    }
    if (!walk->at.thread)
        return;
    walk->at.base = running->calls->trace_base ? running->calls->trace_base : walk->at.thread->base;
    if (!luajit_trace_numbered(&walk->vm->states, found->global, running->compiler->exited_trace,
                               &found->trace))
        return;
    struct checkpoint checkpoint = luajit_checkpoint(&walk->vm->functions, &found->trace,
                                                     running->compiler->exit, walk->at.time);
    if (luajit_is_frame_of(&walk->at, walk->at.base, checkpoint.site))
        walk->at.site = checkpoint.site;
    else if (checkpoint.site)
        begin_at_checkpoint(walk, checkpoint, walk->at.base);
    walk->at.is_leaving_trace = true;
}
