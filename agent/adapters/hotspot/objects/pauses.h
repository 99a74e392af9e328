/* When the collector last stopped the program, from the JVM's performance counters. */
#ifndef HOTSPOT_PAUSES_H
#define HOTSPOT_PAUSES_H

#include "agent/probe/kit/wait.h"
#include "jvm.h"

enum { COLLECTORS = 3 }; /* for the young objects, the old ones, and a concurrent cycle's pauses */

/* The counters have the nanoseconds since the JVM started, and they do not say when that was. */
struct pauses {
    uint64_t origin; /* the latest time at which it can have been, or 0 */
    struct {
        uint64_t entered;
        struct pause pause;
    } latest[COLLECTORS];
    struct pause shown;
    bool is_following;
};

/* Of the pauses that began or went on since the last call, this gives the longest. */
struct pause hotspot_last_pause(struct pauses *pauses, const struct jvm *jvm);

#endif
