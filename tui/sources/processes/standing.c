#include "tui/sources/processes/standing.h"

enum standing standing_after(enum standing standing, enum news news)
{
    /* An agent only shifts the standing, so the cases speak of the first four. */
    unsigned shift = standing_has_agent(standing) ? STANDING_AGENT : 0;
    enum standing plain = standing - shift;
    switch (news) {
    case NEWS_NEW_PROGRAM:
        return shift + STANDING_UNKNOWN;
    case NEWS_JIT_FOUND:
        return plain == STANDING_OVER ? standing : shift + STANDING_JIT;
    case NEWS_PROBE_REFUSED:
        return shift + (plain >= STANDING_JIT ? STANDING_OVER : STANDING_REFUSED);
    case NEWS_PROBE_BROKE:
        return shift + STANDING_OVER;
    case NEWS_PROBE_FINISHED:
        return plain == STANDING_OVER ? standing : shift + STANDING_UNKNOWN;
    case NEWS_AGENT_CAME:
        return plain == STANDING_JIT ? STANDING_AGENT_JIT : STANDING_AGENT;
    case NEWS_AGENT_VANISHED:
        return STANDING_UNKNOWN;
    case NEWS_AGENT_FINISHED:
        return STANDING_OVER;
    }
    return standing;
}
