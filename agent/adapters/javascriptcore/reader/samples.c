#include "samples.h"

#include "../names.h"
#include "../objects/text.h"
#include "agent/adapters/common/declare.h"
#include "frames.h"
#include "troubles.h"

#include <fnmatch.h>
#include <stdio.h>

enum { MOST_FRAMES = 16, MOST_INLINED = 16 };

static const char *const tier_names[] = {
    [LLINT_CODE] = "LLInt", [BASELINE_CODE] = "Baseline", [DFG_CODE] = "DFG", [FTL_CODE] = "FTL"};

/* A sample's symbol is what the user's code called, unless one of these is further in. */
static const char *const causes[] = {JSC_REGEXP_INTERPRETER, JSC_JOINING_STRINGS, JSC_THROWING,
                                     JSC_MAKING_EXCEPTION, JSC_MAKING_ERROR};

struct walk {
    struct jsc_reader *reader;
    struct jsc_stack stack;
    struct cpu_labels *labels;
    bool has_cause;    /* The symbol is final. */
    bool is_innermost; /* No frame has been passed, so the next one has the CPU. */
    bool in_slow_path; /* Only native code of the VM's has been passed. */
};

static void set_symbol(struct walk *walk, const char *symbol)
{
    if (walk->has_cause || !symbol || !*symbol)
        return;
    snprintf(walk->reader->symbol, sizeof walk->reader->symbol, "%s", symbol);
    walk->labels->symbol = walk->reader->symbol;
    for (size_t i = 0; i < LENGTH(causes) && !walk->has_cause; i++)
        walk->has_cause = fnmatch(causes[i], symbol, 0) == 0;
}

/* ---- Native frames ------------------------------------------------------------------------- */

static bool is_interpreter(void *library, uint64_t address)
{
    return span_has(((const struct jsc_library *)library)->interpreter, address);
}

/* An exit reaches its log message through the only other code that has no unwind data. */
static bool is_counting_an_exit(const struct jsc_reader *reader, const struct native_function *call)
{
    struct span around;
    return reader->exits_are_counted && call->module == reader->library.module &&
           !module_function_at(call->module, call->address, &around);
}

/* The parser's frames are so large that the copy of the stack may not reach its caller. */
static bool is_parsing(struct jsc_reader *reader, const struct native_stack *native)
{
    for (size_t i = native->count; i-- > 0;)
        if (native->calls[i].module == reader->library.module &&
            jsc_library_is_parser(&reader->library, reader->target, native->calls[i].address))
            return true;
    return false;
}

static void pass_native(struct walk *walk, const struct native_stack *native, bool reached_vm)
{
    const struct native_function *outermost = &native->calls[native->count - 1];
    if (walk->is_innermost) {
        walk->labels->state = native->state;
        walk->in_slow_path = outermost->module == walk->reader->library.module;
    }
    walk->is_innermost = false;
    if (native->state != CPU_RUNTIME) {
        set_symbol(walk, native->symbol);
        walk->has_cause = true;
    } else if (!reached_vm) {
        set_symbol(walk, is_parsing(walk->reader, native) ? JSC_PARSER : native->symbol);
    } else if (is_counting_an_exit(walk->reader, outermost)) {
        set_symbol(walk, JSC_COUNTING_EXITS);
        walk->has_cause = true;
    } else {
        for (size_t i = 0; i < native->count; i++)
            set_symbol(walk, native->calls[i].symbol);
    }
}

/* ---- The VM's frames ----------------------------------------------------------------------- */

static const char *opcode_at(const struct walk *walk, const struct jsc_function *function,
                             uint64_t bytecode)
{
    if (bytecode >= function->bytecode_size)
        return NULL;
    return jsc_library_opcode(&walk->reader->library, walk->reader->target,
                              function->block.instructions + bytecode);
}

/* The VM's helpers have no symbols, so they go by the opcode that called them. */
static void name_slow_path(struct walk *walk, const char *opcode)
{
    char symbol[sizeof JSC_SLOW_PATH + JSC_NAME_SIZE];
    if (!opcode)
        return;
    snprintf(symbol, sizeof symbol, JSC_SLOW_PATH "%s", opcode);
    set_symbol(walk, symbol);
}

static void name_function(struct walk *walk, struct jsc_known_function *known, uint64_t bytecode)
{
    struct jsc_reader *reader = walk->reader;
    walk->labels->function = known->label;
    walk->labels->file = known->file;
    if (known->file)
        walk->labels->line = jsc_functions_line(&reader->functions, known, bytecode);
    if (walk->in_slow_path)
        name_slow_path(walk, opcode_at(walk, &known->function, bytecode));
    jsc_troubles_check(&reader->functions, &reader->library, known);
}

/* Returns whether the walk goes on, because the frame holds only builtins. */
static bool pass_script(struct walk *walk, const struct jsc_frame *frame)
{
    const struct jsc_memory *memory = walk->stack.memory;
    struct jsc_origin origin = frame->origin;
    walk->reader->samples_without_map +=
        walk->is_innermost && jsc_code_lacks_map(memory, &frame->code);
    for (size_t depth = 0; depth < MOST_INLINED; depth++) {
        struct jsc_known_function *known = jsc_functions_find(
            &walk->reader->functions, jsc_origin_block(memory, &frame->code, origin),
            walk->stack.sample->time);
        if (!known)
            return false;
        if (walk->is_innermost && frame->is_interpreted)
            walk->labels->opcode = opcode_at(walk, &known->function, origin.bytecode);
        if (!known->function.is_builtin) {
            name_function(walk, known, origin.bytecode);
            return false;
        }
        set_symbol(walk, known->label);
        walk->in_slow_path = false;
        if (!origin.inlined)
            return true;
        origin = jsc_origin_caller(memory, origin);
    }
    return false;
}

static const char *tier_of(const struct jsc_frame *frame)
{
    switch (frame->kind) {
    case JSC_FRAME_SCRIPT:
        if (frame->is_interpreted)
            return tier_names[LLINT_CODE];
        return frame->code.type == LLINT_CODE ? NULL : tier_names[frame->code.type];
    case JSC_FRAME_WASM:
        return "Wasm";
    case JSC_FRAME_FOREIGN:
        return frame->is_interpreted ? NULL : "YarrJIT";
    default:
        return NULL;
    }
}

/* Returns whether the walk goes on. */
static bool pass_frame(struct walk *walk, const struct jsc_frame *frame)
{
    struct cpu_labels *labels = walk->labels;
    if (walk->is_innermost) {
        labels->state = frame->is_interpreted ? CPU_INTERPRETED : CPU_COMPILED;
        if (frame->kind == JSC_FRAME_HOST ||
            (frame->kind == JSC_FRAME_FOREIGN && frame->is_interpreted))
            labels->state = CPU_RUNTIME; /* It is a trampoline between two languages. */
        if (frame->is_in_stub)
            set_symbol(walk, JSC_STUB);
    }
    if (!labels->tier || (frame->kind == JSC_FRAME_SCRIPT && labels->state != CPU_COMPILED &&
                          labels->state != CPU_INTERPRETED))
        labels->tier = tier_of(frame);

    if (frame->kind == JSC_FRAME_SCRIPT)
        return pass_script(walk, frame);
    if (frame->kind == JSC_FRAME_HOST) {
        char name[sizeof walk->reader->symbol];
        jsc_text_read(walk->stack.memory, frame->host_name, name, sizeof name);
        set_symbol(walk, name);
    }
    walk->in_slow_path &= frame->kind == JSC_FRAME_LINKING;
    return frame->kind != JSC_FRAME_UNKNOWN;
}

void jsc_sample_label(struct jsc_reader *reader, const struct sample *sample,
                      struct cpu_labels *labels)
{
    struct walk walk = {.reader = reader,
                        .stack = {sample, reader->target, &reader->memory, &reader->library},
                        .labels = labels,
                        .is_innermost = true};
    struct native_frame next = unwind_start(sample);
    for (size_t i = 0; i < MOST_FRAMES; i++) {
        struct native_stack native;
        bool reached_vm = unwind_from(sample, next, is_interpreter, &reader->library, &native);
        if (native.count)
            pass_native(&walk, &native, reached_vm);
        if (!reached_vm)
            break;
        reader->samples_in_vm += i == 0;

        struct jsc_frame frame = jsc_frame_read(&walk.stack, &native.frame, native.count > 0);
        if (!pass_frame(&walk, &frame) || !frame.caller.registers[RIP])
            break;
        walk.is_innermost = false;
        next = frame.caller;
    }
    reader->samples_named += labels->function != NULL;
}
