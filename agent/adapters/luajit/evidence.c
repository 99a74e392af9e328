#include "evidence.h"

#include "frames/passage.h"
#include "objects/bytecode.h"

struct origin {
    char text[LABEL_SIZE];
};

static struct origin origin_of(const struct site *site)
{
    struct place_names names;
    struct origin origin;
    luajit_name_site(site, &names);
    memcpy(origin.text, names.origin, sizeof origin.text);
    return origin;
}

static void explain_obstacle(const struct classifier *classifier, struct evidence *evidence)
{
    const struct obstacle *obstacle = &classifier->obstacle;
    const char *what = obstacle->what == BLOCKED_LOOP ? "loop" : "function";
    struct origin start = origin_of(obstacle->start);
    if (obstacle->what == BLOCKED_BRANCH)
        evidence_add(evidence,
                     "The side trace for the branch at %s only returns to the interpreter.",
                     start.text);
    else if (obstacle->reason == luajit_reason_named(""))
        evidence_add(evidence, "LuaJIT has blacklisted the %s at %s.", what, start.text);
    else
        evidence_add(evidence, "LuaJIT keeps aborting the traces of the %s at %s: \"%s\".", what,
                     start.text, obstacle->reason->text);
}

/* Side traces are listed from the newest, so the last detour is the one that was hot first. */
static void explain_detour(const struct luajit *vm, const struct activity *activity,
                           struct evidence *evidence)
{
    enum { MOST_SIDES = 256 };
    const struct states *states = &vm->states;
    struct trace root = activity->trace, side, detour = {0};
    if (root.root && !luajit_trace_numbered(states, activity->global, root.root, &root))
        return;
    side.next_side = root.next_side;
    for (int i = 0;
         i < MOST_SIDES && luajit_trace_numbered(states, activity->global, side.next_side, &side);
         i++)
        if ((unsigned)luajit_detour_from(&vm->functions, activity->global, &side, &root) <
            root.loop_offset)
            detour = side;
    const struct site *loop = luajit_site_at(&vm->functions, root.start, UINT64_MAX),
                      *branch = luajit_site_at(&vm->functions, detour.start, UINT64_MAX);
    if (!loop || !branch)
        return;
    evidence_add(evidence,
                 "Trace %u has the loop at %s, but not the branch at %s, which is side trace %u.",
                 root.number, origin_of(loop).text, origin_of(branch).text, detour.number);
    evidence_add(evidence,
                 "Each turn runs the %u bytes of code that lead into the loop, and almost none "
                 "reaches the %u bytes of the loop itself.",
                 root.loop_offset, root.bytes - root.loop_offset);
}

static const char *product_of(const char *opcode)
{
    static const struct help products[] = {{"TNEW", "tables"},
                                           {"TDUP", "tables"},
                                           {"CAT", "strings"},
                                           {"FNEW", "closures"},
                                           {"CALL", "C data"}};
    for (size_t i = 0; opcode && i < COUNT_OF(products); i++)
        if (strcmp(opcode, products[i].name) == 0)
            return products[i].text;
    return NULL;
}

/* The collector works in steps, each of which is set off by so many bytes of allocation. */
static void explain_allocation(struct luajit *vm, const struct stack *stack,
                               const struct activity *activity, struct evidence *evidence)
{
    enum { MOST_STRETCHES = 256, MOST_LINES = 3 };
    const struct trace *trace = &activity->trace;
    struct traced traced = {vm, activity->global, trace, UINT64_MAX};
    const struct site *said[MOST_LINES];
    size_t count = 0;
    if (activity->site_count && activity->callee && !activity->is_in_trace)
        evidence_add(evidence, "%s allocates in %s.", origin_of(activity->sites[0]).text,
                     activity->callee);
    else if (activity->site_count && product_of(stack->opcode) && !activity->is_in_trace)
        evidence_add(evidence, "%s makes %s.", origin_of(activity->sites[0]).text,
                     product_of(stack->opcode));
    for (unsigned i = 0; activity->is_in_trace &&
                         i < smaller(trace->snapshot_count, MOST_STRETCHES) && count < MOST_LINES;
         i++) {
        enum opcode kind = luajit_allocation_in(&vm->states, trace, i);
        const struct site *ahead = kind ? luajit_passage_with(&traced, i, kind, NULL).first : NULL;
        for (size_t j = 0; ahead && j < count; j++)
            ahead = said[j]->in == ahead->in && said[j]->line == ahead->line ? NULL : ahead;
        if (ahead)
            evidence_add(evidence, "%s makes %s that the trace cannot do without.",
                         origin_of(said[count++] = ahead).text,
                         product_of(luajit_opcode_name(vm->states.layout.first_header, kind)));
    }
}

void luajit_give_evidence(const struct classifier *classifier, enum luajit_cause cause,
                          const struct stack *stack, const struct activity *activity,
                          struct evidence *evidence)
{
    if (classifier->obstacle.start && cause != COLLECTING)
        explain_obstacle(classifier, evidence);
    else if (cause == SIDE_TRACE_LOOP)
        explain_detour(classifier->vm, activity, evidence);
    else if (cause == COLLECTING)
        explain_allocation(classifier->vm, stack, activity, evidence);
    else if (cause == STITCHED_CALL && activity->is_stitched && activity->callee)
        evidence_add(evidence,
                     "A trace ends at the call of %s, and the interpreter makes that call.",
                     activity->callee);
    else if (cause == SLOW_EXITS && activity->site_count && activity->trace.number)
        evidence_add(evidence, "Trace %u goes back to the interpreter at %s.",
                     activity->trace.number, origin_of(activity->sites[0]).text);
}
