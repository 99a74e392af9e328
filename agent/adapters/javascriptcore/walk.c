#include "walk.h"

#include "agent/adapters/common/prefix.h"
#include "frames.h"
#include "names.h"
#include "objects/heaps.h"

#include "agent/adapters/common/javascript/names.h"
#include <stdio.h>

struct walk {
    struct jsc_walker *walker;
    struct jsc_vm *vm;
    const struct sample *sample;
    struct stack *stack;
    bool has_symbol;       /* It is final. */
    bool is_innermost;     /* No frame has been passed, so the next one has the CPU. */
    bool in_slow_path;     /* Only native code of the VM's has been passed. */
    bool calls_native;     /* The next frame has called native code. */
    struct jsc_host *host; /* that is the last frame, and whose caller will tell more of its name */
    uint64_t heap;         /* the JSC::VM of the last script */
};

/* ---- The symbol ---------------------------------------------------------------------------- */

/* A sample's symbol is what its place called, unless one that tells more is further in. */
static bool is_telling(const char *symbol)
{
    size_t length = strlen(symbol);
    if (length >= strlen("Error") && !strcmp(symbol + length - strlen("Error"), "Error"))
        return starts_with(symbol, "JSC::") || !strpbrk(symbol, ":_");
    return starts_with(symbol, JSC_REGEXP_INTERPRETER) || starts_with(symbol, JSC_THROWING) ||
           starts_with(symbol, JSC_JOINING_STRINGS) || starts_with(symbol, JSC_MAKING_EXCEPTION);
}

static void set_symbol(struct walk *walk, const char *symbol)
{
    if (walk->has_symbol || !symbol)
        return;
    walk->stack->symbol = symbol;
    walk->has_symbol = is_telling(symbol);
}

static void set_final_symbol(struct walk *walk, const char *symbol)
{
    set_symbol(walk, symbol);
    walk->has_symbol = true;
}

static bool is_helper(struct walk *walk, const struct native_function *call, enum jsc_helper helper)
{
    struct jsc_library *library = &walk->vm->library;
    return call->module == library->module && jsc_library_helper(library, call->address) == helper;
}

static void name_native_calls(struct walk *walk, const struct native_stack *native, bool reached_vm)
{
    if (walk->has_symbol || !native->count)
        return;
    if (native->state != CPU_RUNTIME) {
        set_final_symbol(walk, native->symbol);
        return;
    }
    if (native->count == 1 && is_helper(walk, native->calls, JSC_TRUNCATION))
        set_final_symbol(walk, JSC_TRUNCATING);
    for (size_t i = 0; i < native->count && reached_vm; i++)
        set_symbol(walk, native->calls[i].symbol);
    for (size_t i = 0; i < native->count && !walk->has_symbol; i++) {
        if (is_helper(walk, &native->calls[i], JSC_PARSING)) {
            set_symbol(walk, JSC_PARSER);
            walk->walker->sighting.is_parsing = true;
            walk->in_slow_path = false;
            break;
        }
    }
}

/* The VM's helpers have no symbols, so they go by the opcode that called them. */
static void name_slow_path(struct walk *walk, const char *opcode)
{
    if (!opcode || walk->has_symbol)
        return;
    snprintf(walk->walker->symbol, sizeof walk->walker->symbol, JSC_SLOW_PATH "%s", opcode);
    walk->stack->symbol = walk->walker->symbol;
}

/* ---- Frames that are no scripts ------------------------------------------------------------ */

static bool push_builtin(struct walk *walk, const struct function *function, const char *tier)
{
    walk->in_slow_path = false;
    return stack_push(walk->stack, (struct stack_frame){.function = function, .tier = tier});
}

/* Several of these in a row are one frame. */
static bool push_nameless(struct walk *walk, const char *name, const char *tier)
{
    const struct stack *stack = walk->stack;
    const struct function *function =
        store_function(walk->vm->store, (struct function){.name = name, .is_builtin = true});
    return (stack->count && stack->frames[stack->count - 1].function == function) ||
           push_builtin(walk, function, tier);
}

/* `end` is where the frames of the VM's own code begin on the stack. */
static bool push_regexp(struct walk *walk, uint64_t end, bool is_compiled)
{
    walk->walker->sighting.regexp = jsc_regexp_running(walk->vm, walk->sample, end, is_compiled);
    return push_nameless(walk, JS_UNKNOWN_PATTERN, is_compiled ? "YarrJIT" : NULL);
}

/* A regular expression is the innermost frame, and is named once its caller is known. */
static void name_regexp(struct walk *walk)
{
    const struct jsc_sighting *sighting = &walk->walker->sighting;
    if (!sighting->regexp || walk->stack->count == 0)
        return;
    const char *name = jsc_regexp_name(walk->vm, sighting->regexp,
                                       sighting->level ? &sighting->level->known->source : NULL);
    const struct function *function =
        store_function(walk->vm->store, (struct function){.name = name, .is_builtin = true});
    if (function)
        walk->stack->frames[0].function = function;
}

static bool push_host(struct walk *walk, struct jsc_host *host)
{
    set_symbol(walk, host->name);
    walk->host = host;
    return push_builtin(walk, jsc_host_function(walk->vm, host, 0, false), NULL);
}

/* ---- Scripts ------------------------------------------------------------------------------- */

static enum jit_type tier_of(const struct jsc_frame *frame)
{
    return frame->is_interpreted && frame->code->type < DFG_CODE ? LLINT_CODE : frame->code->type;
}

static void reach_place(struct walk *walk, const struct jsc_frame *frame,
                        const struct jsc_level *level, uint64_t address)
{
    struct jsc_sighting *sighting = &walk->walker->sighting;
    sighting->code = frame->code;
    sighting->level = level;
    sighting->tier = tier_of(frame);
    if (walk->in_slow_path)
        name_slow_path(walk, level->opcode);
    walk->has_symbol = true;
    if (span_has(frame->code->span, address))
        walk->stack->code_address = address;
    jsc_heap_add(walk->vm, frame->code->block.vm);
}

/* Adds what the frame's caller tells of its callee: its full name, or that it has no frame. */
static bool complete_callee(struct walk *walk, const struct jsc_frame *frame)
{
    const char *opcode = frame->site->levels->opcode;
    struct stack *stack = walk->stack;
    struct stack_frame *last = stack->count ? &stack->frames[stack->count - 1] : NULL;
    if (last && walk->host) {
        const struct function *function =
            jsc_host_function(walk->vm, walk->host, frame->code->block.global_object,
                              opcode && strstr(opcode, "_construct"));
        last->function = function ? function : last->function;
    }
    if (last && last->function->is_builtin && !walk->calls_native) {
        const struct function *meant = jsc_builtin_meant(walk->vm, frame->site, last->function);
        if (meant != last->function)
            set_symbol(walk, jsc_builtin_word(meant));
        last->function = meant;
        return true;
    }
    bool is_direct = walk->calls_native && frame->code->type >= DFG_CODE;
    const struct function *builtin =
        is_direct ? jsc_builtin_called(walk->vm, frame->code, frame->site) : NULL;
    if (builtin)
        set_symbol(walk, jsc_builtin_word(builtin));
    return !builtin || push_builtin(walk, builtin, NULL);
}

static bool push_script(struct walk *walk, const struct jsc_frame *frame, uint64_t address)
{
    struct jsc_walker *walker = walk->walker;
    const struct jsc_site *site = frame->site;
    if (!complete_callee(walk, frame))
        return false;
    if (walk->is_innermost && frame->is_interpreted)
        walk->stack->opcode = site->levels->opcode;
    if (walk->is_innermost && frame->code->type >= DFG_CODE)
        walker->samples_without_map += !jsc_code_positions(walk->vm, frame->code);
    walk->heap = frame->code->block.vm;

    for (size_t i = 0; i < site->depth; i++) {
        struct stack_frame next = jsc_site_frame(site, i, jsc_tier_name(tier_of(frame)));
        if (!stack_push(walk->stack, next))
            return false;
        if (!walker->sighting.code && next.function->is_builtin) {
            set_symbol(walk, jsc_builtin_word(next.function));
            walk->in_slow_path = false;
        } else if (!walker->sighting.code) {
            reach_place(walk, frame, &site->levels[i], address);
        }
    }
    return true;
}

/* ---- The walk ------------------------------------------------------------------------------ */

static bool is_interpreter(void *vm, uint64_t address)
{
    return span_has(((const struct jsc_vm *)vm)->library.interpreter, address);
}

static void set_state(struct walk *walk, const struct jsc_frame *frame)
{
    bool is_trampoline = frame->kind == JSC_FRAME_HOST ||
                         (frame->kind == JSC_FRAME_FOREIGN && frame->is_interpreted);
    walk->stack->state = is_trampoline           ? CPU_RUNTIME
                         : frame->is_interpreted ? CPU_INTERPRETED
                                                 : CPU_COMPILED;
    if (frame->is_in_stub || (frame->kind == JSC_FRAME_PASSAGE && !frame->is_interpreted))
        set_symbol(walk, JSC_STUB);
}

/* The only generated code that the library itself calls is that of regular expressions. */
static bool is_compiled_regexp(const struct walk *walk, const struct jsc_frame *frame)
{
    return walk->is_innermost && !frame->is_interpreted && walk->vm->library.module &&
           span_has(walk->vm->library.module->text, frame->caller.registers[PC]);
}

/* Returns whether the walk goes on. */
static bool pass_frame(struct walk *walk, const struct native_frame *at,
                       const struct jsc_frame *frame)
{
    enum { MATCHING_FRAMES = 1024 };
    switch (frame->kind) {
    case JSC_FRAME_SCRIPT:
        return push_script(walk, frame, frame_address(at));
    case JSC_FRAME_UNNAMED:
        return push_nameless(walk, "(unknown function)", NULL);
    case JSC_FRAME_HOST:
        return push_host(walk, frame->host);
    case JSC_FRAME_WASM:
        return push_nameless(walk, "(WebAssembly)", "Wasm");
    case JSC_FRAME_FOREIGN:
        walk->stack->is_whole = jsc_is_first_entry(walk->sample, at->registers[FP], walk->heap);
        if (is_compiled_regexp(walk, frame))
            return push_regexp(walk, frame->caller.registers[SP] + MATCHING_FRAMES, true);
        return !walk->stack->is_whole;
    default:
        return frame->kind == JSC_FRAME_PASSAGE;
    }
}

/* Moves `at` past any native frames. Returns whether there is a frame of the VM beyond them. */
static bool pass_native(struct walk *walk, struct native_frame *at)
{
    struct native_stack *native = &walk->walker->outer_calls;
    walk->calls_native = jsc_is_native_code(walk->vm, at->registers[PC]);
    if (!walk->calls_native)
        return true;
    bool reached_vm = unwind_from(walk->sample, *at, is_interpreter, walk->vm, native);
    name_native_calls(walk, native, reached_vm);
    walk->stack->is_whole = native->is_at_root;
    *at = native->frame;
    return reached_vm;
}

static void walk_frames(struct walk *walk, struct native_frame at)
{
    struct jsc_frame frame;
    for (size_t i = 0; i < (size_t)2 * MOST_FRAMES; i++) {
        jsc_frame_read(walk->vm, walk->sample, &at, walk->calls_native, &frame);
        if (walk->is_innermost)
            set_state(walk, &frame);
        if (!pass_frame(walk, &at, &frame))
            return;
        if (frame.kind != JSC_FRAME_HOST)
            walk->host = NULL;
        walk->is_innermost = false;
        at = frame.caller;
        if (!pass_native(walk, &at))
            return;
    }
}

void jsc_walk(struct jsc_walker *walker, struct jsc_vm *vm, const struct sample *sample,
              struct stack *stack)
{
    const struct native_stack *native = &stack->native;
    bool reached_vm = stack_unwind_to_vm(stack, sample, is_interpreter, vm);
    struct walk walk = {walker,
                        vm,
                        sample,
                        stack,
                        .is_innermost = !native->count,
                        .calls_native = native->count > 0};
    walk.in_slow_path =
        native->count && native->calls[native->count - 1].module == vm->library.module;
    walker->sighting = (struct jsc_sighting){0};
    walker->walks++;
    name_native_calls(&walk, native, reached_vm);
    if (!reached_vm)
        return;
    if (stack->symbol && !strcmp(stack->symbol, JSC_REGEXP_INTERPRETER) &&
        !push_regexp(&walk, native->frame.registers[SP], false))
        return;
    walk_frames(&walk, native->frame);
    name_regexp(&walk);
    walker->samples_in_vm++;
    walker->samples_named += walker->sighting.code != NULL;
}
