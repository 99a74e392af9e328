/* Says what "jittop.cpu" lacks, why, and what brings it. */
#ifndef PROBE_NOTES_H
#define PROBE_NOTES_H

#include "agent/probe/watch.h"

/* Leaves the note empty if there is nothing to say. */
void write_cpu_note(const struct watch *watch, char note[TEXT_LIMIT]);

#endif
