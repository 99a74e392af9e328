/* The tables that need no sample: code sizes, executable memory, and compilers that are off. */
#ifndef JITTOP_JAVASCRIPTCORE_STATISTICS_H
#define JITTOP_JAVASCRIPTCORE_STATISTICS_H

#include "library.h"

void jsc_statistics_refresh(const struct jsc_library *library, struct target *target);

#endif
