#include "../objects/bytecode.h"
#include "../tables/tables.h"
#include "innermost.h"
#include "passage.h"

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

/* What a helper works for tells which instruction of its stretch has called it. For the collector a
 * trace asks only once, ahead of all that it allocates. */
static struct passage place_helper(struct walk *walk, const struct traced *traced, uint64_t code)
{
    enum { MOST_STRETCHES = 32 };
    const struct states *states = &walk->vm->states;
    const struct helper *helper = walk->found->helper;
    const char *dot = helper && helper->builtin ? strrchr(helper->builtin, '.') : NULL;
    const char *key = dot ? dot + 1 : helper ? helper->builtin : NULL;
    enum opcode kind = helper ? helper->opcode : 0;
    unsigned stretch = luajit_stretch_at(states, traced->trace, code);
    for (int i = 0; walk->stack->state == CPU_GC && i < MOST_STRETCHES; i++, stretch++)
        if ((kind = luajit_allocation_in(states, traced->trace, stretch)))
            break;
    struct passage passage =
        kind || key ? luajit_passage_with(traced, stretch, kind, key) : (struct passage){0};
    /* Builtins make strings with the same helpers. */
    if (kind && (passage.first || kind != OP_CAT))
        walk->stack->opcode = luajit_opcode_name(states->layout.first_header, kind);
    return passage;
}

/* A sample is of the instruction before its address, unless it may have jumped there. */
static struct checkpoint place_code(struct walk *walk, uint64_t code)
{
    const struct trace *trace = &walk->found->trace;
    struct traced traced = {walk->vm, walk->found->global, trace, walk->at.time};
    uint64_t offset = code - trace->machine_code;
    if (walk->stack->state == CPU_COMPILED)
        return luajit_passage_at(&traced, code - (offset && offset != trace->loop_offset)).at;
    struct passage passage = place_helper(walk, &traced, code);
    return passage.first ? passage.at : luajit_passage_at(&traced, code).at;
}

/* A trace notes its number as it begins. Without a capture, only the address tells which it is. */
static bool find_trace(struct walk *walk, uint64_t code)
{
    struct activity *found = walk->found;
    const struct states *states = &walk->vm->states;
    const struct running *running = &found->running;
    walk->stack->code_address = code;
    if (running->count &&
        luajit_trace_numbered(states, found->global, (uint32_t)running->state->activity,
                              &found->trace)) {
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
    struct checkpoint checkpoint = place_code(walk, stack->code_address);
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
