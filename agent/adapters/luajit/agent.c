#include "agent.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>

#include <jittop.h>

static atomic_int luajit_version;
static atomic_bool forked;

/* Most children go on to exec, so a child's agent waits for the first sign that it runs Lua. */
static void note_fork(void)
{
    forked = true;
}

static void watch_forks(void)
{
    pthread_atfork(NULL, NULL, note_fork);
}

int agent_start(int version)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    luajit_version = version;

    char name[32];
    snprintf(name, sizeof name, "LuaJIT %d.%d", version / 10000, version / 100 % 100);
    return jittop_start(name);
}

void agent_follow_fork(void)
{
    if (forked && atomic_exchange(&forked, false))
        agent_start(luajit_version);
}
