#include "../objects/bytecode.h"
#include "../tables/tables.h"
#include "innermost.h"

/* After a jump, the instruction before the next is not the one that is being carried out. For a
 * for loop it is the loop's head, and so on the same line. */
static const struct site *interpreted_site(struct walk *walk)
{
    enum { HOT_CALL_MARK = 1 };
    const struct interpreter *interpreter = &walk->vm->interpreter;
    const struct native_frame *frame = &walk->frame;
    unsigned first_header = walk->vm->states.layout.first_header;
    uint64_t next = frame->registers[NEXT_BYTECODE], code = frame->registers[PC];
    if (frame->is_caller)
        next &= ~(uint64_t)HOT_CALL_MARK;
    else if (luajit_is_fetching(interpreter, code))
        next += sizeof(instruction);
    const struct site *site =
        luajit_site_at(&walk->vm->functions, next - sizeof(instruction), walk->at.time);
    unsigned opcode = site ? opcode_of(site->bytecode) : UINT8_MAX;
    const char *name = luajit_opcode_name(first_header, opcode);
    int handler = luajit_handler_at(interpreter, frame_address(frame));
    if (handler >= 0 && !frame->is_caller && !luajit_is_dispatching(interpreter, code)) {
        const char *handled = luajit_opcode_name(first_header, (unsigned)handler);
        bool is_entering = site && !site->index &&
                           (handler == OP_JLOOP || (handler >= OP_CALLM && handler <= OP_ITERC));
        bool is_current = is_entering || (name && strcmp(name, handled) == 0) ||
                          (handler <= OP_ISF && opcode == OP_JMP) ||
                          (site && luajit_is_call(site->bytecode)) ||
                          (handler >= OP_FORL && handler < OP_LOOP);
        const struct site *following =
            site && !is_current ? luajit_site_in(&walk->vm->functions, site->in, site->index + 1)
                                : NULL;
        site = following ? following : site;
        name = handled;
    }
    walk->stack->opcode = walk->stack->state == CPU_COMPILER ? NULL : name;
    return site;
}

/* Tries one base for the innermost frame. While a call begins or ends, the base is the callee's and
 * the instruction the caller's. */
static bool begin_at_base(struct walk *walk, uint64_t base, const struct site *site)
{
    struct cursor *at = &walk->at;
    struct closure closure;
    if (!is_base_in(at->thread, base))
        return false;
    const struct native_frame *frame = &walk->frame;
    bool is_call = site && luajit_is_call(site->bytecode);
    bool is_linked = luajit_slot_at(at, base - SLOT) == frame->registers[NEXT_BYTECODE];
    bool is_between = is_call && !frame->is_caller &&
                      luajit_is_between_frames(&walk->vm->interpreter, frame->registers[PC]);
    at->base = base;
    if (!is_between && luajit_is_frame_of(&walk->at, base, site)) {
        at->site = site;
        return true;
    }
    if (luajit_closure_at(at, base, &closure) && !is_between &&
        (!site || (closure.builtin && (is_linked || is_call))))
        return true;
    if (!is_call || !(is_between || is_linked))
        return false;
    at->base -= (operand_a(site->bytecode) + 2) * SLOT;
    at->site = site;
    return is_base_in(at->thread, at->base);
}

/* Gives the name of the outermost call beyond LuaJIT's own library, or NULL. */
static const char *foreign_symbol(const struct walk *walk)
{
    const struct native_stack *native = &walk->stack->native;
    for (size_t i = native->count; i-- > 0;)
        if (native->calls[i].module != walk->vm->interpreter.module)
            return native->calls[i].symbol;
    return NULL;
}

/* A trace would do what the FFI does in a few instructions, so that time is its caller's. A builtin
 * that is written in assembly is as much the interpreter's. */
static void take_c_function(struct walk *walk)
{
    struct activity *found = walk->found;
    struct closure closure;
    if (walk->at.site || !luajit_closure_at(&walk->at, walk->at.base, &closure) || !closure.builtin)
        return;
    const char *name = luajit_name_of_closure(&walk->vm->builtins, &closure);
    bool is_ffi = name && (strncmp(name, "FFI ", 4) == 0 || strncmp(name, "ffi.", 4) == 0);
    bool is_assembly = closure.bytecode - found->global >= walk->vm->states.layout.dispatch;
    if (is_ffi && strcmp(name, FFI_CALL) == 0 && foreign_symbol(walk))
        name = foreign_symbol(walk);
    found->is_in_c_function = !is_assembly && (!is_ffi || is_outside_vm(walk->vm, walk->stack));
    walk->stack->opcode = found->is_in_c_function ? "FUNCC" : "CALL";
    push_builtin(walk, name ? name : walk->stack->symbol);
    if (!luajit_step_out(&walk->at))
        walk->at = (struct cursor){.vm = walk->vm};
    found->is_stitched = walk->at.is_stitched;
}

void luajit_begin_in_interpreter(struct walk *walk)
{
    const struct native_frame *frame = &walk->frame;
    const struct site *site = interpreted_site(walk);
    const struct thread *thread = walk->at.thread;
    if (thread &&
        (begin_at_base(walk, frame->registers[frame->is_caller ? SPARE_BASE : BASE], site) ||
         begin_at_base(walk, thread->base, site) ||
         begin_at_base(walk, frame->registers[SPARE_BASE], site))) {
        take_c_function(walk);
        return;
    }
    walk->at.thread = NULL;
    walk->at.site = site;
    if (!site && frame->is_caller &&
        target_module_at(walk->vm->states.target, frame->registers[C_FUNCTION]))
        push_builtin(walk, luajit_name_of_code(&walk->vm->builtins, frame->registers[C_FUNCTION]));
}

/* The FFI converts the arguments of a callback in a frame whose function has yet to begin. */
void luajit_begin_at_callback(struct walk *walk)
{
    struct closure closure;
    if (walk->stack->state == CPU_INTERPRETED)
        walk->stack->state = CPU_RUNTIME;
    walk->stack->symbol = CALLBACK_SYMBOL;
    walk->at.base = walk->at.thread ? walk->at.thread->base : 0;
    if (luajit_closure_at(&walk->at, walk->at.base, &closure) && !closure.builtin &&
        !luajit_step_out(&walk->at))
        walk->at = (struct cursor){.vm = walk->vm};
}

/* The interpreter notes its place before it calls C code that may raise an error. */
void luajit_begin_in_c_code(struct walk *walk)
{
    walk->frame = (struct native_frame){.is_caller = true};
    walk->frame.registers[NEXT_BYTECODE] = sample_u64(
        walk->sample, entry_of(walk->at.thread) + offsetof(struct vm_entry, next_bytecode));
    if (!begin_at_base(walk, walk->at.thread->base, interpreted_site(walk)))
        walk->at.base = walk->at.thread->base;
    take_c_function(walk);
}
