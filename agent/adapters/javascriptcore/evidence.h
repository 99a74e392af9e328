/* Reads what a cause rests on, at the place of a sample. */
#ifndef JITTOP_JAVASCRIPTCORE_EVIDENCE_H
#define JITTOP_JAVASCRIPTCORE_EVIDENCE_H

#include "agent/probe/kit/cause.h"
#include "walk.h"

void jsc_give_evidence(struct jsc_vm *vm, const struct jsc_sighting *sighting,
                       const struct stack *stack, const struct cause *cause,
                       struct evidence *evidence);

#endif
