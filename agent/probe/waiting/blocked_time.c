#include "agent/probe/waiting/blocked_time.h"

#include "proto/protocol.h"

#include <jittop.h>

/* However seldom a thread blocks, it is seen so after one interval of that on average. Much more
 * than that was no wait, but time that a hypervisor or interrupts took from it. */
enum { MOST_INTERVALS = 6 };

struct blocked_time blocked_time_begin(uint64_t now, uint64_t busy)
{
    return (struct blocked_time){.time = now, .busy = busy, .looked_at = now};
}

void blocked_time_see(struct blocked_time *blocked, uint64_t *cell, uint64_t now, uint64_t busy,
                      uint64_t interval)
{
    uint64_t span = now - blocked->time, worked = busy - smaller(busy, blocked->busy);
    uint64_t most = MOST_INTERVALS * larger(interval, now - blocked->looked_at);
    uint64_t time = smaller(span - smaller(span, worked), most);
    jittop_add(blocked->cell ? blocked->cell : cell, time / 2);
    jittop_add(cell, time - time / 2);
    *blocked = (struct blocked_time){cell, now, busy, now};
}

void blocked_time_miss(struct blocked_time *blocked, uint64_t now)
{
    blocked->looked_at = now;
}

void blocked_time_end(const struct blocked_time *blocked, uint64_t now)
{
    if (blocked->cell && blocked->looked_at == blocked->time)
        jittop_add(blocked->cell, (now - blocked->time) / 2);
}
