/* The interpreter keeps its place in registers that C code preserves, so unwinding recovers them:
 * RBX points past the current instruction, R14 at the dispatch table, and R15 at the constants of
 * the Lua function or, during a call of a C function, at that. Traces keep only R14. */
#include "resolve.h"

#include "compiled.h"

struct walk {
    struct resolver *resolver;
    const struct sample *sample;
    struct native_stack stack;
    struct activity found;
    bool is_inside_c_call; /* The walk has passed a C function whose caller is not known. */
    bool has_entered_vm;   /* It has passed the code by which C calls Lua. */
};

/* Areas for machine code come and go faster than the mappings are read, so all code outside the
 * modules is taken for a trace's. */
static bool is_vm_code(void *data, uint64_t address)
{
    const struct resolver *resolver = data;
    return span_has(resolver->interpreter.span, address) ||
           !target_module_at(resolver->states.target, address);
}

static uint64_t current_instruction(const struct walk *walk)
{
    const struct native_frame *frame = &walk->stack.frame;
    bool is_early = !frame->is_caller &&
                    luajit_is_fetching(&walk->resolver->interpreter, frame->registers[RIP]);
    return frame->registers[RBX] - (is_early ? 0 : sizeof(instruction));
}

/* The innermost of the collector and the compiler counts. Either may have called a C function, such
 * as a finalizer or the handler of an event, and then their own caller is the place. */
static void take_native_calls(struct walk *walk)
{
    struct resolver *resolver = walk->resolver;
    struct activity *found = &walk->found;
    for (size_t i = 0; i < walk->stack.count; i++) {
        if (found->state == CPU_GC || found->state == CPU_COMPILER)
            return;
        enum cpu_state state = luajit_native_state(&resolver->interpreter, resolver->states.target,
                                                   &walk->stack.calls[i]);
        if (state != CPU_RUNTIME) {
            *found = (struct activity){.state = state};
            walk->is_inside_c_call = false;
        }
    }
}

static bool take_trace(struct walk *walk, uint64_t address)
{
    struct compiled_code code;
    struct activity *found = &walk->found;
    if (!luajit_compiled_at(&walk->resolver->functions, found->global, address, &code))
        return false;
    found->tier = luajit_trace_kinds[code.kind];
    found->position = code.position;
    const struct native_stack *stack = &walk->stack;
    if (found->state == CPU_RUNTIME && stack->count)
        found->opcode = luajit_handler_calls(&walk->resolver->interpreter, OP_TSETS,
                                             stack->calls[stack->count - 1].address)
                            ? "TSETV"
                            : code.opcode;
    return true;
}

/* Traces call a few routines within the interpreter, which leave the stack as it is. */
static bool take_trace_helper(struct walk *walk)
{
    const struct native_frame *frame = &walk->stack.frame;
    if (frame->is_caller || frame->registers[RIP] < walk->resolver->interpreter.trace_end.end)
        return false;
    uint64_t caller = sample_u64(walk->sample, frame->registers[RSP]) - 1;
    if (target_module_at(walk->resolver->states.target, caller) || !take_trace(walk, caller))
        return false;
    walk->found.state = CPU_RUNTIME;
    return true;
}

/* The function that handles an exit has three words on its stack: the compiler, the saved
 * registers, and the instruction to go on at. That is set once a protected call has returned. */
static void take_exit(struct walk *walk, bool is_restoring)
{
    enum { FRAME_WORDS = 32 };
    struct activity *found = &walk->found;
    uint64_t saved = walk->stack.frame.registers[RSP];
    uint64_t compiler = found->global + walk->resolver->states.layout.compiler;
    if (found->state == CPU_RUNTIME || found->state == CPU_INTERPRETED)
        *found = (struct activity){CPU_RUNTIME, found->global, .symbol = TRACE_EXIT_SYMBOL};
    for (uint64_t i = 3; i < FRAME_WORDS && !is_restoring; i++) {
        uint64_t words[3];
        sample_read(walk->sample, saved - i * sizeof *words, words, sizeof words);
        if (words[0] == compiler && words[1] == saved)
            found->position = luajit_position_of(&walk->resolver->functions, words[2]);
    }
}

/* After a jump, the instruction before RBX is not the one that is being carried out. For a
 * for loop it is the loop's head, and so on the same line. */
static bool take_instruction(struct walk *walk)
{
    const struct interpreter *interpreter = &walk->resolver->interpreter;
    const struct native_frame *frame = &walk->stack.frame;
    uint64_t address = current_instruction(walk);
    unsigned opcode = opcode_of(target_u32(walk->resolver->states.target, address));
    const char *name = luajit_opcode_name(interpreter, opcode);
    int handler = luajit_handler_at(interpreter, frame_address(frame));
    if (handler >= 0 && !frame->is_caller &&
        !luajit_is_dispatching(interpreter, frame->registers[RIP])) {
        const char *handled = luajit_opcode_name(interpreter, (unsigned)handler);
        bool is_current = (name && strcmp(name, handled) == 0) ||
                          (handler <= OP_ISF && opcode == OP_JMP) || opcode == OP_CALL ||
                          (handler >= OP_FORL && handler < OP_LOOP);
        address += is_current ? 0 : sizeof(instruction);
        name = handled;
    }
    walk->found.position = luajit_position_of(&walk->resolver->functions, address);
    if (walk->found.state == CPU_INTERPRETED || walk->found.position.function)
        walk->found.opcode = handler >= 0 || walk->found.position.function ? name : NULL;
    return walk->found.position.function;
}

/* A trace would do what the FFI does in a few instructions, so that time is its caller's. */
static bool is_ffi_work(const struct walk *walk, const char *name)
{
    return name && (strncmp(name, "FFI ", 4) == 0 || strncmp(name, "ffi.", 4) == 0) &&
           (!walk->stack.count ||
            walk->stack.calls[0].module == walk->resolver->interpreter.module);
}

/* Takes the call of a C function from what was seen of Lua's stack, unless its caller is known. */
static bool take_c_call(struct walk *walk, uint64_t key)
{
    struct resolver *resolver = walk->resolver;
    struct activity *found = &walk->found;
    const struct c_caller *caller =
        found->position.function
            ? NULL
            : luajit_caller_of(&resolver->c_functions, found->global, key, walk->sample->time);
    if (!caller && walk->has_entered_vm)
        return false;
    if (caller) {
        key = caller->callee;
        found->position = luajit_position_of(&resolver->functions, caller->call);
        found->is_crossing = caller->is_stitched || walk->has_entered_vm;
    }

    const char *name = luajit_c_function_name(&resolver->c_functions, found->global, key);
    bool is_ffi_call = name && strcmp(name, FFI_CALL) == 0;
    if (name && !(found->symbol && (is_ffi_call || walk->has_entered_vm)))
        found->symbol = name;
    found->callee = name ? name : "a C function";
    bool is_assembly = key - found->global <= resolver->states.layout.end;
    found->opcode = is_assembly || is_ffi_work(walk, name) ? "CALL" : "FUNCC";
    return found->position.function;
}

/* The header is within the state's block. Each function that is written in assembly has its own,
 * and leaves R15 alone. All that are written in C share one, and until its handler has loaded the
 * function, only the frame in RDX tells which it is. */
static bool take_c_function(struct walk *walk, uint64_t header)
{
    struct resolver *resolver = walk->resolver;
    const struct native_frame *frame = &walk->stack.frame;
    uint64_t held = frame->registers[R15];
    bool holds_code = target_module_at(resolver->states.target, held);
    bool is_assembly = header - walk->found.global >= resolver->states.layout.dispatch;
    if (!is_assembly && take_c_call(walk, holds_code ? held : frame->registers[RDX]))
        return true;
    if (!holds_code)
        walk->found.position = luajit_position_by_constants(&resolver->functions, held);
    return is_assembly ? take_c_call(walk, header) : walk->found.position.function != 0;
}

/* While a C function returns, RBX holds the kind and size of its frame. */
static bool take_return(struct walk *walk)
{
    const struct native_frame *frame = &walk->stack.frame;
    return !frame->is_caller &&
           luajit_caller_of(&walk->resolver->c_functions, walk->found.global, frame->registers[RDX],
                            walk->sample->time) &&
           take_c_call(walk, frame->registers[RDX]);
}

/* Returns false if the frame is the interpreter's, and belongs to no Lua function that is known. */
static bool take_frame(struct walk *walk, bool is_restoring)
{
    const struct interpreter *interpreter = &walk->resolver->interpreter;
    const struct native_frame *frame = &walk->stack.frame;
    uint64_t address = frame_address(frame);
    uint64_t current = current_instruction(walk);
    if (span_has(interpreter->exit_handler, address)) {
        take_exit(walk, is_restoring);
        return true;
    }
    if (!span_has(interpreter->span, address)) {
        if (!walk->is_inside_c_call)
            take_trace(walk, address);
        return true;
    }
    if (walk->is_inside_c_call || luajit_is_protected_call(interpreter, frame->registers[RIP]))
        return false;
    if (span_has(interpreter->callbacks, address)) {
        walk->found.state = walk->found.state == CPU_INTERPRETED ? CPU_RUNTIME : walk->found.state;
        walk->found.symbol = CALLBACK_SYMBOL;
        walk->has_entered_vm = true;
        return false;
    }
    if (take_trace_helper(walk))
        return true;
    if (current - walk->found.global < interpreter->layout.end) {
        walk->is_inside_c_call = !take_c_function(walk, current);
        return !walk->is_inside_c_call;
    }
    if (take_instruction(walk) || take_return(walk))
        return true;
    walk->has_entered_vm = true;
    return false;
}

/* Other libraries generate code too, as PCRE does in nginx. Only a trace has a state in R14. */
static void take_innermost(struct walk *walk)
{
    struct resolver *resolver = walk->resolver;
    const uint64_t *registers = walk->sample->registers;
    struct activity *found = &walk->found;
    found->symbol = walk->stack.symbol;
    if (span_has(resolver->interpreter.span, registers[RIP]))
        found->state = CPU_INTERPRETED;
    else if (walk->stack.count || (resolver->interpreter.code &&
                                   !luajit_state_dispatching(&resolver->states, registers[R14])))
        found->state = CPU_RUNTIME;
    else
        found->state = CPU_COMPILED;
}

/* A few of LuaJIT's own functions are written in Lua. Their time is their caller's. */
static void take_lua_builtin(struct walk *walk)
{
    struct resolver *resolver = walk->resolver;
    struct activity *found = &walk->found;
    if (!luajit_is_builtin(&resolver->functions, found->position.function))
        return;
    uint64_t key = found->position.function;
    const struct c_caller *caller =
        luajit_caller_of(&resolver->c_functions, found->global, key, walk->sample->time);
    found->symbol = luajit_c_function_name(&resolver->c_functions, found->global, key);
    if (caller)
        found->position = luajit_position_of(&resolver->functions, caller->call);
}

struct activity luajit_resolve(struct resolver *resolver, const struct sample *sample)
{
    enum { MOST_VM_FRAMES = 6 };
    struct interpreter *interpreter = &resolver->interpreter;
    if (!interpreter->code) {
        luajit_state_dispatching(&resolver->states, sample->registers[R14]);
        luajit_interpreter_learn(interpreter, &resolver->states);
    }

    struct walk walk = {.resolver = resolver, .sample = sample};
    struct native_frame frame = unwind_start(sample);
    bool is_copying = false;
    for (int i = 0; i < MOST_VM_FRAMES; i++) {
        bool is_in_vm = unwind_from(sample, frame, is_vm_code, resolver, &walk.stack);
        if (i == 0) {
            take_innermost(&walk);
            is_copying = walk.stack.count && walk.stack.calls[0].module != interpreter->module;
        }
        take_native_calls(&walk);
        frame = walk.stack.frame;
        if (is_in_vm)
            walk.found.global = luajit_state_dispatching(&resolver->states, frame.registers[R14]);
        /* The exit handler's own protected call is the one that restores the interpreter. */
        bool is_restoring = i > 0 && walk.found.state != CPU_COMPILER && walk.found.state != CPU_GC;
        if (!is_in_vm || !walk.found.global ||
            take_frame(&walk, is_restoring || !frame.is_caller) || !unwind_step(sample, &frame))
            break;
    }
    if (is_copying && walk.found.opcode && strcmp(walk.found.opcode, "CAT") == 0)
        walk.found.symbol = STRING_COPY_SYMBOL;
    if (walk.found.state == CPU_COMPILER)
        walk.found.opcode = NULL;
    take_lua_builtin(&walk);
    return walk.found;
}
