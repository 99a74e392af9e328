/* Turns on V8's log of deoptimisations, in a way that the program's code caches do not notice.
 *
 * V8 rejects a code cache that was made under other flags, by a hash of those that differ from
 * their defaults. So each flag that is set here is made its own default. */
#ifndef NODE_FLAGS_H
#define NODE_FLAGS_H

#include "agent/adapters/node/inside/api.h"

#include <pthread.h>

struct flags {
    const struct api *api;
    const struct own_memory *memory;
    struct flag *list;
    size_t count;
    const uint8_t *trace_deopt;
    uint8_t *log_deopt;        /* NULL if it may not be written */
    uint8_t *log_timer_events; /* NULL if this V8 has no such flag, or it may not be written */
    pthread_mutex_t lock;
    unsigned timer_users;
};

/* Finds V8's list of its flags, which is not exported, in V8's data. Returns whether it did. */
bool flags_open(struct flags *flags, const struct api *api, const struct own_memory *memory);

/* The name is spelled with "-" or "_", and has none in front. */
bool flags_have(const struct flags *flags, const char *name);

/* Returns false, with every flag as it was, if a check fails. */
bool flags_set(struct flags *flags, const char *log, const char *trace);

/* A program that embeds Node may let V8 freeze its flags. Call this once V8 has started. */
void flags_check_frozen(struct flags *flags);

/* Stops or resumes the log of deoptimisations. Returns false if that cannot be done. */
bool flags_log_deopts(struct flags *flags, bool is_wanted);

/* Since Node 22, V8 calls an event logger only under a flag that is too costly to leave on. It is
 * on while more threads have asked for it than have finished. */
void flags_want_timer_events(struct flags *flags, bool is_wanted);

#endif
