/* V8's own code has no unwind data, but it keeps a frame pointer. Below that pointer a frame has
 * either a small number that marks its type, or a context and then the function that runs in it.
 *
 * A caller's address and frame pointer always belong together. The innermost code may not have
 * built its frame, or may have left it, and the frame pointer is then still its caller's. */
#include "agent/adapters/node/walk.h"

#include "agent/adapters/node/waits.h"
#include "agent/adapters/node/x86_64.h"

enum { MOST_SAVED_WORDS = 56, FRAME_MARKER = -8, LONGEST_STUB = 64 << 10 };

/* A marker is twice the type of its frame. */
enum { ENTRY_MARKER = 2, CONSTRUCT_ENTRY_MARKER = 4 };

struct walk {
    struct walker *walker;
    const struct heap *heap;
    const struct sample *sample;
    struct stack *stack;
    uint64_t address, sp, fp;
    bool is_innermost; /* The thread was stopped at this address, so the registers are its own. */
    bool may_lack_frame;
    bool is_in_library; /* A regular expression says more than the builtins that called it. */

    /* The innermost frame's regular expression is named last, when its caller is known. */
    struct code_unit *regexp;
    struct regexp_call regexp_call;
};

static const struct routine *builtin_at(const struct walk *walk, uint64_t address)
{
    return v8_builtin_at(&walk->walker->builtins, walk->sample, address);
}

static bool is_builtin(void *walk, uint64_t address)
{
    return builtin_at(walk, address) != NULL;
}

static uint64_t slot(const struct walk *walk, int64_t offset)
{
    return sample_u64(walk->sample, walk->fp + (uint64_t)offset);
}

static struct visit visit_of(const struct walk *walk)
{
    return (struct visit){walk->sample->time, slot(walk, walk->heap->layout.frame_function)};
}

/* Functions that return a bool here say whether the walk goes on. */
static bool go_to(struct walk *walk, uint64_t return_address, uint64_t sp, uint64_t fp)
{
    walk->address = return_address - 1;
    walk->sp = sp;
    walk->fp = fp;
    walk->is_innermost = walk->may_lack_frame = false;
    return return_address != 0;
}

static bool step_to_caller(struct walk *walk)
{
    return walk->fp >= walk->sp && go_to(walk, slot(walk, FP_TO_CALLER_PC),
                                         walk->fp + FP_TO_CALLER_SP, slot(walk, FP_TO_CALLER_FP));
}

static bool is_return_address(struct walk *walk, uint64_t word)
{
    const struct mapping *mapping = target_mapping_at(walk->walker->engine->target, word - 1);
    return mapping && mapping->is_executable &&
           (mapping->is_generated || is_builtin(walk, word - 1));
}

/* Code without a frame has its return address under the few registers that it saved. */
static bool step_within_frame(struct walk *walk, int words)
{
    for (uint64_t sp = walk->sp; words-- > 0 && sp < walk->fp; sp += 8)
        if (is_return_address(walk, sample_u64(walk->sample, sp)))
            return go_to(walk, sample_u64(walk->sample, sp), sp + 8, walk->fp);
    return false;
}

static bool push_builtin(struct walk *walk, const struct function *function, const char *tier)
{
    const struct stack *stack = walk->stack;
    bool is_repeat = stack->count > 0 && stack->frames[stack->count - 1].function == function;
    if (!function || is_repeat || walk->is_in_library)
        return true;
    walk->is_in_library = tier != NULL;
    return stack_push(walk->stack, (struct stack_frame){.function = function, .tier = tier});
}

/* ---- Frames of JavaScript ------------------------------------------------------------------ */

static uint64_t function_of_closure(const struct walk *walk, uint64_t closure)
{
    return v8_word(walk->heap, closure, walk->heap->layout.closure_function);
}

/* The collector may have moved the frame's closure since the sample, but its feedback vector hardly
 * ever moves. Until the frame is built, the closure is in a register. */
static bool find_function(struct walk *walk, struct code_unit *unit)
{
    const struct heap *heap = walk->heap;
    struct units *units = &walk->walker->units;
    int32_t offset = heap->layout.frame_offset;
    return unit->function ||
           v8_unit_adopt(units, unit, v8_word(heap, slot(walk, offset - 8), VECTOR_FUNCTION)) ||
           v8_unit_adopt(units, unit, v8_word(heap, slot(walk, offset), VECTOR_FUNCTION)) ||
           v8_unit_adopt(units, unit,
                         function_of_closure(walk, slot(walk, heap->layout.frame_function))) ||
           v8_unit_adopt(units, unit,
                         function_of_closure(walk, walk->sample->registers[CLOSURE_REGISTER]));
}

static bool push_stretch(struct walk *walk, const struct stretch *stretch)
{
    walk->is_in_library = false;
    for (size_t i = 0; i < stretch->frame_count; i++)
        if (!stack_push(walk->stack, stretch->frames[i]))
            return false;
    return true;
}

static bool push_frames(struct walk *walk, struct code_unit *unit, int64_t offset)
{
    struct walker *walker = walk->walker;
    if (!find_function(walk, unit))
        return false;
    const struct stretch *stretch = walk->is_innermost
                                        ? v8_unit_stretch(&walker->units, unit, offset)
                                        : v8_unit_call(&walker->units, unit, offset);
    if (!stretch)
        return false;
    uint64_t closure = visit_of(walk).closure;
    if (!walker->unit) {
        walker->unit = unit;
        walker->stretch = stretch;
        walker->closure = closure;
        walk->stack->code_address = unit->code.start ? walk->address : 0;
    }
    if (!walk->is_innermost && offset >= unit->prologue)
        recent_add(&walker->recent, walk->address, closure, unit, stretch);
    return push_stretch(walk, stretch);
}

/* Ignition's frames and Sparkplug's hold the bytecode. Only Ignition's hold the offset in it. */
static struct code_unit *bytecode_of_frame(const struct walk *walk)
{
    uint64_t bytecode = slot(walk, walk->heap->layout.frame_bytecode);
    struct units *units = &walk->walker->units;
    if (!is_pointer(slot(walk, FRAME_MARKER)) ||
        (!cache_peek(units->by_start, bytecode) &&
         v8_type(walk->heap, bytecode) != walk->heap->layout.bytecode_type))
        return NULL;
    return v8_bytecode_unit(units, bytecode, visit_of(walk));
}

static bool is_interpreted(const struct walk *walk)
{
    uint64_t saved = slot(walk, walk->heap->layout.frame_offset);
    return saved != 0 && (uint32_t)saved == 0;
}

/* Sparkplug's code comes here when it has jumped to a builtin, which leaves its place unknown. */
static bool visit_bytecode(struct walk *walk, struct code_unit *unit)
{
    const struct layout *layout = &walk->heap->layout;
    uint64_t first = (uint64_t)layout->bytecode_start - HEAP_TAG;
    uint64_t offset = walk->sample->registers[OFFSET_REGISTER] - first;
    if (!walk->is_innermost || !walk->stack->opcode || offset >= unit->code.size)
        offset = (uint64_t)smi_value(slot(walk, layout->frame_offset)) - first;
    bool has_offset = is_interpreted(walk) && offset < unit->code.size;
    if (!push_frames(walk, unit, has_offset ? (int64_t)offset : -1))
        return false;
    if (is_pointer(slot(walk, layout->frame_offset)))
        walk->stack->frames[walk->stack->count - 1].tier = v8_tier_names[SPARKPLUG];
    return step_to_caller(walk);
}

static bool leave_compiled(struct walk *walk, const struct code_unit *unit)
{
    uint8_t before[LONGEST_EPILOGUE];
    int holder;
    if (walk->address - unit->code.start < unit->prologue &&
        step_within_frame(walk, unit->code.tier == SPARKPLUG ? 1 : 2))
        return true;
    if (!walk->is_innermost || !is_optimized(unit->code.tier) ||
        target_read_fresh(walk->walker->engine->target, walk->address - sizeof before, before,
                          sizeof before) < sizeof before ||
        !has_left_frame(before, &holder))
        return step_to_caller(walk);
    return holder < 0 ? step_within_frame(walk, 1)
                      : go_to(walk, walk->sample->registers[holder], walk->sp, walk->fp);
}

static bool push_library(struct walk *walk, const char *name, enum tier tier)
{
    const struct function *function = store_function(
        walk->walker->engine->store, (struct function){.name = name, .is_builtin = true});
    return push_builtin(walk, function, v8_tier_names[tier]) && step_to_caller(walk);
}

/* WebAssembly's code has no header, so the search for one is short in a frame of its kind. */
static bool visit_generated(struct walk *walk, const struct mapping *mapping)
{
    struct units *units = &walk->walker->units;
    uint64_t marker = slot(walk, FRAME_MARKER);
    if (walk->is_innermost)
        walk->stack->state = CPU_COMPILED;
    if (marker == (uint64_t)walk->heap->layout.wasm_frame << 1)
        return push_library(walk, "(WebAssembly)", WASM);
    uint64_t lowest =
        larger(mapping->span.start, is_pointer(marker) ? 0 : walk->address - LONGEST_STUB);
    struct code_unit *unit = v8_machine_unit(units, walk->address, lowest, visit_of(walk));
    if (!unit)
        return !walk->is_innermost && !is_pointer(marker) && step_to_caller(walk);
    if (unit->code.tier == REGEXP) {
        walk->regexp = walk->stack->count == 0 ? unit : NULL;
        sample_read(walk->sample, walk->fp + REGEXP_ARGUMENTS, &walk->regexp_call,
                    sizeof walk->regexp_call);
        return push_library(walk, JS_UNKNOWN_PATTERN, REGEXP);
    }
    if (unit->code.tier != STUB)
        return push_frames(walk, unit, (int64_t)(walk->address - unit->code.start)) &&
               leave_compiled(walk, unit);

    /* Under --interpreted-frames-native-stack, each function has a copy of Ignition's entry. */
    unit = is_interpreted(walk) ? bytecode_of_frame(walk) : NULL;
    return unit ? visit_bytecode(walk, unit) : step_to_caller(walk);
}

/* ---- Builtins and native code -------------------------------------------------------------- */

/* A builtin's frame has a marker, or a function that no script defines. */
static bool frame_is_builtins(const struct walk *walk)
{
    const struct layout *layout = &walk->heap->layout;
    uint64_t closure = slot(walk, layout->frame_function);
    if (!is_pointer(slot(walk, FRAME_MARKER)) || !is_pointer(closure))
        return true;
    if (recent_has_closure(&walk->walker->recent, closure))
        return false;
    uint64_t function = function_of_closure(walk, closure);
    return v8_type(walk->heap, function) == layout->function_type &&
           v8_type(walk->heap, v8_word(walk->heap, function, layout->function_scope)) !=
               layout->scope_type;
}

static bool is_outermost_entry(const struct walk *walk)
{
    uint64_t marker = slot(walk, FRAME_MARKER), earlier;
    return (marker == ENTRY_MARKER || marker == CONSTRUCT_ENTRY_MARKER) &&
           sample_read(walk->sample, walk->fp + (uint64_t)ENTRY_EARLIER_EXIT, &earlier,
                       sizeof earlier) &&
           earlier == 0 && slot(walk, ENTRY_EARLIER_FAST_CALL) < walk->fp;
}

static bool name_builtin(struct walk *walk, const struct routine *builtin)
{
    struct stack *stack = walk->stack;
    if (walk->is_innermost) {
        stack->state = builtin->role == HANDLER || builtin->role == INTERPRETER
                           ? CPU_INTERPRETED
                           : native_function_at(walk->sample, walk->address).state;
        stack->symbol = builtin->role == GATE ? builtin->name : NULL;
        stack->opcode = builtin->opcode;
    }
    if (builtin->role == HELPER && builtin->name && !walk->walker->unit && !walk->is_in_library)
        stack->symbol = builtin->name;
    return push_builtin(walk, builtin->function, NULL);
}

/* The innermost builtin may be running in the frame of JavaScript or of another builtin. */
static bool leave_innermost_builtin(struct walk *walk, const struct routine *builtin)
{
    if (frame_is_builtins(walk)) {
        uint64_t caller = sample_u64(walk->sample, walk->sp) - 1;
        bool is_in_callers_frame = !builtin->function && is_pointer(slot(walk, FRAME_MARKER)) &&
                                   is_builtin(walk, caller) && builtin_at(walk, caller)->function;
        return is_in_callers_frame ? step_within_frame(walk, 1) : step_to_caller(walk);
    }
    if (step_within_frame(walk, MOST_SAVED_WORDS))
        return true;
    struct code_unit *unit = bytecode_of_frame(walk);
    return unit && visit_bytecode(walk, unit);
}

static bool visit_builtin(struct walk *walk, const struct routine *builtin)
{
    if (!name_builtin(walk, builtin))
        return false;
    bool may_interpret = builtin->role == HANDLER || builtin->role == INTERPRETER || !builtin->name;
    struct code_unit *unit = may_interpret && is_interpreted(walk) ? bytecode_of_frame(walk) : NULL;
    if (unit)
        return visit_bytecode(walk, unit);
    if (is_outermost_entry(walk)) {
        walk->stack->is_whole = true;
        return false;
    }
    if (walk->may_lack_frame)
        return leave_innermost_builtin(walk, builtin);
    /* Ignition's frame is not left out when its bytecode has gone. */
    bool is_lost = builtin->role == INTERPRETER && is_pointer(slot(walk, FRAME_MARKER));
    return !is_lost && step_to_caller(walk);
}

/* Gives the outermost native function that does more than pass a call on, and enters the frame of
 * V8's code that called it. */
static const struct routine *enter_caller(struct walk *walk, const struct native_stack *native)
{
    const struct routine *callee = v8_builtin_named(&walk->walker->builtins, NULL);
    for (size_t i = native->count; i-- > 0 && (!callee->name || callee->role == GATE);)
        callee = v8_builtin_named(&walk->walker->builtins, native->calls[i].symbol);
    walk->address = frame_address(&native->frame);
    walk->sp = native->frame.registers[SP];
    walk->fp = native->frame.registers[FP];
    return callee;
}

static bool visit_native(struct walk *walk)
{
    struct native_frame frame = {
        .registers = {[PC] = walk->address + 1, [SP] = walk->sp, [FP] = walk->fp},
        .is_caller = true};
    struct native_stack native;
    if (unwind_from(walk->sample, frame, is_builtin, walk, &native))
        return push_builtin(walk, enter_caller(walk, &native)->function, NULL);
    walk->stack->is_whole = native.is_at_root;
    return false;
}

static bool visit_frame(struct walk *walk)
{
    const struct stretch *stretch =
        walk->walker->unit
            ? recent_call(&walk->walker->recent, walk->address, visit_of(walk).closure)
            : NULL;
    if (stretch)
        return push_stretch(walk, stretch) && step_to_caller(walk);
    const struct mapping *mapping = target_mapping_at(walk->walker->engine->target, walk->address);
    if (!mapping || !mapping->is_executable)
        return false;
    if (mapping->is_generated)
        return visit_generated(walk, mapping);
    const struct routine *builtin = builtin_at(walk, walk->address);
    return builtin ? visit_builtin(walk, builtin) : visit_native(walk);
}

void v8_walker_open(struct walker *walker, struct engine *engine)
{
    walker->engine = engine;
    v8_units_open(&walker->units, engine);
    v8_sources_open(&walker->sources, engine);
    v8_builtins_open(&walker->builtins, engine);
}

void v8_walk(struct walker *walker, const struct sample *sample, struct stack *stack)
{
    struct walk walk = {
        .walker = walker, .heap = &walker->engine->heap, .sample = sample, .stack = stack};
    recent_begin(&walker->recent, walker->engine);
    walker->unit = NULL;
    if (!stack_unwind_to_vm(stack, sample, is_builtin, &walk)) {
        node_name_job(stack);
        return;
    }
    const struct routine *callee = enter_caller(&walk, &stack->native);
    stack->symbol = callee->name;
    walk.is_innermost = stack->native.count == 0;
    walk.may_lack_frame = true;
    if (!walker->engine->has_layout) {
        if (walk.is_innermost)
            stack->state = is_builtin(&walk, walk.address) ? CPU_RUNTIME : CPU_COMPILED;
        return;
    }
    /* A collection that comes by an interrupt is no doing of the function that it interrupts. */
    if (stack->state == CPU_GC && callee->name &&
        (strstr(callee->name, "Interrupt") || strstr(callee->name, "StackGuard"))) {
        stack->is_whole = true;
        return;
    }
    push_builtin(&walk, callee->function, NULL);
    for (size_t steps = 0; steps < 4 * MOST_FRAMES && visit_frame(&walk); steps++)
        continue;
    const struct function *pattern =
        walk.regexp ? v8_regexp_function(&walker->sources, walk.regexp, walk.regexp_call,
                                         walker->unit ? walker->unit->object : 0)
                    : NULL;
    if (pattern && stack->count > 0)
        stack->frames[0].function = pattern;

    /* Without names, Ignition's handlers cannot be told from the builtins that they call. */
    if (!walker->engine->has_names && stack->native.count == 0 && stack->count > 0 &&
        stack->frames[0].tier == v8_tier_names[IGNITION])
        stack->state = CPU_INTERPRETED;
}
