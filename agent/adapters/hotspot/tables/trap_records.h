/* What the JVM itself records of its traps. That gives the totals from before attaching, and a
 * lower bound on the exits where there is no breakpoint.
 *
 * A libjvm.so with its symbols shows exact totals by reason, and a log of the last five traps. A
 * stripped one shows only each method's profile, which stops counting at 255 for each reason. */
#ifndef HOTSPOT_TRAP_RECORDS_H
#define HOTSPOT_TRAP_RECORDS_H

#include "traps.h"

struct trap_records {
    struct trap_table *traps;
    uint64_t totals, log; /* addresses, or 0 */
    uint32_t last_totals[MOST_REASONS];
    double last_logged;
    uint64_t log_read_at;

    struct address_map profiles; /* the counts that each method had when last read */
    size_t next_heap, next_block;
    bool has_read_all_profiles;
};

void hotspot_records_open(struct trap_records *records, struct trap_table *traps);
void hotspot_records_close(struct trap_records *records);

/* Counts the traps that are new in the log. It is for when there is no breakpoint. */
void hotspot_records_read_log(struct trap_records *records);

void hotspot_records_refresh(struct trap_records *records, const struct watch_status *status);

#endif
