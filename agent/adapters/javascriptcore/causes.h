/* Says why a sample was slow. */
#ifndef JITTOP_JAVASCRIPTCORE_CAUSES_H
#define JITTOP_JAVASCRIPTCORE_CAUSES_H

#include "agent/probe/kit/cause.h"
#include "walk.h"

struct jsc_causes {
    struct jsc_vm *vm;
    struct cache *symbols, *habits;
};

struct jsc_causes jsc_causes_open(struct jsc_vm *vm);

/* The sighting is that of this sample, unless it is the compiler's or the collector's. */
const struct cause *jsc_classify(struct jsc_causes *causes, const struct jsc_sighting *sighting,
                                 const struct sample *sample, const struct stack *stack);

#endif
