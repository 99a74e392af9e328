/* A walk unwinds to the innermost native frame of the VM. That is a trace's or the interpreter's,
 * and tells where on Lua's own stack to begin. All callers are on that stack, also those of C. */
#include "walk.h"

#include "tables/tables.h"

/* ---- Native frames -------------------------------------------------------------------------- */

/* Areas for machine code come and go faster than the mappings are read, so all code outside the
 * modules is taken for a trace's. */
static bool is_vm_code(void *data, uint64_t address)
{
    const struct luajit *vm = data;
    return span_has(vm->interpreter.span, address) || !target_module_at(vm->states.target, address);
}

/* The innermost of the collector and the compiler counts. */
static void take_native_calls(struct walk *walk, const struct native_stack *native)
{
    for (size_t i = 0; i < native->count && walk->stack->state == CPU_RUNTIME; i++)
        walk->stack->state = luajit_native_state(&walk->vm->interpreter, &native->calls[i]);
}

/* The VM's own C code makes protected calls through the interpreter, and those frames are passed.
 */
static bool unwind(struct walk *walk)
{
    enum { MOST_PROTECTED_CALLS = 6 };
    struct stack *stack = walk->stack;
    bool is_found = stack_unwind_to_vm(stack, walk->sample, is_vm_code, walk->vm);
    take_native_calls(walk, &stack->native);
    walk->frame = stack->native.frame;
    for (int i = 0; i < MOST_PROTECTED_CALLS && is_found && walk->frame.is_caller &&
                    luajit_is_protected_call(&walk->vm->interpreter, walk->frame.registers[PC]);
         i++) {
        struct native_stack outer;
        if (!unwind_step(walk->sample, &walk->frame))
            return false;
        is_found = unwind_from(walk->sample, walk->frame, is_vm_code, walk->vm, &outer);
        take_native_calls(walk, &outer);
        walk->frame = outer.frame;
        stack->is_whole = outer.is_at_root;
    }
    return is_found;
}

/* ---- Lua frames ----------------------------------------------------------------------------- */

/* Returns whether it has reached the bottom of the thread. */
static bool push_frames(struct walk *walk, size_t *lua_frames)
{
    struct activity *found = walk->found;
    struct stack_frame frame;
    for (size_t i = 0; i < MOST_FRAMES && !luajit_is_at_bottom(&walk->at); i++) {
        if (!luajit_describe_frame(&walk->at, &frame) ||
            (frame.function && !stack_push(walk->stack, frame)))
            return false;
        if (frame.function && frame.function->is_builtin && walk->stack->count == 1 &&
            walk->at.site)
            walk->stack->symbol = found->callee = frame.function->name;
        if (frame.function && !frame.function->is_builtin && (*lua_frames)++ == found->site_count &&
            found->site_count < NEAREST_SITES && walk->at.site)
            found->sites[found->site_count++] = walk->at.site;
        if (!luajit_step_out(&walk->at))
            return false;
    }
    return luajit_is_at_bottom(&walk->at);
}

static void push_threads(struct walk *walk)
{
    const struct running *running = &walk->found->running;
    size_t lua_frames = 0;
    bool is_whole = push_frames(walk, &lua_frames);
    for (size_t i = 1; is_whole && i < running->count; i++) {
        walk->at = (struct cursor){walk->vm, walk->sample, running->threads[i], walk->sample->time,
                                   .base = running->threads[i]->base};
        is_whole = push_frames(walk, &lua_frames);
    }
    walk->stack->is_whole = is_whole && running->is_whole;
}

/* Another native thread may be the one that runs the state. */
static void find_threads(struct walk *walk, bool has_frame)
{
    struct luajit *vm = walk->vm;
    struct activity *found = walk->found;
    struct running running = luajit_running(&vm->interpreter, walk->sample);
    uint64_t global =
        has_frame ? luajit_state_dispatching(&vm->states, walk->frame.registers[DISPATCH]) : 0;
    const struct mapping *mapping =
        target_mapping_at(vm->states.target, walk->sample->registers[SP]);
    if (running.count &&
        (global ? global == running.global
                : !mapping || span_has(mapping->span, entry_of(running.threads[0])))) {
        found->running = running;
        walk->at.thread = running.threads[0];
        global = running.global;
    }
    found->global = global;
}

/* Without a capture, nothing tells whether a sample came before the latest flush or after it. */
static bool has_lost_traces(const struct states *states, const struct running *then)
{
    struct compiler now;
    return states->is_flushing &&
           (!then->count || !luajit_read_compiler(states, then->global, &now) ||
            luajit_was_flushed(luajit_extent_of(then->compiler), luajit_extent_of(&now)));
}

/* Traces call a few routines within the interpreter, which leave the native stack as it is. */
static uint64_t trace_that_called(const struct walk *walk)
{
    const struct native_frame *frame = &walk->frame;
    if (frame->is_caller || frame->registers[PC] < walk->vm->interpreter.trace_end.end)
        return 0;
    uint64_t call = sample_u64(walk->sample, frame->registers[SP]) - 1;
    return target_module_at(walk->vm->states.target, call) ||
                   (walk->at.thread && !walk->found->running.calls->trace_base)
               ? 0
               : call;
}

static void begin(struct walk *walk, bool has_frame)
{
    const struct interpreter *interpreter = &walk->vm->interpreter;
    struct stack *stack = walk->stack;
    uint64_t code = has_frame ? frame_address(&walk->frame) : 0;
    if (span_has(interpreter->exit_handler, code)) {
        luajit_begin_at_exit(walk);
    } else if (span_has(interpreter->callbacks, code)) {
        luajit_begin_at_callback(walk);
    } else if (span_has(interpreter->span, code) && trace_that_called(walk)) {
        stack->state = CPU_RUNTIME;
        luajit_begin_in_trace(walk, trace_that_called(walk));
    } else if (span_has(interpreter->span, code)) {
        luajit_begin_in_interpreter(walk);
    } else if (!walk->at.thread || walk->found->running.calls->trace_base) {
        luajit_begin_in_trace(walk, code);
    } else {
        luajit_begin_in_c_code(walk);
    }
}

void luajit_walk(struct luajit *vm, const struct sample *sample, struct stack *stack,
                 struct activity *found)
{
    *found = (struct activity){0};
    if (!vm->interpreter.is_known) {
        luajit_state_dispatching(&vm->states, sample->registers[DISPATCH]);
        luajit_interpreter_learn(&vm->interpreter, &vm->states);
    }
    luajit_helpers_learn(&vm->helpers, &vm->interpreter);

    struct walk walk = {vm, sample, stack, found, .at = {vm, sample, .time = sample->time}};
    bool has_frame = unwind(&walk);
    const struct native_stack *native = &stack->native;
    if (!vm->interpreter.is_known) { /* It cannot be told from other native code. */
        stack_clear(stack);
        stack->state = has_frame && !walk.frame.is_caller ? CPU_COMPILED : CPU_UNKNOWN;
        return;
    }
    find_threads(&walk, has_frame);
    vm->states.sample = sample;
    vm->states.has_lost_traces = has_lost_traces(&vm->states, &found->running);

    /* Other libraries generate code too, as PCRE does in nginx. Only a trace holds a state. */
    if (span_has(vm->interpreter.span, sample->registers[PC]))
        stack->state = CPU_INTERPRETED;
    else if (has_frame && !native->count)
        stack->state = luajit_state_dispatching(&vm->states, sample->registers[DISPATCH])
                           ? CPU_COMPILED
                       : vm->states.count ? CPU_RUNTIME
                                          : CPU_UNKNOWN;
    if (!walk.at.thread && !(has_frame && found->global))
        return;
    if (native->count)
        found->helper = luajit_helper_at(&vm->helpers, native->calls[native->count - 1].address);
    begin(&walk, has_frame);
    push_threads(&walk);
    if (is_outside_vm(vm, stack) && stack->opcode && strcmp(stack->opcode, "CAT") == 0)
        stack->symbol = STRING_COPY_SYMBOL;
}
