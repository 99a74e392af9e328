/* What the JVM itself records of its traps. That gives the totals from before attaching, and a
 * lower bound on the exits where there is no breakpoint.
 *
 * Every JVM has a log of its last few traps. Exact totals by reason need the symbols of libjvm.so.
 * Without them there is only each method's profile, which stops counting at 255 for each reason. */
#ifndef HOTSPOT_TRAP_RECORDS_H
#define HOTSPOT_TRAP_RECORDS_H

#include "traps.h"

struct trap_records {
    struct trap_table *traps;
    uint64_t totals, log; /* addresses, or 0 */
    uint32_t last_totals[MOST_REASONS];
    double last_logged, newest_logged; /* the times of the last record counted, and seen */
    uint64_t log_read_at;
};

void hotspot_records_open(struct trap_records *records, struct trap_table *traps);

/* These are for when there is no breakpoint. The first gives the number of records that the log
 * holds, or 0 if there is none. The second counts the traps that are new in it. */
uint32_t hotspot_records_open_log(struct trap_records *records);
void hotspot_records_read_log(struct trap_records *records);

void hotspot_records_refresh(struct trap_records *records, const struct watch_status *status);

#endif
