/* The part of the protocol that only the probe sends: stacks, and the tables that refer to them. */
#ifndef PROTO_PROFILE_H
#define PROTO_PROFILE_H

#include "proto/protocol.h"

#include <stdbool.h>

enum {
    MOST_FRAMES = 1024,    /* in one stack, beside a mark at each end */
    STACK_LIMIT = 2000000, /* of each of a stream's functions, frames and stacks */
    UNKNOWN_FRAME = 0      /* stands for callers that are unknown, or callees that were folded */
};

/* The flags of a function. */
enum { FUNCTION_IS_OWN = 1, FUNCTION_IS_BUILTIN = 2 };

enum profile_table {
    PROFILE_STACKS,
    PROFILE_WAITS,
    PROFILE_DUMP,
    PROFILE_STALLS,
    PROFILE_EVIDENCE,
    PROFILE_INSTRUCTIONS,
    PROFILE_TABLES
};

extern const struct shape profile_shapes[PROFILE_TABLES];

enum { STACKS_STACK, STACKS_STATE, STACKS_SYMBOL, STACKS_THREAD, STACKS_CAUSE };

/* "jittop.dump" has the same labels, without the last. */
enum { WAITS_STACK, WAITS_KIND, WAITS_THREAD, WAITS_SYMBOL, WAITS_HOLDER, WAITS_CAUSE };

enum { STALLS_STACK, STALLS_THREAD, STALLS_STATE };
enum { STALLS_COUNT, STALLS_NANOSECONDS, STALLS_LONGEST, STALLS_AT };

enum { EVIDENCE_CAUSE, EVIDENCE_FUNCTION, EVIDENCE_FILE, EVIDENCE_LINE, EVIDENCE_TEXT };

enum { INSTRUCTIONS_LISTING, INSTRUCTIONS_ADDRESS };
enum { INSTRUCTIONS_NANOSECONDS, INSTRUCTIONS_EXITS };

/* Says whether `wish` is a part of a name in any letter case, or is FILE:LINE with the last parts
 * of this file's path. The name and the file may be NULL. */
bool is_wished_function(const char *wish, const char *name, const char *file, uint32_t line);

/* The texts of the label "kind". */
enum wait_kind { WAIT_LOCK, WAIT_IO, WAIT_SLEEP, WAIT_CHILD, WAIT_CPU, WAIT_IDLE, WAIT_KINDS };

extern const char *const wait_kind_names[WAIT_KINDS];

/* The symbol of a wait for a VM's global lock. */
#define GLOBAL_LOCK "global lock"

#endif
