#include "evidence.h"

#include "objects/values.h"
#include "tables/rules.h"

#include <inttypes.h>
#include <stdio.h>

enum { MOST_SEEN = 8, MOST_NAMED = 5 };

/* The classes that a call or an instance variable has met. A line has them only for the first call
 * or variable that was seen to be slow there. */
struct sightings {
    const char *name;
    uint64_t classes[MOST_SEEN];
    const char *class_names[MOST_SEEN];
    size_t count;
};

void ruby_witness_open(struct witness *witness, struct causes *causes)
{
    static const struct cache_type type = {.size = sizeof(struct sightings)};
    *witness = (struct witness){causes, cache_open(causes->walker->ruby.store, &type, NULL), ""};
}

static struct instruction last_instruction(const struct walker *walker)
{
    return ruby_instruction_at(&walker->interpreter, &walker->ruby, walker->last.iseq->code,
                               walker->last.pc);
}

static struct sightings *sightings_here(struct witness *witness)
{
    const struct walker *walker = witness->causes->walker;
    uint32_t line = ruby_iseq_line(walker->last.iseq, walker->last.pc);
    return cache_get(witness->sightings, hash_number(walker->last.iseq->age.stamp, line));
}

static void add_sighting(struct witness *witness, uint64_t class)
{
    const struct walker *walker = witness->causes->walker;
    const struct ruby *ruby = &walker->ruby;
    const char *subject = class ? ruby_operand_name(ruby, last_instruction(walker)) : NULL;
    struct sightings *seen = subject ? sightings_here(witness) : NULL;
    if (seen && !seen->name)
        seen->name = subject;
    if (!seen || seen->name != subject || seen->count == MOST_SEEN ||
        memmem(seen->classes, 8 * seen->count, &class, sizeof class))
        return;
    const char *name =
        ruby_is_singleton(ruby, class) ? "a singleton class" : ruby_class_name(ruby, class);
    seen->classes[seen->count] = class;
    seen->class_names[seen->count++] = name ? name : "an anonymous class";
}

/* Gives the innermost line that the user can change, or else the sample's place. */
static const char *own_line(const struct stack *stack, char *text, size_t size)
{
    const struct stack_frame *frame = stack_place(stack);
    for (size_t i = stack->count; i-- > 0;)
        frame = stack->frames[i].function->is_own ? &stack->frames[i] : frame;
    if (!frame || !frame->function->file)
        return NULL;
    const char *slash = strrchr(frame->function->file, '/');
    snprintf(text, size, "%s:%" PRIu32,
             slash && frame->function->file[0] == '/' ? slash + 1 : frame->function->file,
             frame->line);
    return text;
}

void ruby_witness(struct witness *witness, const struct stack *stack, enum ruby_cause cause)
{
    const struct walker *walker = witness->causes->walker;
    const struct ruby *ruby = &walker->ruby;
    if (cause == CHANGING_CONSTANT && ruby_sets_constant(witness->causes, stack))
        own_line(stack, witness->setter, sizeof witness->setter);
    else if (cause == GENERIC_CALLS)
        add_sighting(witness, ruby_call_site(ruby, last_instruction(walker)).class);
    else if (cause == GENERIC_VARIABLES)
        add_sighting(witness, target_u64(ruby->target, walker->last.frame.self + OBJECT_CLASS));
}

static const char *list_classes(struct store *store, const struct sightings *seen)
{
    const char *list = "";
    for (size_t i = 0, named = 0; i < seen->count && named < MOST_NAMED && list; i++) {
        if (!memmem(seen->class_names, 8 * i, &seen->class_names[i], 8))
            list = store_format(store, "%s%s%s", list, named++ ? ", " : "", seen->class_names[i]);
    }
    return list;
}

/* Layouts are not counted. After a class's eighth, Ruby gives all its further objects one shape. */
static void explain_sightings(struct witness *witness, enum ruby_cause cause,
                              struct evidence *evidence)
{
    const struct sightings *seen = sightings_here(witness);
    const char *list = seen ? list_classes(witness->causes->walker->ruby.store, seen) : NULL;
    if (!list || !*list)
        return;
    if (cause == GENERIC_VARIABLES)
        evidence_add(evidence, "The variable %s is looked up by its name, in objects of: %s.",
                     seen->name, list);
    else if (seen->count > 1)
        evidence_add(evidence, "The call of %s has met at least %zu classes: %s.", seen->name,
                     seen->count, list);
}

static void explain_opcode(struct witness *witness, struct evidence *evidence)
{
    const struct walker *walker = witness->causes->walker;
    const struct habits *habits = ruby_habits(witness->causes);
    if (!habits || !habits->uncompilable.opcode)
        return;
    const char *help = ruby_opcode_help(habits->uncompilable.opcode);
    evidence_add(evidence, "Line %" PRIu32 " has the opcode %s, which %s does not compile. %s",
                 ruby_iseq_line(walker->last.iseq, habits->uncompilable.address),
                 habits->uncompilable.opcode, walker->jit.jit->name, help ? help : "");
}

/* A method without a frame has its receiver among the last values of its caller. */
static void explain_text(const struct walker *walker, const struct sample *sample,
                         struct evidence *evidence)
{
    uint64_t values[4] = {walker->last.c_frame.self};
    if (!values[0])
        sample_read(sample, walker->last.frame.sp - 3 * sizeof *values, values, sizeof values);
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        if (!ruby_is_wide_text(&walker->ruby, values[i]))
            continue;
        struct span bytes = ruby_string_bytes(&walker->ruby, values[i]);
        evidence_add(evidence, "The text has %" PRIu64 " bytes of UTF-8, and not all are ASCII.",
                     bytes.end - bytes.start);
        return;
    }
}

static void explain_constants(struct witness *witness, struct evidence *evidence)
{
    static const char *const opcodes[] = {"opt_getconstant_path", "getconstant", NULL};
    const struct walker *walker = witness->causes->walker;
    if (*witness->setter)
        evidence_add(evidence, "%s sets or removes a constant.", witness->setter);
    if (!walker->last.iseq || walker->last.c_frame.env)
        return;
    struct span rest = walker->last.iseq->code;
    const char *list = "";
    for (int i = 0; i < MOST_NAMED && list; i++) {
        struct instruction instruction =
            ruby_find_opcode(&walker->interpreter, &walker->ruby, rest, opcodes);
        const char *name =
            instruction.opcode ? ruby_operand_name(&walker->ruby, instruction) : NULL;
        if (!name)
            break;
        list = strstr(list, name)
                   ? list
                   : store_format(walker->ruby.store, "%s%s%s", list, *list ? ", " : "", name);
        rest.start = instruction.address + 8;
    }
    if (list && *list)
        evidence_add(evidence, "%s reads %s.", walker->last.iseq->function->name, list);
}

static void explain_calls(const struct walker *walker, struct evidence *evidence)
{
    evidence_add(
        evidence, "%s has had too few calls: %s compiles a method or a block at call %" PRIu64 ".",
        walker->last.iseq->function->name, walker->jit.jit->name, walker->jit.call_threshold);
}

/* Names the line, and the outermost method of Ruby's own that it is in. */
static void explain_line(const struct stack *stack, const char *deed, struct evidence *evidence)
{
    char line[TEXT_LIMIT];
    const struct stack_frame *place = stack_place(stack);
    if (!own_line(stack, line, sizeof line))
        return;
    const struct stack_frame *callee = place > stack->frames     ? place - 1
                                       : place->function->is_own ? NULL
                                                                 : place;
    evidence_add(evidence, "%s %s%s%s.", line, deed, callee ? ", in " : "",
                 callee ? callee->function->name : "");
}

void ruby_explain(struct witness *witness, const struct sample *sample, const struct stack *stack,
                  enum ruby_cause cause, struct evidence *evidence)
{
    const struct walker *walker = witness->causes->walker;
    if (cause == LONG_CALL || cause == HIGH_THRESHOLD)
        explain_calls(walker, evidence);
    else if (cause == UNCOMPILABLE)
        explain_opcode(witness, evidence);
    else if (cause == CHANGING_CONSTANT)
        explain_constants(witness, evidence);
    else if (cause == GENERIC_CALLS || cause == GENERIC_VARIABLES)
        explain_sightings(witness, cause, evidence);
    else if (cause == WIDE_TEXT)
        explain_text(walker, sample, evidence);
    else if (cause == COLLECTING)
        explain_line(stack, "sets off collections", evidence);
    else if (cause == DEFINING_METHODS)
        explain_line(stack, "defines a method or a class", evidence);
}
