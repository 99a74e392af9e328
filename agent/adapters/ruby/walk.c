#include "walk.h"

enum { MOST_FIBERS = 16, NEARBY_FRAMES = 3 };

/* What the registers tell of the innermost Ruby code that has a native frame. */
struct activation {
    enum tier tier; /* TIER_UNKNOWN if the sample's native stack does not reach it */
    uint64_t frame;
    bool is_running; /* The sample is in that code, and not in something that it called. */
    struct position position;
};

struct walk {
    struct walker *walker;
    struct view view;
    struct stack *stack;
    struct activation activation;
    struct callers callers;
};

/* ---- Native frames ------------------------------------------------------------------------- */

static bool is_interpreter(void *interpreter, uint64_t address)
{
    return span_has(((const struct interpreter *)interpreter)->code, address);
}

/* The symbol is that of the outermost call that does more than dispatch. */
static void describe_native_calls(const struct walker *walker, struct stack *stack,
                                  bool is_called_by_vm)
{
    for (size_t i = 0; i < stack->native.count; i++) {
        const struct native_function *call = &stack->native.calls[i];
        if (call->state == CPU_GC || ruby_collector_has(&walker->collector, call->address))
            stack->state = CPU_GC;
        if (is_called_by_vm && call->symbol && !ruby_is_dispatch(call->symbol))
            stack->symbol = call->symbol;
    }
}

static struct activation find_activation(struct walker *walker, const struct sample *sample,
                                         struct stack *stack)
{
    bool is_found = stack_unwind_to_vm(stack, sample, is_interpreter, &walker->interpreter);
    const struct native_frame *native = &stack->native.frame;
    if (is_found && walker->samples_in_vm++ == 0 && !module_has_symtab(walker->ruby.module))
        ruby_collector_find(&walker->collector, &walker->ruby);
    describe_native_calls(walker, stack, is_found);

    bool is_running = is_found && !stack->native.count;
    if (is_found && is_interpreter(&walker->interpreter, frame_address(native))) {
        stack->state = is_running ? CPU_INTERPRETED : stack->state;
        return (struct activation){TIER_INTERPRETED, native->registers[INTERPRETER_FRAME],
                                   .is_running = is_running};
    }
    if (!is_found || !walker->jit.jit) {
        /* Any generated code is a library's, such as libffi's. */
        stack->state = is_running ? CPU_RUNTIME : stack->state;
        return (struct activation){.tier = TIER_UNKNOWN};
    }
    stack->state = is_running ? CPU_COMPILED : stack->state;
    return (struct activation){TIER_COMPILED, native->registers[COMPILED_FRAME],
                               .is_running = is_running};
}

/* Gives the program counter that the activation shows without its frame, or 0. */
static uint64_t pc_shown(struct walk *walk)
{
    struct stack *stack = walk->stack;
    if (walk->activation.tier == TIER_INTERPRETED)
        return stack->native.frame.registers[INTERPRETER_PC];
    struct code_place place = ruby_place_at(&walk->walker->places, &stack->native.frame);
    walk->walker->jit.memory.is_counting |= place.is_counting;
    if (place.is_stub && stack->state == CPU_RUNTIME)
        stack->state = CPU_COMPILER;
    return place.pc;
}

/* Tells whether the activation is in this iseq, and notes where. */
static bool locate_activation(struct walk *walk, const struct iseq *iseq)
{
    struct walker *walker = walk->walker;
    struct activation *activation = &walk->activation;
    const struct native_frame *native = &walk->stack->native.frame;
    uint64_t pc = pc_shown(walk);
    if (iseq && activation->tier == TIER_COMPILED) {
        activation->position = ruby_position_at(&walker->places, native, iseq);
    } else if (ruby_iseq_has(iseq, pc)) {
        const char *opcode = ruby_interpreter_opcode(&walker->interpreter, &walker->ruby,
                                                     iseq->code, frame_address(native), &pc);
        walk->stack->opcode = activation->is_running ? opcode : NULL;
        activation->position = (struct position){pc, ruby_iseq_line(iseq, pc), false};
    }
    return activation->position.pc;
}

/* ---- One frame ----------------------------------------------------------------------------- */

static bool push_builtin(struct walk *walk, const struct function *function)
{
    return stack_push(walk->stack, (struct stack_frame){.function = function});
}

/* The frame is real, but what it ran is gone by the time that it is read. */
static const struct function *freed_code(const struct walk *walk)
{
    return ruby_builtin(&walk->walker->ruby, "(freed code)");
}

static bool push_c_method(struct walk *walk, const struct frame *frame)
{
    uint64_t env[3];
    if (!ruby_view_read(walk->view, frame->env + (uint64_t)ENV_METHOD, env, sizeof env))
        return false;
    if ((env[2] & ENV_KIND_MASK) != ENV_KIND_C_METHOD)
        return true;
    if (!walk->stack->count)
        walk->walker->last.c_frame = *frame;
    const struct function *function = ruby_c_method(&walk->walker->functions, env[0]);
    if (!function) /* A method that has matched a pattern keeps its entry with the match. */
        function = ruby_c_method(&walk->walker->functions, ruby_method_in(walk->view, frame->env));
    return push_builtin(walk, function ? function : freed_code(walk));
}

static void note_iseq(struct walk *walk, const struct frame *frame, struct iseq *iseq, uint64_t pc,
                      bool is_compiled)
{
    struct walked *last = &walk->walker->last;
    if (iseq->type == ISEQ_FILE)
        last->youngest_file = larger(last->youngest_file, iseq->age.first_seen);
    if (last->iseq)
        return;
    last->iseq = iseq;
    last->frame = *frame;
    last->pc = pc;
    last->has_compiled_call = is_compiled;
    walk->walker->jit.any_iseq = iseq->address;
    walk->walker->samples_named++;
}

/* A frame keeps the address of the instruction after its call. */
static struct position saved_position(const struct frame *frame, const struct iseq *iseq)
{
    uint64_t pc = ruby_iseq_has(iseq, frame->pc) && frame->pc > iseq->code.start ? frame->pc - 8
                                                                                 : iseq->code.start;
    return (struct position){pc, ruby_iseq_line(iseq, pc), false};
}

/* `is_active` says that this frame is the activation's. */
static bool push_iseq(struct walk *walk, const struct frame *frame, struct iseq *iseq,
                      enum tier tier, bool is_active)
{
    struct walker *walker = walk->walker;
    struct stack *stack = walk->stack;
    struct position at = is_active && walk->activation.position.pc ? walk->activation.position
                                                                   : saved_position(frame, iseq);
    /* Running code leaves the frame's program counter as its last call did. */
    at.is_near |= is_active && walk->activation.is_running && !walk->activation.position.pc;
    if (is_active && !stack->count && !walk->activation.is_running && stack->state != CPU_COMPILER)
        push_builtin(walk, ruby_frameless_method(&walker->functions, &walker->interpreter, iseq,
                                                 at.pc, &stack->native));
    note_iseq(walk, frame, iseq, at.pc, is_active && tier == TIER_COMPILED);
    if (iseq->function->is_builtin)
        return push_builtin(walk, iseq->function);
    if (is_active && tier == TIER_COMPILED && !stack_place(stack)) {
        stack->code_address = frame_address(&stack->native.frame);
        walker->last.compiled = iseq;
    }
    const char *name = tier == TIER_COMPILED      ? walker->jit.jit->name
                       : tier == TIER_INTERPRETED ? "interpreter"
                                                  : NULL;
    return stack_push(stack,
                      (struct stack_frame){iseq->function, name, at.line, .is_near = at.is_near});
}

/* ---- All frames ---------------------------------------------------------------------------- */

/* Code changes its register a moment before or after it enters or leaves a frame, so the activation
 * may be in the caller of the frame that it shows. A frame that has called another has stored where
 * it is, which saves reading any code. */
static void settle_activation(struct walk *walk, const struct context *context)
{
    struct activation *activation = &walk->activation;
    uint64_t size = walk->walker->ruby.layout->frame_size;
    bool is_past_iseq = false;
    for (uint64_t i = 0, address = activation->frame; i < 2; i++, address += size) {
        struct frame frame;
        if (!span_has(context->frames, address) ||
            !ruby_view_read(walk->view, address, &frame, sizeof frame) || !frame.iseq)
            continue;
        bool has_called = !activation->is_running && address > context->frames.start;
        if ((has_called && !is_past_iseq) ||
            locate_activation(walk,
                              ruby_iseq_of(&walk->walker->functions, walk->view, &frame, 0))) {
            activation->frame = address;
            return;
        }
        is_past_iseq = true;
    }
}

/* Gives whether it reached the outermost frame, which is a dummy. So is a frame that has no program
 * counter, as for a block that is written in C. */
static bool walk_fiber(struct walk *walk, const struct context *context, uint64_t address)
{
    uint64_t size = walk->walker->ruby.layout->frame_size;
    for (size_t steps = 0; address + size < context->frames.end; address += size) {
        struct frame frame;
        if (steps++ == 2 * (size_t)MOST_FRAMES ||
            !ruby_view_read(walk->view, address, &frame, sizeof frame))
            return false;
        bool is_active = walk->activation.tier != TIER_UNKNOWN && address == walk->activation.frame;
        bool has_code = frame.iseq && (frame.pc || is_active || !walk->stack->count);
        struct iseq *iseq = has_code ? ruby_iseq_of(&walk->walker->functions, walk->view, &frame,
                                                    walk->walker->last.iseq ? frame.pc : 0)
                                     : NULL;
        if (iseq && walk->walker->last.iseq && !is_active && !ruby_iseq_has(iseq, frame.pc))
            iseq = NULL; /* Other code has taken its address. */
        enum tier tier = ruby_next_tier(&walk->callers, address, &frame, iseq,
                                        is_active ? walk->activation.tier : TIER_UNKNOWN);
        bool is_pushed = true;
        if (iseq)
            is_pushed = push_iseq(walk, &frame, iseq, tier, is_active);
        else if (!frame.iseq)
            is_pushed = push_c_method(walk, &frame);
        else if (frame.pc)
            is_pushed = push_builtin(walk, freed_code(walk));
        if (!is_pushed)
            return false;
    }
    return true;
}

/* A fiber that was resumed is shown as called by the one that resumed it. */
static bool walk_fibers(struct walk *walk, struct context context)
{
    const struct activation *activation = &walk->activation;
    if (activation->tier != TIER_UNKNOWN)
        settle_activation(walk, &context);
    uint64_t top = activation->is_running ? larger(activation->frame, context.frames.start)
                                          : context.frames.start;
    const struct native_frame *native = &walk->stack->native.frame;
    uint64_t outside =
        activation->tier == TIER_UNKNOWN ? walk->view.sample->registers[SP] : native->registers[SP];
    walk->callers = (struct callers){
        &walk->walker->places, walk->view, {outside, context.native.end}, .count = 0};
    for (int i = 0; i < MOST_FIBERS && walk_fiber(walk, &context, top); i++) {
        uint64_t fiber = context.fiber;
        if (!context.resumer)
            return true;
        if (!ruby_view_context(walk->view, context.resumer + FIBER_CONTEXT, &context))
            return false;
        if (context.resumed != fiber)
            return true;
        top = context.frames.start;
        walk->callers = (struct callers){&walk->walker->places, walk->view, .count = 0};
    }
    return false;
}

/* The thread had moved on before its frames could be copied. Those that are there now, and those
 * that have returned and are still in place, may show the iseq that the registers are in. */
static void walk_registers(struct walk *walk)
{
    struct walker *walker = walk->walker;
    uint64_t size = walker->ruby.layout->frame_size, pc = pc_shown(walk);
    struct iseq *iseq = ruby_iseq_around(&walker->functions, walk->view, pc);
    for (uint64_t i = 0; pc && (!iseq || iseq->lacks_class) && i <= 2 * (uint64_t)NEARBY_FRAMES;
         i++) {
        struct frame frame;
        target_read(walker->ruby.target, walk->activation.frame + (i - NEARBY_FRAMES) * size,
                    &frame, sizeof frame);
        struct iseq *near =
            frame.iseq ? ruby_iseq_of(&walker->functions, walk->view, &frame, 0) : NULL;
        iseq = ruby_iseq_has(near, pc) ? near : iseq;
    }
    if (locate_activation(walk, iseq))
        push_iseq(walk, &(struct frame){0}, iseq, walk->activation.tier, true);
}

/* The registers and the copy agree unless the thread has run in between. */
static bool is_of_one_moment(const struct walk *walk, const struct context *context)
{
    const struct activation *activation = &walk->activation;
    uint64_t size = walk->walker->ruby.layout->frame_size, top = context->frames.start;
    if (activation->tier == TIER_UNKNOWN || !activation->frame)
        return true;
    return activation->frame + size >= top &&
           activation->frame < (activation->is_running ? top + 2 * size : context->frames.end);
}

void ruby_walk(struct walker *walker, const struct sample *sample, struct stack *stack)
{
    struct walk walk = {walker,
                        {&walker->ruby, sample},
                        stack,
                        find_activation(walker, sample, stack),
                        .callers.count = 0};
    struct context context;
    walker->last = (struct walked){0};
    if (ruby_context_of(&walker->threads, walk.view, &context) &&
        is_of_one_moment(&walk, &context)) {
        walker->last.thread = context.thread;
        stack->is_whole = walk_fibers(&walk, context);
    } else if (walk.activation.tier != TIER_UNKNOWN) {
        walk_registers(&walk);
    }
    const struct walked *last = &walker->last;
    ruby_add_regexp(&walker->regexps, sample, last->c_frame.env ? &last->c_frame : &last->frame,
                    stack);
}
