/* Matches the names of a VM's functions and of native functions. */
#ifndef PROBE_PATTERNS_H
#define PROBE_PATTERNS_H

#include <stdbool.h>

/* The patterns are the shell's, joined by "|". A NULL name fits none. */
bool name_fits(const char *patterns, const char *name);

#endif
