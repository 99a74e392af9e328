#include "crossings.h"

#include "../tables.h"
#include "agent/adapters/common/declare.h"
#include "rules.h"

enum { MOST_CALLS = 4096, ENOUGH_SAMPLES = 16 };

struct call {
    uint64_t samples, interpreted;
};

static const jittop_table calls_to_c = {.name = CALLS_TO_C,
                                        .labels = {"callee", "function", "file", "line"},
                                        .values = {{.name = "samples"}}};

void luajit_crossings_open(struct crossings *self)
{
    self->by_call = ADDRESS_MAP(struct call);
    jittop_add_table(&calls_to_c);
    jittop_describe(CALLS_TO_C, NULL, JITTOP_COUNT,
                    "Short, frequent calls of C functions, at each of which a trace ends.");
}

void luajit_crossings_free(struct crossings *self)
{
    address_map_clear(&self->by_call);
}

/* The way to C and back leads through the interpreter, so a call loses nothing by it if it is so
 * long that this hardly shows. Matching a pattern is slow in itself. */
static bool is_costly(const struct call *call, const char *callee)
{
    return call->samples >= ENOUGH_SAMPLES &&
           (call->interpreted * 12 >= call->samples || strncmp(callee, "string.", 7) == 0);
}

void luajit_crossings_add(struct crossings *self, const struct activity *activity,
                          const struct place_names *names, unsigned weight)
{
    uint64_t address = address_of(activity->position);
    if (!activity->is_crossing && !address_map_find(&self->by_call, address))
        return;
    if (self->by_call.count == MOST_CALLS)
        address_map_clear(&self->by_call);
    struct call *call = address_map_add(&self->by_call, address);
    call->samples++;
    call->interpreted += activity->state == CPU_INTERPRETED;
    if (!activity->is_crossing || !is_costly(call, activity->callee))
        return;
    const char *labels[] = {activity->callee, names->function, label_or_none(names->file),
                            label_or_none(names->line)};
    uint64_t *samples = jittop_cell(CALLS_TO_C, "samples", labels, LENGTH(labels));
    if (!*samples)
        jittop_describe(CALLS_TO_C, activity->callee, JITTOP_COUNT,
                        luajit_advice_on(activity->callee));
    jittop_add(samples, weight);
}
