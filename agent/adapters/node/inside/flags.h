/* Turns on V8's log of deoptimisations, in a way that the program's code caches do not notice.
 *
 * V8 keeps all of its flags in one page, which later releases do not export. It is found by
 * changing a flag and seeing which byte changes. */
#ifndef NODE_FLAGS_H
#define NODE_FLAGS_H

#include "agent/adapters/node/inside/api.h"

#include <pthread.h>

enum { FLAGS_PAGE = 4096 };

struct flags {
    const struct api *api;
    uint8_t *page;
    uint8_t without_ours[FLAGS_PAGE], with_ours[FLAGS_PAGE];
    const uint8_t *trace_deopt;
    uint8_t *log_timer_events; /* NULL if this V8 has no such flag, or it may not be written */
    pthread_mutex_t lock;
    unsigned timer_users;
};

/* Returns false, with every flag as it was, if a check fails. */
bool flags_set(struct flags *flags, const struct api *api, const char *log, const char *trace);

/* V8 rejects a code cache that was made under other flags. This has it take the hash of its flags
 * without ours. Call it once Node has set its own, and before anything is compiled. */
void flags_hide(struct flags *flags);

/* Since Node 22, V8 calls an event logger only under a flag that is too costly to leave on. It is
 * on while more threads have asked for it than have finished. */
void flags_want_timer_events(struct flags *flags, bool is_wanted);

#endif
