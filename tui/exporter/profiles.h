/* /debug/pprof/profile?pid=&seconds=: the requests that wait while their time passes. */
#ifndef TUI_PROFILES_H
#define TUI_PROFILES_H

#include "tui/exporter/response.h"
#include "tui/sources/live.h"

enum { MOST_PROFILES = 32 }; /* at once */

struct profiles {
    struct live *live;
    bool is_sampling;
    bool are_shared; /* with any client */
    VECTOR(struct profile_request) waiting;
};

/* Refuses the request at once, or suspends its connection and sets `is_waiting`. */
enum MHD_Result profiles_begin(struct profiles *profiles, struct MHD_Connection *connection,
                               bool *is_waiting);

/* When the next one is due, or NEVER. */
uint64_t profiles_deadline(const struct profiles *profiles);

/* Answers one that is due by then or whose process has ended, and returns its connection, or NULL.
 */
struct MHD_Connection *profiles_finish_one(struct profiles *profiles, uint64_t time);

#endif
