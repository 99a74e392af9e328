#include "agent/probe/waiting/blocked_time.h"

#include "proto/protocol.h"

#include <jittop.h>
#include <stdlib.h>

/* However seldom a thread blocks, it is seen so after one interval of that on average. Much more
 * than that was no wait, but time that a hypervisor or interrupts took from it. */
enum { MOST_INTERVALS = 6 };

static uint64_t span(uint64_t from, uint64_t to)
{
    return to - smaller(from, to);
}

struct blocked_time blocked_time_begin(uint64_t time, struct thread_clocks clocks)
{
    return (struct blocked_time){.time = time, .clocks = clocks, .looked_at = time};
}

static uint64_t time_blocked(const struct blocked_time *blocked, struct sighting sighting)
{
    uint64_t busy = span(blocked->clocks.running + blocked->clocks.queued,
                         sighting.clocks.running + sighting.clocks.queued);
    return span(busy, span(blocked->time, sighting.time));
}

/* A wait ends when the thread is woken, which is before it gets a CPU. */
static uint64_t end_of_last_wait(const struct blocked_time *blocked, struct sighting sighting)
{
    uint64_t turns = larger(span(blocked->clocks.turns, sighting.clocks.turns), 1);
    return span(span(blocked->clocks.queued, sighting.clocks.queued) / turns, sighting.resumed_at);
}

static void count_by_halves(const struct blocked_time *blocked, uint64_t *cell, uint64_t time)
{
    jittop_add(blocked->cell ? blocked->cell : cell, time / 2);
    jittop_add(cell, time - time / 2);
}

/* A wait is the likelier to go unseen the briefer it is, so it stands for the unseen as often. It
 * does so only from the next sighting on, since what follows it directly is not like it. */
static void count_by_records(struct blocked_time *blocked, uint64_t *cell, uint64_t time,
                             struct sighting sighting)
{
    uint64_t end = end_of_last_wait(blocked, sighting);
    uint64_t later = smaller(time, span(sighting.blocked_at, sighting.time)), earlier = 0;
    jittop_add(cell, later);
    if (blocked->cell) {
        bool has_waited_once = sighting.clocks.turns == blocked->clocks.turns + 1;
        earlier = smaller(time - later, has_waited_once ? time : span(blocked->time, end));
        jittop_add(blocked->cell, earlier);
    }
    blocked->unseen =
        smaller(blocked->unseen + time - later - earlier, MOST_INTERVALS * sighting.interval);
    if (blocked->brief_cell) {
        jittop_add(blocked->brief_cell, blocked->unseen);
        blocked->unseen = 0;
    }
    if (span(blocked->since, end) < (uint64_t)random() % (sighting.interval + 1))
        blocked->brief_cell = blocked->cell;
}

static void move_on(struct blocked_time *blocked, struct sighting sighting)
{
    blocked->time = blocked->looked_at = sighting.time;
    blocked->clocks = sighting.clocks;
}

void blocked_time_see(struct blocked_time *blocked, uint64_t *cell, struct sighting sighting)
{
    uint64_t time = time_blocked(blocked, sighting);
    sighting.interval = larger(sighting.interval, span(blocked->looked_at, sighting.time));
    if (sighting.resumed_at && sighting.blocked_at)
        count_by_records(blocked, cell, time, sighting);
    else
        count_by_halves(blocked, cell, smaller(time, MOST_INTERVALS * sighting.interval));
    blocked->cell = cell;
    blocked->since = sighting.blocked_at;
    move_on(blocked, sighting);
}

void blocked_time_miss(struct blocked_time *blocked, uint64_t now)
{
    blocked->looked_at = now;
}

void blocked_time_stay(struct blocked_time *blocked, uint64_t now)
{
    jittop_add(blocked->cell, span(blocked->time, now));
    blocked->time = blocked->looked_at = larger(blocked->time, now);
}

void blocked_time_assume(struct blocked_time *blocked, struct sighting sighting)
{
    uint64_t time = time_blocked(blocked, sighting);
    uint64_t earlier = smaller(time, span(blocked->time, end_of_last_wait(blocked, sighting)));
    jittop_add(blocked->cell, earlier);
    jittop_add(blocked->brief_cell ? blocked->brief_cell : blocked->cell, time - earlier);
    move_on(blocked, sighting);
}

/* A last wait that was brief also stands for those of other threads that ended unseen. */
void blocked_time_end(const struct blocked_time *blocked, struct sighting sighting)
{
    if (!blocked->cell || blocked->looked_at != blocked->time)
        return;
    uint64_t end = sighting.resumed_at ? sighting.resumed_at : (blocked->time + sighting.time) / 2;
    uint64_t unseen = blocked->since ? span(span(blocked->since, end), sighting.interval) : 0;
    jittop_add(blocked->cell, span(blocked->time, end) + unseen);
}
