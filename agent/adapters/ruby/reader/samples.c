#include "samples.h"

#include "../jits/rules.h"
#include "../native/machine_code.h"
#include "agent/adapters/common/declare.h"

#include <fnmatch.h>

/* ---- Native frames ------------------------------------------------------------------------- */

static bool fits_any(const char *patterns, const char *symbol)
{
    char pattern[64];
    for (size_t length; *patterns; patterns += length + (patterns[length] == '|')) {
        length = strcspn(patterns, "|");
        if (length >= sizeof pattern || strncmp(patterns, symbol, strcspn(patterns, "*[|")) != 0)
            continue;
        memcpy(pattern, patterns, length);
        pattern[length] = '\0';
        if (fnmatch(pattern, symbol, 0) == 0)
            return true;
    }
    return false;
}

/* These only pass a call on, so what they call is the better name. */
static const char DISPATCH[] = "vm_*|rb_vm_*|*call_cfunc*|rb_call*|rb_funcall*|rb_yield*|invoke_*";

static const struct {
    const char *symbols, *reason;
} causes[] = {
    {IN_CONSTANTS, SLOW_CONSTANTS},   {IN_DEFINITIONS, SLOW_DEFINITIONS},
    {IN_EXCEPTIONS, SLOW_EXCEPTIONS}, {IN_EVAL, SLOW_EVAL},
    {IN_REGEXPS, SLOW_REGEXPS},
};

static struct symbol_role role_of(struct ruby_reader *reader, const struct native_function *call)
{
    enum { MOST_ROLES = 1 << 14 };
    const struct symbol_role *known = address_map_find(&reader->roles, call->address);
    if (known)
        return *known;

    struct symbol_role role = {
        .method =
            call->symbol ? NULL : ruby_method_at(&reader->methods, &reader->ruby, call->address),
        .is_collector =
            call->state == CPU_GC || ruby_collector_has(&reader->collector, call->address)};
    const char *name = call->symbol ? call->symbol : role.method;
    role.is_dispatch = name && fits_any(DISPATCH, name);
    for (size_t i = 0; name && i < LENGTH(causes) && !role.cause; i++)
        role.cause = fits_any(causes[i].symbols, name) ? causes[i].reason : NULL;
    if (reader->roles.count >= MOST_ROLES)
        address_map_clear(&reader->roles);
    return *(struct symbol_role *)address_map_add(&reader->roles, call->address) = role;
}

/* The symbol is the outermost that is a cause, or else the outermost that is no dispatch. */
static void label_native(struct ruby_reader *reader, struct ruby_sample *found, bool has_vm_frame,
                         struct cpu_labels *labels)
{
    const struct native_stack *native = &found->native;
    labels->state = native->state;
    labels->symbol = native->symbol;
    for (size_t i = 0; i < native->count; i++) {
        const struct native_function *call = &native->calls[i];
        struct symbol_role role =
            call->module == reader->ruby.module ? role_of(reader, call) : (struct symbol_role){0};
        const char *name = call->symbol ? call->symbol : role.method;
        if (role.is_collector)
            labels->state = CPU_GC;
        if (role.cause || (name && !found->cause && !role.is_dispatch && has_vm_frame))
            labels->symbol = name;
        found->cause = role.cause ? role.cause : found->cause;
    }
}

/* ---- Ruby's frame -------------------------------------------------------------------------- */

static bool is_interpreter(void *interpreter, uint64_t address)
{
    return span_has(((const struct interpreter *)interpreter)->code, address);
}

static bool find_iseq(struct ruby_reader *reader, struct ruby_sample *found)
{
    return found->pc && found->pc % 8 == 0 &&
           ruby_index_find(&reader->index, &reader->ruby, found->pc, found->frame, &found->iseq);
}

static bool label_interpreted(struct ruby_reader *reader, struct ruby_sample *found,
                              struct cpu_labels *labels)
{
    const struct native_frame *frame = &found->native.frame;
    labels->tier = "interpreter";
    if (!found->native.count)
        labels->state = CPU_INTERPRETED;
    found->frame = frame->registers[INTERPRETER_FRAME];
    found->pc = frame->registers[INTERPRETER_PC];
    if (!find_iseq(reader, found))
        return false;

    const char *opcode = ruby_interpreter_opcode(&reader->interpreter, &reader->ruby, &found->iseq,
                                                 frame_address(frame), &found->pc);
    labels->opcode = found->native.count ? NULL : opcode;
    return true;
}

/* A class or a module always has its instance variables looked up, so only other objects count. */
static bool is_on_plain_object(const struct ruby *ruby, uint64_t frame)
{
    uint64_t self = target_u64(ruby->target, frame + FRAME_SELF);
    return (target_u64(ruby->target, self) & OBJECT_TYPE_MASK) == OBJECT_PLAIN;
}

/* Compiled code calls these helpers where it has given up on specialising. ZJIT does so for much
 * that no change to the program would help. */
static const char *generic_path(const struct ruby_reader *reader, const struct ruby_sample *found,
                                const struct cpu_labels *labels)
{
    static const char *const variables[] = {"getinstancevariable", "setinstancevariable", NULL};
    if (labels->state != CPU_RUNTIME || !labels->symbol)
        return NULL;
    if (reader->jit.are_constants_changing && strstr(labels->symbol, "opt_getconstant_path"))
        return SLOW_STALE;
    if (reader->jit.jit != &ruby_yjit)
        return NULL;
    if (fits_any(IN_GENERIC_CALLS, labels->symbol))
        return SLOW_CALLS;

    const char *opcode;
    return fits_any(IN_VARIABLES, labels->symbol) &&
                   is_on_plain_object(&reader->ruby, found->frame) &&
                   ruby_find_opcode(&reader->interpreter, &reader->ruby, found->iseq.code,
                                    variables, &opcode)
               ? SLOW_VARIABLES
               : NULL;
}

static bool label_compiled(struct ruby_reader *reader, struct ruby_sample *found,
                           struct cpu_labels *labels)
{
    if (!reader->jit.jit) {
        labels->state = CPU_RUNTIME; /* A library has generated the code, as libffi does. */
        return false;
    }
    struct code_place place = ruby_code_place(&reader->ruby, &found->native.frame);
    reader->jit.memory.is_counting |= place.is_counting;
    labels->tier = reader->jit.jit->name;
    if (!found->native.count)
        labels->state = CPU_COMPILED;
    else if (place.is_stub && labels->state == CPU_RUNTIME)
        labels->state = CPU_COMPILER;
    found->frame = found->native.frame.registers[COMPILED_FRAME];
    found->pc = place.pc;
    if (!find_iseq(reader, found))
        return false;
    if (!found->cause)
        found->cause = generic_path(reader, found, labels);
    return true;
}

void ruby_sample_label(struct ruby_reader *reader, const struct sample *sample,
                       struct ruby_sample *found, struct cpu_labels *labels)
{
    const struct ruby *ruby = &reader->ruby;
    bool has_vm_frame = unwind_to_vm(sample, is_interpreter, &reader->interpreter, &found->native);
    found->cause = NULL;
    if (has_vm_frame && reader->samples_in_vm++ == 0 && !module_has_symtab(ruby->module)) {
        ruby_collector_find(&reader->collector, ruby);
        ruby_methods_find(&reader->methods, ruby);
        address_map_clear(&reader->roles);
    }
    label_native(reader, found, has_vm_frame, labels);
    if (!has_vm_frame)
        return;

    bool has_iseq = is_interpreter(&reader->interpreter, frame_address(&found->native.frame))
                        ? label_interpreted(reader, found, labels)
                        : label_compiled(reader, found, labels);
    if (!has_iseq || !ruby_iseq_names(ruby, &found->iseq, &reader->names))
        return;

    reader->samples_named++;
    labels->function = reader->names.function;
    labels->file = reader->names.file;
    labels->line = ruby_iseq_line(ruby, &found->iseq, found->pc);
    reader->jit.traced_events = target_u32(
        ruby->target, found->iseq.address + ruby_traced_events_at(ruby->layout->release));
}
