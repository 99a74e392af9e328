#include "walk.h"

#include "x86_64.h"

enum {
    MOST_STEPS = 2 * MOST_FRAMES,
    MOST_SEARCHED_WORDS = 96,
    LARGEST_ARGUMENTS = 4096 /* bytes: a method has at most 255 */
};

struct position {
    uint64_t pc, sp, fp;
};

/* How a frame was reached says how far it can be trusted. */
enum arrival {
    BY_INTERRUPT, /* The thread stopped here, so the frame may be half built. */
    FROM_HELPER,  /* A stub or native code was called, at an address that may be no point. */
    FROM_JAVA
};

struct walk {
    struct code_index *index;
    const struct sample *sample;
    struct stack *stack;
    struct position at;
    enum arrival arrival;
    const struct method *callee; /* the owner of the last frame */
    struct trail trail;
};

static uint64_t slot(const struct walk *walk, uint64_t base, int64_t words)
{
    return sample_u64(walk->sample, base + 8 * (uint64_t)words);
}

static uint64_t in_register(const struct walk *walk, int number)
{
    return walk->sample->registers[number];
}

static struct step *step_at(const struct walk *walk, uint64_t address)
{
    return hotspot_step(walk->index, address, walk->sample->time);
}

/* ---- Finding the caller. Each function that moves returns true. ---------------------------- */

static bool move(struct walk *walk, struct position caller, enum arrival arrival)
{
    walk->at = caller;
    walk->arrival = arrival;
    return true;
}

static struct position caller_by_size(const struct walk *walk, uint64_t size, bool has_saved_fp)
{
    uint64_t sp = walk->at.sp + size;
    return (struct position){slot(walk, sp, -1), sp,
                             has_saved_fp ? slot(walk, sp, -2) : walk->at.fp};
}

static struct position caller_by_pointer(const struct walk *walk)
{
    uint64_t fp = walk->at.fp;
    return (struct position){sample_u64(walk->sample, fp + FP_TO_CALLER_PC), fp + FP_TO_CALLER_SP,
                             sample_u64(walk->sample, fp + FP_TO_CALLER_FP)};
}

static bool is_entry(const struct walk *walk, uint64_t address)
{
    return address && address == walk->index->stubs.entry_return;
}

/* Says whether a Java method can return to this address. */
static bool is_java_call(const struct walk *walk, uint64_t address)
{
    const struct stub *codelet = hotspot_codelet_at(&walk->index->stubs, address);
    const struct step *step = codelet ? NULL : step_at(walk, address);
    return codelet || is_entry(walk, address) || (step && step->is_point);
}

/* Between two frames, the return address is in a register or near the top of the stack. */
static bool leave_transition(struct walk *walk, int return_address, uint64_t caller_sp)
{
    uint64_t candidates[] = {slot(walk, walk->at.sp, 0), in_register(walk, return_address),
                             slot(walk, walk->at.sp, 1)};
    if (caller_sp + LARGEST_ARGUMENTS - walk->at.sp > 64 * (uint64_t)LARGEST_ARGUMENTS)
        return false;
    for (size_t i = 0; i < sizeof candidates / sizeof *candidates; i++)
        if (is_java_call(walk, candidates[i]))
            return move(walk, (struct position){candidates[i], caller_sp, walk->at.fp}, FROM_JAVA);
    return false;
}

/* The interpreter has FP, and needs no SP. An adapter for compiled callers takes the return address
 * off the stack and moves SP, and until then SP is as the call left it. */
static bool leave_frameless(struct walk *walk, const struct blob *blob)
{
    uint64_t sp = in_register(walk, ENTRY_CALLER_SP), pc = in_register(walk, ENTRY_RETURN_ADDRESS);
    if (sp - walk->at.sp > LARGEST_ARGUMENTS)
        sp = walk->at.sp;
    if (blob->profile == PROFILE_ADAPTER && is_java_call(walk, pc))
        return move(walk, (struct position){pc, sp, walk->at.fp}, FROM_JAVA);
    return move(walk, caller_by_size(walk, 8, false), FROM_JAVA);
}

/* Old return addresses lie about on the stack, so one counts only if its call leads to the stub. */
static bool try_caller(struct walk *walk, const struct blob *stub, struct position caller)
{
    const struct step *step = step_at(walk, caller.pc);
    return step && span_has(stub->code, step->callee) && move(walk, caller, FROM_HELPER);
}

/* The VM calls some stubs itself, and those have no frame. */
static bool leave_for_native(struct walk *walk, const struct blob *stub)
{
    struct native_frame caller = walk->stack->native.frame;
    struct native_stack rest;
    caller.registers[PC] = slot(walk, walk->at.sp, 0);
    caller.registers[SP] += 8;
    caller.is_caller = true;
    if (walk->arrival != BY_INTERRUPT || stub->frame_size ||
        !span_has(walk->index->jvm.library->text, caller.registers[PC]) ||
        !unwind_from(walk->sample, caller, NULL, NULL, &rest))
        return false;
    const uint64_t *found = rest.frame.registers;
    return move(walk, (struct position){found[PC], found[SP], found[FP]}, FROM_HELPER);
}

/* A stub has a frame of a fixed size, one that FP leads out of, or whatever it has pushed. */
static bool leave_stub(struct walk *walk, const struct step *step)
{
    const struct blob *stub = &step->blob;
    if (stub->kind->traits & IS_FRAMELESS)
        return walk->arrival == BY_INTERRUPT && leave_frameless(walk, stub);
    struct position sized = caller_by_size(walk, stub->frame_size, true),
                    pointed = caller_by_pointer(walk);
    if (stub->frame_size && walk->arrival != BY_INTERRUPT) {
        const struct step *caller = step_at(walk, sized.pc);
        if (caller || hotspot_codelet_at(&walk->index->stubs, sized.pc))
            return move(walk, sized, FROM_HELPER);
    }
    if (try_caller(walk, stub, caller_by_size(walk, step->frame_size, step->has_saved_fp)) ||
        (stub->frame_size && try_caller(walk, stub, sized)) || try_caller(walk, stub, pointed))
        return true;
    if (hotspot_codelet_at(&walk->index->stubs, pointed.pc) &&
        span_has(stub->code, hotspot_callee_before(walk->index->jvm.target, pointed.pc)))
        return move(walk, pointed, FROM_HELPER);
    if (leave_for_native(walk, stub))
        return true;
    for (uint64_t words = 1; words <= MOST_SEARCHED_WORDS; words++)
        if (try_caller(walk, stub, caller_by_size(walk, 8 * words, false)))
            return true;
    return false;
}

static struct position saved_frame(const struct layout *at, uint64_t anchor,
                                   uint64_t (*read)(const struct walk *, uint64_t),
                                   const struct walk *walk)
{
    struct position saved = {read(walk, anchor + at->anchor_pc), read(walk, anchor + at->anchor_sp),
                             read(walk, anchor + at->anchor_fp)};
    if (!saved.pc)
        saved.pc = slot(walk, saved.sp, -1);
    return saved;
}

static uint64_t read_sampled(const struct walk *walk, uint64_t address)
{
    return sample_u64(walk->sample, address);
}

static uint64_t read_live(const struct walk *walk, uint64_t address)
{
    return target_u64(walk->index->jvm.target, address);
}

/* Where native code calls Java, it saves the last Java frame in an anchor on the stack. That leads
 * past the native frames, and an empty one is the root. */
static bool leave_callback(struct walk *walk, uint64_t anchor)
{
    const struct layout *at = &walk->index->jvm.at;
    struct position saved = saved_frame(at, anchor, read_sampled, walk);
    if (anchor < walk->at.sp || !sample_bytes(walk->sample, anchor + at->anchor_sp, 8))
        return false;
    walk->stack->is_whole = !saved.sp;
    return saved.sp > anchor && move(walk, saved, FROM_HELPER);
}

/* ---- The kinds of frame -------------------------------------------------------------------- */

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
    struct position caller = caller_by_pointer(walk);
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
    return leave_transition(walk, ENTRY_RETURN_ADDRESS, caller_sp);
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
    if (role == CODELET_LEAVES && (is_java_call(walk, slot(walk, walk->at.sp, 0)) ||
                                   is_java_call(walk, in_register(walk, EXIT_RETURN_ADDRESS))))
        return leave_transition(walk, EXIT_RETURN_ADDRESS, in_register(walk, EXIT_CALLER_SP));
    struct java_frame frame = frame_at_fp(walk, role);
    if (codelet->role == CODELET_LOCKS && frame.bci > 0 && walk->arrival != BY_INTERRUPT)
        frame.bci--; /* The interpreter moves on before it waits for the lock. */
    if (!frame.method && role == CODELET_ENTERS)
        return walk_entering(walk);
    return add_interpreted(walk, frame) &&
           leave_interpreted(walk, slot(walk, walk->at.fp, SLOT_CALLER_SP));
}

static void note_callee(struct step *call, const struct method *callee)
{
    const struct method **methods = call->callees->methods;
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

static bool walk_compiled(struct walk *walk, struct step *step)
{
    struct trail *trail = &walk->trail;
    if (walk->arrival == BY_INTERRUPT && walk->at.pc >= step->blob.code.end &&
        span_has(step->blob.code, slot(walk, walk->at.sp, 0))) {
        walk->stack->state =
            CPU_COMPILED; /* A call of an interpreted method passes through here. */
        return move(walk, caller_by_size(walk, 8, false), FROM_JAVA);
    }
    if (!(step = undo_deoptimisation(walk, step)) || !step->owner ||
        (walk->arrival == FROM_JAVA && !step->is_point && !step->owner->enters_virtual_thread))
        return false;
    if (walk->arrival == BY_INTERRUPT) {
        walk->stack->state = CPU_COMPILED;
        trail->stub = step->symbol;
    }
    if (step->callees && walk->callee)
        note_callee(step, walk->callee);
    if (trail->step && walk->at.sp == trail->caller_sp)
        trail->caller = step;
    trail->makes_exception |= step->makes_exception;

    bool has_place = trail->owner != NULL,
         goes_on = add(walk, step->owner, step->scopes[0], step->frames, step->frame_count);
    struct position caller = caller_by_size(walk, step->frame_size, step->has_saved_fp);
    if (!has_place && trail->owner) {
        trail->step = step;
        trail->caller_sp = caller.sp;
        walk->stack->code_address = walk->at.pc - (walk->arrival != BY_INTERRUPT);
    }
    return goes_on && step->frame_size >= 8 && walk->index->jvm.at.has[PART_SCOPES] &&
           move(walk, caller, FROM_JAVA);
}

/* The only stub that calls Java itself is one for a callback of the foreign function interface. */
static bool walk_stub(struct walk *walk, const struct step *step)
{
    const struct jvm *jvm = &walk->index->jvm;
    if (walk->arrival == FROM_JAVA)
        return step->blob.kind->traits & CALLS_JAVA && jvm->at.upcall_anchor != ABSENT &&
               leave_callback(walk,
                              walk->at.sp + target_u32(jvm->target,
                                                       step->blob.address + jvm->at.upcall_anchor));
    if (!walk->stack->count) {
        walk->stack->state = CPU_RUNTIME;
        walk->trail.stub = walk->trail.stub ? walk->trail.stub : step->symbol;
        stack_push(walk->stack, (struct stack_frame){.function = step->builtin});
    }
    return leave_stub(walk, step);
}

static bool walk_frame(struct walk *walk)
{
    const struct layout *at = &walk->index->jvm.at;
    const struct stub *codelet = hotspot_codelet_at(&walk->index->stubs, walk->at.pc);
    if (codelet)
        return walk_interpreted(walk, codelet);
    if (is_entry(walk, walk->at.pc) && walk->arrival == FROM_JAVA)
        return leave_callback(walk, slot(walk, walk->at.fp, (int64_t)at->entry_wrapper_slot) +
                                        at->wrapper_anchor);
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
    const struct layout *at = &index->jvm.at;
    struct walk walk = {.index = index, .sample = sample, .stack = stack, .arrival = FROM_HELPER};
    walk.at = saved_frame(at, thread->address + at->thread_anchor, read_live, &walk);
    return walk.at.sp ? run(&walk) : walk.trail;
}
