#include "walk.h"

#include "x86_64.h"

enum { MOST_STEPS = 2 * MOST_FRAMES };

/* Appends the frames of one activation. Glue counts only if it is innermost. */
static bool add(struct walk *walk, const struct method *owner, struct java_frame innermost,
                const struct stack_frame *frames, size_t count)
{
    struct stack *stack = walk->stack;
    if (!stack->count && owner->is_native) {
        stack->state = CPU_RUNTIME;
        stack->symbol = owner->function->name;
        stack->opcode = NULL;
    }
    for (size_t i = stack->count && innermost.method->is_glue; i < count; i++) {
        if (!stack_push(stack, frames[i]))
            return false;
        if (!walk->trail.owner && !frames[i].function->is_builtin) {
            walk->trail.owner = owner;
            walk->trail.place = innermost;
        }
    }
    walk->callee = owner;
    walk->is_parking |= owner->parks_virtual_thread;
    stack->is_whole = owner->enters_virtual_thread;
    return !stack->is_whole;
}

static const struct method *method_at(const struct walk *walk, uint64_t address)
{
    return hotspot_method_at(&walk->index->methods, address, walk->sample->time);
}

/* The position is in its register, and the frame has a copy while it calls out. Until a frame is
 * built and once it is torn down, FP is the caller's, and then this gives no method. */
static struct java_frame frame_at_fp(const struct walk *walk, enum codelet_role role)
{
    const struct method *method = method_at(walk, slot(walk, walk->at.fp, SLOT_METHOD));
    if (!method || walk->at.fp < walk->at.sp)
        return (struct java_frame){0};
    uint64_t position = walk->arrival == BY_INTERRUPT ? in_register(walk, POSITION) : 0;
    if (!span_has(method->bytecode, position) && role != CODELET_ENTERS)
        position = slot(walk, walk->at.fp,
                        walk->index->jvm.at.major == 8 ? SLOT_POSITION_IN_8 : SLOT_POSITION);
    if (span_has(method->bytecode, position))
        return (struct java_frame){method, (int32_t)(position - method->bytecode.start)};
    return (struct java_frame){method->is_native ? method : NULL, NO_BCI};
}

static bool add_interpreted(struct walk *walk, struct java_frame frame)
{
    if (!frame.method)
        return false;
    struct stack_frame shown = hotspot_frame_of(&walk->index->methods, frame);
    walk->trail.makes_exception |= frame.method->makes_exception;
    return add(walk, frame.method, frame, &shown, 1);
}

static bool leave_interpreted(struct walk *walk, uint64_t caller_sp)
{
    if (hotspot_ends_chunk(walk, pointer_in(walk, walk->at.fp, SLOT_LOCALS) + 8))
        return hotspot_enter_next_chunk(walk);
    struct position caller = hotspot_caller_by_pointer(walk);
    caller.sp = caller_sp;
    return move(walk, caller, FROM_JAVA);
}

/* The method is in its register and has no frame yet. Once FP is below the caller's SP, it is the
 * new frame's. */
static bool walk_entering(struct walk *walk)
{
    uint64_t caller_sp = in_register(walk, ENTRY_CALLER_SP);
    if (!add_interpreted(
            walk, (struct java_frame){method_at(walk, in_register(walk, ENTERED_METHOD)), 0}))
        return false;
    if (walk->at.sp <= walk->at.fp && walk->at.fp < caller_sp &&
        caller_sp - walk->at.sp < walk->sample->stack_size && walk->at.fp - walk->at.sp <= 8)
        return leave_interpreted(walk, caller_sp);
    return hotspot_leave_transition(walk, ENTRY_RETURN_ADDRESS, caller_sp);
}

static bool walk_interpreted(struct walk *walk, const struct stub *codelet)
{
    enum codelet_role role = CODELET_PLAIN;
    if (walk->arrival == BY_INTERRUPT) {
        walk->stack->state = CPU_INTERPRETED;
        walk->stack->opcode = codelet->name;
        role = codelet->role;
    }
    if (codelet->role == CODELET_THROWS && !walk->stack->count)
        walk->trail.stub = SYMBOL_EXCEPTION;
    if (role == CODELET_LEAVES &&
        (hotspot_is_java_call(walk, slot(walk, walk->at.sp, 0)) ||
         hotspot_is_java_call(walk, in_register(walk, EXIT_RETURN_ADDRESS))))
        return hotspot_leave_transition(walk, EXIT_RETURN_ADDRESS,
                                        in_register(walk, EXIT_CALLER_SP));
    struct java_frame frame = frame_at_fp(walk, role);
    if (codelet->role == CODELET_LOCKS && frame.bci > 0 && walk->arrival != BY_INTERRUPT)
        frame.bci--; /* The interpreter moves on before it waits for the lock. */
    if (!frame.method && role == CODELET_ENTERS)
        return walk_entering(walk);
    return add_interpreted(walk, frame) &&
           leave_interpreted(walk, pointer_in(walk, walk->at.fp, SLOT_CALLER_SP));
}

static void note_callee(struct trouble *call, const struct method *callee)
{
    const struct method **methods = call->callees;
    size_t i = 0;
    while (i < MOST_CALLEES - 1 && methods[i] && methods[i] != callee)
        i++;
    methods[i] = methods[i] ? methods[i] : callee;
}

/* A frame whose code was retired returns to a handler after that code, and has kept its address. */
static struct step *undo_deoptimisation(struct walk *walk, struct step *step)
{
    const struct jvm *jvm = &walk->index->jvm;
    if (walk->arrival == BY_INTERRUPT || walk->at.pc < step->blob.code.end || !step->blob.level)
        return step;
    uint32_t offset = target_u32(jvm->target, step->blob.address + jvm->at.nmethod_original_pc);
    uint64_t original = sample_u64(walk->sample, walk->at.sp + offset);
    if (!span_has(step->blob.code, original))
        return NULL;
    walk->at.pc = original;
    return step_at(walk, original);
}

/* C2 records no point for the call that leaves a monitor, so it gets the place of entering it. */
static struct step *place_unlocking(const struct walk *walk, struct step *step)
{
    struct step *lock = step_at(walk, hotspot_survey(walk->index, step).lock);
    return lock ? lock : step;
}

static bool walk_compiled(struct walk *walk, struct step *step)
{
    struct trail *trail = &walk->trail;
    if (walk->arrival == BY_INTERRUPT && walk->at.pc >= step->blob.code.end &&
        span_has(step->blob.code, slot(walk, walk->at.sp, 0))) {
        walk->stack->state =
            CPU_COMPILED; /* A call of an interpreted method passes through here. */
        return move(walk, hotspot_caller_by_size(walk, 8, false), FROM_JAVA);
    }
    if (!(step = undo_deoptimisation(walk, step)) || !step->owner ||
        (walk->arrival == FROM_JAVA && !step->is_point && !step->owner->enters_virtual_thread))
        return false;
    if (walk->arrival == BY_INTERRUPT) {
        walk->stack->state = CPU_COMPILED;
        trail->stub = step->symbol;
    }
    if (walk->arrival == FROM_HELPER && !step->is_point && is_symbol(trail->stub, SYMBOL_LOCKING))
        step = place_unlocking(walk, step);
    if (step->trouble && walk->callee)
        note_callee(step->trouble, walk->callee);
    if (trail->step && walk->at.sp == trail->caller_sp)
        trail->caller = step;
    trail->makes_exception |= step->makes_exception;

    bool has_place = trail->owner != NULL,
         goes_on = add(walk, step->owner, step->scopes[0], step->frames, step->frame_count);
    struct position caller = hotspot_caller_by_size(walk, step->frame_size, step->has_saved_fp);
    if (!has_place && trail->owner) {
        trail->step = step;
        trail->caller_sp = caller.sp;
        walk->stack->code_address = walk->at.pc - (walk->arrival != BY_INTERRUPT);
    }
    if (!goes_on || step->frame_size < 8 || !walk->index->jvm.at.has[PART_SCOPES])
        return false;
    return hotspot_ends_chunk(walk, caller.sp + 16) ? hotspot_enter_next_chunk(walk)
                                                    : move(walk, caller, FROM_JAVA);
}

/* A Java method returns to a stub only in a callback of the foreign function interface, and at a
 * barrier. */
static bool walk_stub(struct walk *walk, const struct step *step)
{
    const struct jvm *jvm = &walk->index->jvm;
    if (walk->arrival == FROM_JAVA && step->blob.kind->traits & HAS_BARRIER)
        return hotspot_leave_barrier(walk);
    if (walk->arrival == FROM_JAVA)
        return step->blob.kind->traits & CALLS_JAVA && jvm->at.upcall_anchor != ABSENT &&
               hotspot_leave_callback(
                   walk, walk->at.sp +
                             target_u32(jvm->target, step->blob.address + jvm->at.upcall_anchor));
    if (!walk->stack->count) {
        walk->stack->state = CPU_RUNTIME;
        walk->trail.stub = walk->trail.stub ? walk->trail.stub : step->symbol;
        stack_push(walk->stack, (struct stack_frame){.function = step->builtin});
    }
    return hotspot_leave_stub(walk, step);
}

static bool walk_frame(struct walk *walk)
{
    const struct layout *at = &walk->index->jvm.at;
    const struct stub *codelet = hotspot_codelet_at(&walk->index->stubs, walk->at.pc);
    if (codelet)
        return walk_interpreted(walk, codelet);
    if (hotspot_is_entry(walk, walk->at.pc) && walk->arrival == FROM_JAVA)
        return hotspot_leave_callback(
            walk, slot(walk, walk->at.fp, (int64_t)at->entry_wrapper_slot) + at->wrapper_anchor);
    struct step *step = step_at(walk, walk->at.pc);
    return step && (step->owner ? walk_compiled(walk, step) : walk_stub(walk, step));
}

static struct trail run(struct walk *walk)
{
    struct stack *stack = walk->stack;
    stack->is_whole = false;
    if (walk->arrival != BY_INTERRUPT) {
        const struct function *builtin =
            hotspot_builtin_named(walk->index->jvm.store, stack->symbol, true);
        stack_push(stack, (struct stack_frame){.function = builtin});
        walk->trail.stub = hotspot_helper_symbol(stack->symbol);
    }
    for (int i = 0; i < MOST_STEPS && walk_frame(walk);)
        i++;
    if (walk->trail.stub)
        stack->symbol = walk->trail.stub;
    return walk->trail;
}

/* Under a handler of the JVM's own signals, a frame was interrupted but has called out. */
struct trail hotspot_walk(struct code_index *index, const struct sample *sample,
                          struct stack *stack)
{
    const uint64_t *registers = stack->native.frame.registers;
    return run(&(struct walk){.index = index,
                              .sample = sample,
                              .stack = stack,
                              .at = {registers[PC], registers[SP], registers[FP]},
                              .arrival = stack->native.count ? FROM_HELPER : BY_INTERRUPT});
}

struct trail hotspot_walk_saved(struct code_index *index, const struct sample *sample,
                                const struct java_thread *thread, struct stack *stack)
{
    struct walk walk = {.index = index, .sample = sample, .stack = stack};
    return hotspot_enter_saved(&walk, thread->address + index->jvm.at.thread_anchor) ? run(&walk)
                                                                                     : walk.trail;
}
