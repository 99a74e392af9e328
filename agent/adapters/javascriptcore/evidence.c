#include "evidence.h"

#include "agent/adapters/common/declare.h"
#include "agent/adapters/common/javascript/names.h"
#include "objects/bytecode.h"
#include "objects/heaps.h"
#include "objects/shapes.h"
#include "objects/text.h"
#include "x86_64.h"

#include <stdlib.h>

enum { SHOWN_SHAPES = 3, SHAPE_SIZE = 256 };

struct inquiry {
    struct jsc_vm *vm;
    const struct jsc_sighting *sighting;
    const struct stack *stack;
    struct evidence *evidence;
};

/* Gives the string of the property or the variable that is looked up at the place, or 0. */
static uint64_t name_looked_up(const struct inquiry *inquiry)
{
    const struct jsc_level *level = inquiry->sighting->level;
    struct jsc_instruction instruction;
    uint64_t name = 0;
    if (jsc_instruction_read(inquiry->vm, &level->known->source, level->bytecode, &instruction))
        name = jsc_instruction_name(inquiry->vm, &level->known->source, &instruction);
    if (!name && inquiry->stack->state == CPU_COMPILED)
        is_in_lookup(inquiry->vm->target, inquiry->stack->code_address, &name);
    return name;
}

/* The count is cut to its first digit, so that the sentence holds still. */
static size_t rounded_down(size_t count)
{
    size_t unit = 1;
    while (count / unit >= 10)
        unit *= 10;
    return count / unit * unit;
}

/* A site that has met too many structures keeps none itself, but the VM's shared cache does. */
static void tell_shapes(const struct inquiry *inquiry)
{
    struct jsc_vm *vm = inquiry->vm;
    uint64_t string = name_looked_up(inquiry);
    char name[JSC_NAME_SIZE], shapes[SHOWN_SHAPES * (SHAPE_SIZE + 2)] = "", *end = shapes;
    if (!jsc_text_read(&vm->memory, string, name, sizeof name) || !js_is_plain_name(name))
        return;
    jsc_addresses found = jsc_structures_looked_up(vm, inquiry->sighting->code->block.vm, string);
    for (size_t i = 0; i < smaller(found.count, SHOWN_SHAPES); i++) {
        char shape[SHAPE_SIZE];
        if (jsc_structure_describe(vm, found.items[i], shape, sizeof shape))
            end = stpcpy(stpcpy(end, end > shapes ? ", " : ""), shape);
    }
    if (found.count > 1)
        evidence_add(inquiry->evidence, "The program looks \"%s\" up in %zu shapes or more%s%s.",
                     name, rounded_down(found.count), *shapes ? ", such as " : "", shapes);
    else
        evidence_add(inquiry->evidence, "The property is \"%s\".", name);
    free(found.items);
}

static void tell_variable(const struct inquiry *inquiry)
{
    char name[JSC_NAME_SIZE];
    if (jsc_text_read(&inquiry->vm->memory, name_looked_up(inquiry), name, sizeof name))
        evidence_add(inquiry->evidence, "The variable \"%s\" is searched for at each use.", name);
}

static void tell_regexp(const struct inquiry *inquiry)
{
    static const char *const reasons[JSC_REFUSALS] = {
        [JSC_UNKNOWN_REFUSAL] = "has no machine code",
        [JSC_LOOKBEHIND] = "has a lookbehind",
        [JSC_REFERENCE] = "refers back to a group",
        [JSC_COUNTED_GROUP] = "repeats a group a counted number of times"};
    const struct jsc_regexp *regexp = inquiry->sighting->regexp;
    if (regexp)
        evidence_add(inquiry->evidence, "%s %s.", inquiry->stack->frames->function->name,
                     reasons[regexp->refusal]);
}

/* If the helper was called from a builtin, the place has only the call that led there. */
static void tell_doubles(const struct inquiry *inquiry)
{
    const char *opcode = inquiry->sighting->level->opcode;
    if (stack_place(inquiry->stack) != inquiry->stack->frames)
        return;
    evidence_add(inquiry->evidence,
                 "%s code%s%s holds the operand as a double, and calls the helper whenever it does "
                 "not fit a signed 32-bit integer.",
                 jsc_tier_name(inquiry->sighting->tier), opcode ? " for " : "",
                 opcode ? opcode : "");
}

/* The collector runs, and sweeps, for the allocation that has found no free memory. */
static void tell_allocation(const struct inquiry *inquiry)
{
    const struct stack_frame *place = stack_place(inquiry->stack);
    const char *what = place > inquiry->stack->frames ? place[-1].function->name
                                                      : inquiry->sighting->level->opcode;
    const char *file = place->function->file;
    if (file && what)
        evidence_add(inquiry->evidence, "%s:%u allocates, in %s.",
                     strrchr(file, '/') ? strrchr(file, '/') + 1 : file, place->line, what);
}

void jsc_give_evidence(struct jsc_vm *vm, const struct jsc_sighting *sighting,
                       const struct stack *stack, const struct cause *cause,
                       struct evidence *evidence)
{
    static const struct {
        const char *cause;
        void (*tell)(const struct inquiry *inquiry);
    } witnesses[] = {{"megamorphic-access", tell_shapes}, {"slow-property", tell_shapes},
                     {"dynamic-scope", tell_variable},    {"regexp-interpreted", tell_regexp},
                     {"large-integers", tell_doubles},    {"collecting", tell_allocation}};
    for (size_t i = 0; i < COUNT_OF(witnesses); i++)
        if (strcmp(witnesses[i].cause, cause->id) == 0)
            witnesses[i].tell(&(struct inquiry){vm, sighting, stack, evidence});
}
