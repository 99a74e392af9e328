/* Counts what the log tells: exits by site, compilations by tier, recompilations by function. */
#ifndef JITTOP_JAVASCRIPTCORE_EXITS_H
#define JITTOP_JAVASCRIPTCORE_EXITS_H

#include "../objects/memory.h"
#include "library.h"
#include "log.h"
#include "opcodes.h"

#include <pthread.h>

struct exits {
    const struct library *library;
    struct jsc_memory memory;
    bool with_opcodes;
    uint64_t *compilations[TIERS];

    /* Guards what follows. It is never held while calling the VM or the agent. */
    pthread_mutex_t lock;
    void *sites, *functions; /* trees of tsearch */
    struct opcodes opcodes;
    uint64_t total;

    uint64_t total_when_checked, checked_at; /* for exits_check_cost */
};

struct log_listener exits_listen(struct exits *exits, const struct library *library);

/* Keeps a note on the process for as long as counting exits slows it. One thread calls this. */
void exits_check_cost(struct exits *exits);

#endif
