/* What a blocked thread waits for. */
#ifndef PROBE_WAIT_H
#define PROBE_WAIT_H

#include "proto/profile.h"

#include <stdbool.h>
#include <sys/types.h>

/* The core fills this in from the system call: a futex is a lock, epoll and accept are idle, and so
 * is any wait of a thread whose whole stack has no frame. A reader corrects it from the stack. */
struct wait {
    long system_call; /* as in SYS_futex, or -1 */
    enum wait_kind kind;
    const char *symbol; /* what it waits in or for: "read", "global lock", "safepoint" */
    pid_t holder;       /* the thread that holds the lock, whose stack the core then takes, or 0 */

    /* The thread runs an event loop. It stalls when it is not idle for long, and any other wait of
     * its own blocks the loop. The core remembers this of a thread. */
    bool is_event_loop;
};

/* A list of these ends with a NULL pattern. The core tries the shell's patterns, which "|" joins,
 * on the names of the stack's native calls and of its innermost 16 functions. The first row that
 * matches any counts, so a pool's "getTask" goes before the "park" that it calls. */
struct wait_pattern {
    const char *pattern;
    enum wait_kind kind;
    const char *symbol; /* absent: it stays that of the system call */
};

#endif
