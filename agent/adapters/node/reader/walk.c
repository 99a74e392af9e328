/* V8's own code has no unwind data, but it keeps a frame pointer. Below that pointer a frame has
 * either a small number that marks its type, or a context and then the function that runs in it. */
#include "agent/adapters/node/reader/walk.h"

#include "agent/adapters/common/declare.h"

#include <fnmatch.h>
#include <stdio.h>

#define BUILTIN_PREFIX "Builtins_"

enum { MOST_FRAMES = 48, MOST_SAVED_WORDS = 48, FRAME_MARKER = -8 };

struct walk {
    struct walker *walker;
    const struct heap *heap;
    const struct sample *sample;
    struct activity *activity;
    uint64_t address, sp, fp; /* of the frame that is being looked at */
    bool is_in_handler;       /* The sample is, so a register has the offset of its bytecode. */
};

enum role {
    HELPER,      /* does work that is worth naming */
    GATE,        /* passes a call on, so what it called is the better name */
    HANDLER,     /* carries out one bytecode */
    INTERPRETER, /* is some other part of Ignition */
};

static const struct {
    const char *pattern;
    enum role role;
} roles[] = {
    {"CEntry*", GATE},
    {"CallApi*", GATE},
    {"Adaptor*", GATE},
    {"*ConstructStub*", GATE},
    {"JS*Entry*", GATE},
    {"RunMicrotasks*", GATE},
    {"InterpreterE*", INTERPRETER},
    {"InterpreterPush*", INTERPRETER},
    {"*Handler", HANDLER},
};

static enum role role_of(const char *builtin)
{
    for (size_t i = 0; i < LENGTH(roles); i++)
        if (fnmatch(roles[i].pattern, builtin, 0) == 0)
            return roles[i].role;
    return HELPER;
}

/* In a stripped Node, the builtins are the code that has no unwind data, and its second copy. */
static bool is_builtin(void *data, uint64_t address)
{
    const struct walk *walk = data;
    struct module *module = walk->walker->module;
    struct native_function function = native_function_at(walk->sample, address);
    struct span span;
    if (!module || function.module != module)
        return false;
    if (walk->walker->has_names)
        return function.symbol && !strncmp(function.symbol, BUILTIN_PREFIX, strlen(BUILTIN_PREFIX));
    return !span_has(module->text, address) || !module_function_at(module, address, &span);
}

static uint64_t slot(const struct walk *walk, int64_t offset)
{
    return sample_u64(walk->sample, walk->fp + (uint64_t)offset);
}

static bool step_to_caller(struct walk *walk)
{
    uint64_t return_address = slot(walk, 8), fp = slot(walk, 0);
    bool is_outwards = return_address != 0 && fp > walk->fp;
    walk->address = return_address - 1;
    walk->sp = walk->fp + 16;
    walk->fp = fp;
    return is_outwards;
}

/* A builtin that makes no frame has its return address under the few registers that it saved. */
static bool step_within_frame(struct walk *walk)
{
    for (int i = 0; i < MOST_SAVED_WORDS && walk->sp < walk->fp; i++) {
        uint64_t address = sample_u64(walk->sample, walk->sp) - 1;
        const struct mapping *mapping = target_mapping_at(walk->walker->target, address);
        walk->sp += 8;
        if (mapping && mapping->is_executable &&
            (mapping->is_generated || is_builtin(walk, address))) {
            walk->address = address;
            return true;
        }
    }
    return false;
}

static uint64_t function_of_closure(const struct walk *walk, uint64_t closure)
{
    return v8_word(walk->heap, closure, walk->heap->layout.closure_function);
}

/* A builtin's frame has a marker, or a function that no script defines. */
static bool frame_is_builtins(const struct walk *walk)
{
    const struct layout *layout = &walk->heap->layout;
    if (!is_pointer(slot(walk, FRAME_MARKER)))
        return true;
    uint64_t function = function_of_closure(walk, slot(walk, layout->frame_function));
    return v8_type(walk->heap, function) == layout->function_type &&
           v8_type(walk->heap, v8_word(walk->heap, function, layout->function_scope)) !=
               layout->scope_type;
}

/* The collector may have moved the frame's closure since the sample, but its feedback vector hardly
 * ever moves. Until the frame is built, the closure is in RDI. */
static void locate_bytecode(struct walk *walk, enum tier tier, uint64_t bytecode, int32_t offset)
{
    const struct layout *layout = &walk->heap->layout;
    uint64_t candidates[] = {
        function_of_closure(walk, slot(walk, layout->frame_function)),
        v8_word(walk->heap, slot(walk, layout->frame_offset - 8), VECTOR_FUNCTION),
        v8_word(walk->heap, slot(walk, layout->frame_offset), VECTOR_FUNCTION),
        function_of_closure(walk, walk->sample->registers[RDI]),
    };
    struct activity *activity = walk->activity;
    activity->tier = activity->tier == TIERS ? tier : activity->tier;
    activity->location = v8_locate_bytecode(&walk->walker->resolver, bytecode, offset, candidates,
                                            LENGTH(candidates));
}

/* Ignition's frames and Sparkplug's hold the bytecode. Only Ignition's hold the offset in it. */
static bool locate_unoptimized(struct walk *walk)
{
    const struct layout *layout = &walk->heap->layout;
    uint64_t bytecode = slot(walk, layout->frame_bytecode),
             saved = slot(walk, layout->frame_offset);
    if (!is_pointer(slot(walk, FRAME_MARKER)) ||
        v8_type(walk->heap, bytecode) != layout->bytecode_type)
        return false;
    if (is_pointer(saved)) {
        locate_bytecode(walk, SPARKPLUG, bytecode, -1);
        return true;
    }
    uint64_t first = (uint64_t)layout->bytecode_start - HEAP_TAG;
    uint64_t offset = walk->sample->registers[R9] - first, length = v8_length(walk->heap, bytecode);
    if (!walk->is_in_handler || offset >= length)
        offset = (uint64_t)smi_value(saved) - first;
    locate_bytecode(walk, IGNITION, bytecode, offset < length ? (int32_t)offset : -1);
    return true;
}

static void begin_in_builtin(struct walk *walk, const char *name, enum role role)
{
    struct activity *activity = walk->activity;
    activity->state = role == HANDLER || role == INTERPRETER
                          ? CPU_INTERPRETED
                          : native_function_at(walk->sample, walk->address).state;
    activity->is_in_builtin = true;
    activity->symbol = role == GATE ? name : NULL;
    walk->is_in_handler = role == HANDLER;
    if (role == HANDLER)
        v8_opcode_of_handler(name, strlen(name), activity->opcode, sizeof activity->opcode);
}

/* These return whether the walk goes on. */
static bool visit_builtin(struct walk *walk, bool is_innermost)
{
    struct activity *activity = walk->activity;
    bool has_name = walk->walker->has_names;
    const char *name =
        has_name ? native_function_at(walk->sample, walk->address).symbol + strlen(BUILTIN_PREFIX)
                 : NULL;
    enum role role = has_name ? role_of(name) : HELPER;
    if (is_innermost)
        begin_in_builtin(walk, name, role);
    if (role == HELPER && has_name && activity->tier == TIERS)
        activity->symbol = name;

    if ((role == HANDLER || role == INTERPRETER) && locate_unoptimized(walk))
        return false;
    if (frame_is_builtins(walk)) {
        if (slot(walk, FRAME_MARKER) == (uint64_t)walk->heap->layout.wasm_frame << 1)
            activity->tier = WASM;
        return step_to_caller(walk);
    }
    if (step_within_frame(walk))
        return true;
    locate_unoptimized(walk);
    return false;
}

/* Regular expressions and WebAssembly give the tier, and their caller gives the function. */
static bool visit_generated(struct walk *walk, const struct mapping *mapping, bool is_innermost)
{
    struct activity *activity = walk->activity;
    struct resolver *resolver = &walk->walker->resolver;
    struct code *code = &activity->code;
    bool is_wasm = slot(walk, FRAME_MARKER) == (uint64_t)walk->heap->layout.wasm_frame << 1;
    bool is_found = !is_wasm && v8_find_code(resolver, walk->address, mapping->span.start, code);
    if (is_innermost)
        activity->state = CPU_COMPILED;
    if (!is_found) {
        *code = (struct code){0};
        activity->tier = is_wasm ? WASM : activity->tier;
        return !is_pointer(slot(walk, FRAME_MARKER)) && step_to_caller(walk);
    }

    if (activity->tier == TIERS && code->tier != STUB)
        activity->tier = code->tier;
    activity->closure = slot(walk, walk->heap->layout.frame_function);
    if (code->tier == SPARKPLUG)
        locate_bytecode(walk, SPARKPLUG, code->data,
                        v8_sparkplug_offset(resolver, code, walk->address));
    else if (is_optimized(code->tier))
        activity->location = v8_locate_optimized(resolver, code, walk->address);
    else
        return step_to_caller(walk);
    return false;
}

static bool visit(struct walk *walk, bool is_innermost)
{
    const struct mapping *mapping = target_mapping_at(walk->walker->target, walk->address);
    if (mapping && mapping->is_generated)
        return visit_generated(walk, mapping, is_innermost);
    return is_builtin(walk, walk->address) ? visit_builtin(walk, is_innermost)
                                           : step_to_caller(walk);
}

static bool is_interrupt(const char *symbol)
{
    return strstr(symbol, "Interrupt") || strstr(symbol, "StackGuard");
}

/* On a helper thread, the outermost function of the compiler or the collector says which job it
 * is. The innermost would spread the time over thousands of rows. */
static void name_job(const struct native_stack *stack, struct activity *activity)
{
    for (size_t i = 0; i < stack->count && stack->state != CPU_RUNTIME; i++)
        if (stack->calls[i].state == stack->state)
            activity->symbol = stack->calls[i].symbol;
}

void v8_walk(struct walker *walker, const struct sample *sample, bool has_layout,
             struct activity *activity)
{
    struct walk walk = {
        .walker = walker, .heap = &walker->resolver.heap, .sample = sample, .activity = activity};
    struct native_stack stack;
    bool is_found = unwind_to_vm(sample, is_builtin, &walk, &stack);
    *activity = (struct activity){.state = CPU_UNKNOWN, .tier = TIERS};
    if (stack.count > 0) {
        activity->state = stack.state;
        activity->symbol = stack.symbol;
    }
    if (!is_found) {
        name_job(&stack, activity);
        return;
    }

    walk.address = frame_address(&stack.frame);
    walk.sp = stack.frame.registers[RSP];
    walk.fp = stack.frame.registers[RBP];
    if (!has_layout) {
        if (stack.count == 0)
            activity->state = is_builtin(&walk, walk.address) ? CPU_RUNTIME : CPU_COMPILED;
        return;
    }
    if (stack.count > 0)
        sample_read(sample, walk.fp + 16, activity->arguments, sizeof activity->arguments);
    for (int depth = 0; depth < MOST_FRAMES && visit(&walk, depth == 0 && stack.count == 0);
         depth++)
        continue;
    /* A collection that comes by an interrupt is no doing of the function that it interrupts. */
    if (activity->state == CPU_GC && activity->symbol && is_interrupt(activity->symbol))
        *activity = (struct activity){.state = CPU_GC, .symbol = activity->symbol, .tier = TIERS};
    /* Without names, Ignition's handlers cannot be told from the builtins that they call. */
    if (!walker->has_names && stack.count == 0 && activity->tier == IGNITION)
        activity->state = CPU_INTERPRETED;
}
