#include "agent/probe/waiting/blocked_time.h"

#include "proto/protocol.h"

#include <jittop.h>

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
    return span(span(blocked->clocks.queued, sighting.clocks.queued) / turns,
                sighting.log.resumed_at);
}

static void count_by_halves(const struct blocked_time *blocked, uint64_t *cell, uint64_t time)
{
    jittop_add(blocked->cell ? blocked->cell : cell, time / 2);
    jittop_add(cell, time - time / 2);
}

static uint64_t *cell_at(const struct seen_waits *seen, size_t index, size_t distance)
{
    if (seen && index >= distance && seen->cells[index - distance])
        return seen->cells[index - distance];
    return seen && index + distance < WAIT_CLASSES ? seen->cells[index + distance] : NULL;
}

static uint64_t *cell_near(const struct seen_waits *own, const struct seen_waits *of_pool,
                           size_t index)
{
    uint64_t *cell = NULL;
    for (size_t distance = 0; !cell && distance <= CLASSES_IN_AN_OCTAVE; distance++)
        if (!(cell = cell_at(own, index, distance)))
            cell = cell_at(of_pool, index, distance);
    return cell;
}

/* The log's lengths include the queue for a CPU, so they give only the proportions. */
static void count_unseen(struct blocked_time *blocked, uint64_t time,
                         const struct sighting *sighting)
{
    const struct wait_log *log = &sighting->log;
    uint64_t logged = 0;
    for (size_t i = 0; i < WAIT_CLASSES; i++)
        logged += log->waited[i];
    double scale = logged > time ? (double)time / (double)logged : 1;
    for (size_t i = 0; i < WAIT_CLASSES; i++) {
        blocked->unseen[i] += (uint64_t)(scale * (double)log->waited[i]);
        uint64_t *cell =
            blocked->unseen[i] ? cell_near(&blocked->seen, sighting->of_pool, i) : NULL;
        if (cell) {
            jittop_add(cell, blocked->unseen[i]);
            blocked->unseen[i] = 0;
        }
    }
}

/* Counts the time up to the present wait. */
static void count_by_records(struct blocked_time *blocked, uint64_t time, struct sighting sighting)
{
    uint64_t earlier = 0;
    if (blocked->cell) {
        uint64_t end = end_of_last_wait(blocked, sighting);
        earlier = smaller(time, span(blocked->time, end));
        jittop_add(blocked->cell, earlier);
    }
    count_unseen(blocked, time - earlier, &sighting);
    /* The waits right after one that was seen are of other kinds, so it stands only for later ones.
     */
    if (!blocked->since)
        return;
    size_t class = wait_class_of(span(blocked->since, sighting.log.resumed_at));
    blocked->seen.cells[class] = blocked->cell;
    if (sighting.of_pool)
        sighting.of_pool->cells[class] = blocked->cell;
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
    if (sighting.log.resumed_at && sighting.blocked_at) {
        uint64_t later = smaller(time, span(sighting.blocked_at, sighting.time));
        jittop_add(cell, later);
        count_by_records(blocked, time - later, sighting);
    } else {
        count_by_halves(blocked, cell, smaller(time, MOST_INTERVALS * sighting.interval));
    }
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
    blocked_time_see(blocked, blocked->cell, sighting);
    blocked->since = 0;
}

/* Most threads that end after one brief wait are never seen, so one that was stands for those. */
void blocked_time_end(const struct blocked_time *blocked, struct sighting sighting)
{
    if (!blocked->cell || blocked->looked_at != blocked->time)
        return;
    uint64_t end =
        sighting.log.resumed_at ? sighting.log.resumed_at : (blocked->time + sighting.time) / 2;
    uint64_t unseen = blocked->since ? span(span(blocked->since, end), sighting.interval) : 0;
    jittop_add(blocked->cell, span(blocked->time, end) + unseen);
}
