#include "start.h"

#include <jittop.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

/* A fork handler takes no argument, and a process has one agent. */
static struct {
    atomic_bool has_started, is_forked;
    char vm_name[128];
} agent;

static void note_fork(void)
{
    agent.is_forked = true;
}

int agent_start(const char *vm_name)
{
    if (!atomic_exchange(&agent.has_started, true)) {
        snprintf(agent.vm_name, sizeof agent.vm_name, "%s", vm_name);
        pthread_atfork(NULL, NULL, note_fork);
    }
    agent.is_forked = false;
    return jittop_start(vm_name);
}

bool agent_is_forked(void)
{
    return agent.is_forked;
}

void agent_follow_fork(void)
{
    if (agent.is_forked && atomic_exchange(&agent.is_forked, false))
        jittop_start(agent.vm_name);
}
