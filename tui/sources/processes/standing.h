/* What discovery knows of a process, as a state machine. */
#ifndef TUI_STANDING_H
#define TUI_STANDING_H

#include <stdbool.h>

enum standing {
    STANDING_UNKNOWN,
    STANDING_REFUSED, /* by one probe; it gets another only if a search finds a JIT */
    STANDING_JIT,
    STANDING_OVER, /* its agent has finished, or its probe has failed for good */

    /* These are the same four for a process whose agent is connected. */
    STANDING_AGENT,
    STANDING_AGENT_REFUSED,
    STANDING_AGENT_JIT,
    STANDING_AGENT_OVER
};

enum news {
    NEWS_NEW_PROGRAM, /* it has called exec, or another process has its pid */
    NEWS_JIT_FOUND,
    NEWS_PROBE_REFUSED,
    NEWS_PROBE_BROKE,
    NEWS_PROBE_FINISHED, /* because the process has exited or called exec */
    NEWS_AGENT_CAME,
    NEWS_AGENT_VANISHED, /* without a last sample, as in an exec */
    NEWS_AGENT_FINISHED
};

enum standing standing_after(enum standing standing, enum news news);

static inline bool standing_has_agent(enum standing standing)
{
    return standing >= STANDING_AGENT;
}

static inline bool standing_is_over(enum standing standing)
{
    return standing == STANDING_OVER || standing == STANDING_AGENT_OVER;
}

/* A process with an agent gets one probe on trust, and any other must be known to have a JIT. */
static inline bool standing_earns_probe(enum standing standing)
{
    return standing == STANDING_JIT || standing == STANDING_AGENT || standing == STANDING_AGENT_JIT;
}

#endif
