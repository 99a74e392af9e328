#include "evidence.h"

#include "agent/adapters/common/declare.h"
#include "objects/bytecode.h"
#include "objects/names.h"
#include "objects/scopes.h"
#include "tables/declarations.h"
#include "x86_64.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_NAMED = 6, LIST_SIZE = 400 };

static int compare_texts(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* Writes "A, B and C". They are sorted, so that the sentence stays the same. */
static const char *join(char list[LIST_SIZE], const char **names, size_t count)
{
    size_t used = 0;
    qsort((void *)names, count, sizeof *names, compare_texts);
    for (size_t i = 0; i < count && used < LIST_SIZE; i++)
        used += (size_t)snprintf(list + used, LIST_SIZE - used, "%s%s",
                                 i == 0          ? ""
                                 : i + 1 < count ? ", "
                                                 : " and ",
                                 names[i]);
    return list;
}

/* ---- Allocation ---------------------------------------------------------------------------- */

static void describe_allocation(char text[ALLOCATOR_SIZE], const struct code_index *index,
                                const struct stack_frame *frame, struct java_frame place)
{
    const char *opcode = hotspot_opcode(&index->stubs, place),
               *type = opcode && strstr(opcode, "new") ? hotspot_operand_name(&index->stubs, place)
                                                       : NULL,
               *file = frame->function->file ? frame->function->file : frame->function->name,
               *slash = strrchr(file, '/');
    snprintf(text, ALLOCATOR_SIZE, "%s:%" PRIu32 "%s%s%s", slash ? slash + 1 : file, frame->line,
             type ? ", with new " : "", type ? type : "",
             type && opcode[0] != 'm' && strstr(opcode, "array") ? "[]" : "");
}

/* A new line takes the place of the rarest and goes on from its count, so a frequent one stays. */
void hotspot_count_allocation(struct allocators *allocators, const struct code_index *index,
                              const struct stack *stack, const struct trail *trail)
{
    if (!trail->owner || !is_symbol(trail->stub, SYMBOL_ALLOCATION))
        return;
    const struct stack_frame *frame = stack->frames, *end = frame + stack->count;
    while (frame < end && !frame->function->is_own)
        frame++;
    frame = frame < end ? frame : stack_place(stack);
    uint64_t key = hash_number(frame->function->hash, frame->line);
    struct allocator *line = allocators->lines;
    for (struct allocator *other = line;
         other < allocators->lines + MOST_ALLOCATORS && line->key != key; other++)
        if (other->key == key || other->samples < line->samples)
            line = other;
    if (line->key != key)
        describe_allocation(line->text, index, frame, trail->place);
    line->key = key;
    line->samples++;
}

static int compare_allocators(const void *left, const void *right)
{
    const struct allocator *first = left, *second = right;
    return (first->samples < second->samples) - (first->samples > second->samples);
}

static void explain_collector(const struct explanation *at)
{
    static const char *const ranks[] = {"most", "second most", "third most"};
    struct allocators sorted = *at->allocators;
    qsort(sorted.lines, MOST_ALLOCATORS, sizeof *sorted.lines, compare_allocators);
    for (size_t i = 0; i < COUNT_OF(ranks) && sorted.lines[i].samples > sorted.lines[0].samples / 8;
         i++)
        evidence_add(at->evidence, "The %s time in allocating is at %s.", ranks[i],
                     sorted.lines[i].text);
}

/* ---- Calls and casts ----------------------------------------------------------------------- */

static void add_profiled_classes(const struct explanation *at, struct java_frame place)
{
    const char *names[MOST_NAMED];
    char list[LIST_SIZE];
    size_t count = hotspot_profiled_classes(&at->causes->index->jvm, place, names, MOST_NAMED);
    if (count)
        evidence_add(at->evidence, "The JVM's profile has the first classes that came here: %s.",
                     join(list, names, count));
}

/* A sample that has a call as its cause is at that call, or else in its callee. */
static const struct step *slow_call(const struct explanation *at)
{
    const struct step *step = at->trail->step,
                      *site = step->is_exact ? hotspot_point_of(at->causes->index, step) : NULL;
    site = site && site->trouble ? site : at->trail->caller;
    return site && site->trouble ? site : NULL;
}

static void explain_megamorphic(const struct explanation *at)
{
    const struct step *site = slow_call(at);
    if (!site || site == at->trail->caller)
        return;
    const struct trouble *call = site->trouble;
    const char *called = hotspot_operand_name(&at->causes->index->stubs, site->scopes[0]),
               *names[MOST_CALLEES];
    char list[LIST_SIZE];
    size_t count = 0;
    for (; count < MOST_CALLEES && call->callees[count]; count++)
        names[count] = call->callees[count]->short_name;
    if (count > 1)
        evidence_add(at->evidence, "The call of %s was seen to reach %s.",
                     called ? called : "a method", join(list, names, count));
    add_profiled_classes(at, site->scopes[0]);
}

static void explain_not_inlined(const struct explanation *at)
{
    const struct code_index *index = at->causes->index;
    const struct step *site = slow_call(at);
    struct call call = site ? hotspot_call_at(index, site) : (struct call){0};
    const char *reason =
        call.callee && call.entry ? hotspot_why_not_inlined(at->causes->limits, call) : NULL;
    if (!reason)
        return;
    evidence_add(at->evidence, "C2 does not inline %s, because %s.", call.callee->short_name,
                 reason);
    evidence_add(
        at->evidence,
        "That method has no loop, and the part that runs is only %u bytes of machine code.",
        size_of(call.entry->blob.code));

    struct debug_info info = hotspot_debug_info(&index->jvm, &call.entry->blob);
    const struct method *methods[MOST_NAMED + 1];
    const char *names[MOST_NAMED];
    char list[LIST_SIZE];
    size_t count = hotspot_methods_in(&info, &index->methods, methods, COUNT_OF(methods));
    for (size_t i = 1; i < count; i++)
        names[i - 1] = methods[i]->short_name;
    if (count > 1)
        evidence_add(at->evidence, "What C2 inlined into it includes %s.",
                     join(list, names, count - 1));
}

/* The registers hold both classes only in the search that C2 puts in line. */
static void explain_type_check(const struct explanation *at)
{
    const struct jvm *jvm = &at->causes->index->jvm;
    char class[NAME_SIZE], wanted[NAME_SIZE];
    if (at->stack->state == CPU_COMPILED && at->trail->step && !at->trail->step->tests_cache &&
        hotspot_class_name(jvm, at->sample->registers[SEARCHED_CLASS], class) &&
        hotspot_class_name(jvm, at->sample->registers[WANTED_CLASS], wanted))
        evidence_add(at->evidence, "This type check searched the interfaces of %s for %s.",
                     class + hotspot_package_length(class),
                     wanted + hotspot_package_length(wanted));
    add_profiled_classes(at, at->trail->place);
}

/* ---- Exceptions, traps and verdicts -------------------------------------------------------- */

static void explain_exceptions(const struct explanation *at)
{
    const struct stack_frame *place = stack_place(at->stack);
    const char *made = place > at->stack->frames ? place[-1].function->name : "",
               *end = strstr(made, ".<init>(");
    if (!end)
        evidence_add(at->evidence,
                     "The time goes to finding the handler. That is cheap only if it is in "
                     "the method that throws, or in one that inlines it.");
    else
        evidence_add(
            at->evidence,
            "The time goes to making a %.*s with its stack trace. An exception of your own can "
            "do without one: super(message, null, false, false).",
            (int)(end - made), made);
}

static void explain_storm(const struct explanation *at)
{
    const struct storm *storm = hotspot_storm_in(at->causes->traps, at->trail->place.method);
    const char *help = storm && storm->reason ? hotspot_reason_help(storm->reason) : NULL;
    if (help)
        evidence_add(at->evidence, "The trap's reason is %s. %s", storm->reason, help);
}

static void explain_too_large(const struct explanation *at)
{
    evidence_add(at->evidence, "%s has %u bytes of bytecode, and the compilers take at most %d.",
                 at->trail->owner->short_name, size_of(at->trail->owner->bytecode), HUGE_METHOD);
}

static void explain_excluded(const struct explanation *at)
{
    evidence_add(at->evidence, "The compilers refuse %s, and the JVM runs with %s.",
                 at->trail->owner->short_name, at->causes->limits->exclusion);
}

static void explain_given_up(const struct explanation *at)
{
    evidence_add(
        at->evidence, "The JVM has marked %s as a method that %s.", at->trail->owner->short_name,
        at->trail->step ? "C2 cannot compile" : "cannot be compiled, or not while its loop runs");
}

void hotspot_explain(const struct explanation *explanation, const struct cause *cause)
{
    static void (*const explainers[CAUSE_KINDS])(const struct explanation *) = {
        [CAUSE_OF_VERDICTS + VERDICT_TOO_LARGE] = explain_too_large,
        [CAUSE_OF_VERDICTS + VERDICT_EXCLUDED] = explain_excluded,
        [CAUSE_OF_VERDICTS + VERDICT_GIVEN_UP] = explain_given_up,
        [CAUSE_OF_VERDICTS + VERDICT_C1_ONLY] = explain_given_up,
        [CAUSE_OF_OBSTACLES + OBSTACLE_BYTECODE] = explain_not_inlined,
        [CAUSE_OF_OBSTACLES + OBSTACLE_COMMAND] = explain_not_inlined,
        [CAUSE_OF_OBSTACLES + OBSTACLE_DEPTH] = explain_not_inlined,
        [CAUSE_STORM] = explain_storm,
        [CAUSE_EXCEPTIONS] = explain_exceptions,
        [CAUSE_MEGAMORPHIC] = explain_megamorphic,
        [CAUSE_TYPE_CHECKS] = explain_type_check,
        [CAUSE_COLLECTOR] = explain_collector,
    };
    ptrdiff_t kind = cause - explanation->causes->rows;
    if (explainers[kind])
        explainers[kind](explanation);
}
