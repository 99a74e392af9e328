/* Tells from /proc/PID/pagemap which pages are resident. Reading one that is not would make the
 * kernel fetch it, at the target's cost. */
#ifndef PROBE_RESIDENCE_H
#define PROBE_RESIDENCE_H

#include "agent/probe/target/module.h"

enum { PAGEMAP_ENTRIES = 4096 };

/* All but `pagemap` starts as zero. */
struct residence {
    int pagemap;
    size_t pages_asked;
    uint64_t first_page; /* of `entries` */
    size_t count;
    uint64_t entries[PAGEMAP_ENTRIES];
};

/* Gives the first run of resident pages near the start of a span of whole pages. If there is none,
 * it gives an empty span at the address up to which it looked, which is past the start. */
struct span residence_next_run(struct residence *residence, struct span span);

#endif
