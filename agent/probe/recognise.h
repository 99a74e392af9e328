/* Tells which reader a process needs. */
#ifndef PROBE_RECOGNISE_H
#define PROBE_RECOGNISE_H

#include "agent/probe/reader.h"

/* Every adapter's reader, then the one for any other JIT, then NULL. The build makes this list. */
extern const struct vm_reader *const vm_readers[];

/* Gives NULL if the process has no JIT. Its files are parsed in a child without privileges, so this
 * may be called while the probe still has its own, and no file can crash or hang the caller. */
const struct vm_reader *recognise(struct target *target);

#endif
