/* Counts what the log tells: exits by site, compilations by tier, recompilations by function. */
#ifndef JITTOP_JAVASCRIPTCORE_EXITS_H
#define JITTOP_JAVASCRIPTCORE_EXITS_H

#include "../objects/memory.h"
#include "cost.h"
#include "library.h"
#include "log.h"
#include "opcodes.h"

#include "../objects/classes.h"
#include <pthread.h>

struct exits {
    const struct library *library;
    struct jsc_classes classes;
    struct jsc_memory memory;
    bool with_opcodes;
    bool keeps_logging; /* The user wants the message of each exit. */
    struct budget budget;
    uint64_t *compilations[TIERS];

    /* Guards what follows. It is never held while calling the VM or the agent. */
    pthread_mutex_t lock;
    void *sites, *functions; /* trees of tsearch */
    struct opcodes opcodes;
};

struct log_listener exits_listen(struct exits *exits, const struct library *library);

#endif
