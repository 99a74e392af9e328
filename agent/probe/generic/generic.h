/* The reader for a VM that has no other: any process with generated code or with an agent. It takes
 * names from jittop_name_code or from a perf map, and otherwise tells only compiled from native. */
#ifndef PROBE_GENERIC_H
#define PROBE_GENERIC_H

#include "agent/probe/reader.h"

extern const struct vm_reader generic_reader;

#endif
