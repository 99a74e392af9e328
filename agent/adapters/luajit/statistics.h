/* What the adapter shows: the names, help and warning rules of its rows. All Lua states of a
 * process share the rows, so every cell is written atomically. */
#ifndef JITTOP_LUAJIT_STATISTICS_H
#define JITTOP_LUAJIT_STATISTICS_H

#include <stdbool.h>
#include <stdint.h>

#define ABORTS "aborts"
#define ABORT_SITES "abort sites"
#define BLACKLISTED_LOOPS "blacklisted loops"
#define BLACKLISTED_FUNCTIONS "blacklisted functions"
#define FALLBACKS "fallbacks"

#define FAILED_GUARD "guard"
#define COLLECTOR "GC step"
#define UNRESOLVED "unresolved"

typedef enum trace_kind { ROOT_TRACE, SIDE_TRACE, STITCHED_TRACE, TRACE_KINDS } trace_kind;

typedef enum counter {
    TRACES_STARTED,
    TRACES_COMPILED,
    TRACES_ABORTED,
    FLUSHES,
    FLUSHES_AT_MAXMCODE,
    FLUSHES_AT_MAXTRACE,
    FLUSHES_ON_REQUEST,
    COUNTERS
} counter;

typedef struct statistics {
    uint64_t *counters[COUNTERS];
    uint64_t *compile_time;
} statistics;

extern const char *const trace_kind_names[TRACE_KINDS];

/* Declaring it all again, for another Lua state, changes nothing. */
void statistics_declare(statistics *self, bool counts_exits);

void statistics_count(const statistics *self, counter which);
bool statistics_has_any(const statistics *self, counter which);
void statistics_tally(const char *table, const char *key);

#endif
