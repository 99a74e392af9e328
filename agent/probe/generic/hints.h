/* Tells the user of a JIT that has no reader how to get names for its code. */
#ifndef PROBE_HINTS_H
#define PROBE_HINTS_H

#include "agent/probe/target/target.h"

/* Leaves a note with the option that makes this VM write a perf map, or else with what one is. */
void note_how_to_get_names(struct target *target);

#endif
