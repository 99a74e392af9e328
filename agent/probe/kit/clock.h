/* The probe's one clock. */
#ifndef PROBE_CLOCK_H
#define PROBE_CLOCK_H

#include <stdint.h>

/* Gives the nanoseconds on CLOCK_MONOTONIC. It is alone in its object file, so a test that defines
 * this function replaces it, and memory_read_fresh can be wrapped likewise to force a race. */
uint64_t probe_now(void);

#endif
