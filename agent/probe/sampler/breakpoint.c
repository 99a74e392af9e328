#include "agent/probe/sampler/breakpoint.h"

#include "agent/probe/kit/clock.h"
#include "agent/probe/target/files.h"
#include "proto/protocol.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>

/* A hit takes some 5 microseconds, which is 1% of this. */
#define TIME_FOR_A_HIT (MILLISECOND / 2)

/* What was not spent in so long may be spent at once, so that bursts are counted exactly. */
#define SAVINGS (10 * SECOND)

enum { RING_SIZE = 512 * 1024, LISTINGS = 3 };

static __attribute__((noinline)) void trial_function(void)
{
    __asm__ volatile("");
}

/* Some hypervisors accept a breakpoint and never fire it, which would read as no hits at all. */
static struct refusal try_on_probe(struct event event)
{
    event.address = (uintptr_t)trial_function;
    int file = event_open(&event, 0, -1), error = errno;
    trial_function();
    bool has_fired = event_count(file) > 0;
    close_if_open(file);
    if (file < 0 && error != ENOENT && error != EOPNOTSUPP)
        return (struct refusal){REFUSED_ALL_EVENTS, error};
    return (struct refusal){has_fired ? REFUSED_NOTHING : REFUSED_BY_HARDWARE, EOPNOTSUPP};
}

struct refusal breakpoint_prepare(struct breakpoint *breakpoint, pid_t target, struct event event)
{
    *breakpoint = (struct breakpoint){.event = event, .weight = 1};
    struct refusal refusal = rings_open(&breakpoint->rings, target, event.stack_size, RING_SIZE);
    if (!refusal.what)
        refusal = try_on_probe(event);
    if (refusal.what)
        breakpoint_close(breakpoint);
    return refusal;
}

/* Returns 0 or an errno. A thread that has just ended is no failure. */
static int open_on_thread(struct breakpoint *breakpoint, struct deputy *deputy, pid_t tid)
{
    if (!rings_have_room_for_thread(&breakpoint->rings))
        return EMFILE;
    for (size_t i = 0; i < breakpoint->rings.all.count; i++) {
        int file = rings_open_event(&breakpoint->rings, i, deputy, &breakpoint->event, tid);
        if (file < 0)
            return errno == ESRCH ? 0 : errno;
        PUSH(breakpoint->files) = file;
    }
    return 0;
}

static void close_events(struct breakpoint *breakpoint)
{
    while (breakpoint->files.count)
        rings_close_event(&breakpoint->rings, breakpoint->files.items[--breakpoint->files.count]);
}

/* A thread that starts meanwhile inherits nothing if its parent's turn has not come, so the threads
 * are listed again. One that did inherit then has two events, of which the sampler uses one. A
 * reader takes the hits to be all that there were, so no thread may be left out. */
struct refusal breakpoint_set(struct breakpoint *breakpoint, struct deputy *deputy,
                              struct threads *threads, uint64_t address)
{
    struct address_map seen = ADDRESS_MAP(bool);
    int error = 0;
    breakpoint->event.address = address;
    for (size_t listing = 0, known = SIZE_MAX; listing < LISTINGS && known != seen.count;
         listing++) {
        size_t count;
        pid_t *tids = threads_list(threads, &count);
        known = seen.count;
        for (size_t i = 0; i < count && !error; i++) {
            bool *is_seen = address_map_add(&seen, (uint64_t)tids[i]);
            error = *is_seen ? 0 : open_on_thread(breakpoint, deputy, tids[i]);
            *is_seen = true;
        }
        free(tids);
    }
    address_map_clear(&seen);
    if (error)
        close_events(breakpoint);
    return (struct refusal){error ? REFUSED_ON_TARGET : REFUSED_NOTHING, error};
}

void breakpoint_close(struct breakpoint *breakpoint)
{
    close_events(breakpoint);
    rings_close(&breakpoint->rings);
    free(breakpoint->files.items);
    *breakpoint = (struct breakpoint){0};
}

static bool has_full_ring(const struct breakpoint *breakpoint)
{
    for (size_t i = 0; i < breakpoint->rings.all.count; i++)
        if (ring_is_full(&breakpoint->rings.all.items[i], breakpoint->event.stack_size))
            return true;
    return false;
}

/* The kernel reports a loss only with the next record, and after a burst there may be none. So when
 * a ring is full, the hits are also counted. */
void breakpoint_begin_collection(struct breakpoint *breakpoint)
{
    if (!breakpoint->is_off)
        breakpoint->weight = 1;
    if (!breakpoint->is_off && breakpoint->off_from) {
        uint64_t now = probe_now();
        breakpoint->weight =
            (double)(now - breakpoint->off_from) / (double)larger(now - breakpoint->on_from, 1);
        breakpoint->off_from = 0;
    }
    if (!has_full_ring(breakpoint))
        return;
    breakpoint->hits_counted = 0;
    for (size_t i = 0; i < breakpoint->files.count; i++)
        breakpoint->hits_counted += event_count(breakpoint->files.items[i]);
}

unsigned breakpoint_weigh_hit(struct breakpoint *breakpoint)
{
    breakpoint->weight_owed += breakpoint->is_off ? 1 : breakpoint->weight;
    unsigned weight = (unsigned)breakpoint->weight_owed;
    breakpoint->weight_owed -= weight;
    return weight;
}

/* A thread that starts during the first pass may copy its parent's old state. */
static void turn(struct breakpoint *breakpoint, bool is_off)
{
    for (size_t i = 0; i < 2 * breakpoint->files.count; i++)
        ioctl(breakpoint->files.items[i % breakpoint->files.count],
              is_off ? PERF_EVENT_IOC_DISABLE : PERF_EVENT_IOC_ENABLE, 0);
    *(is_off ? &breakpoint->off_from : &breakpoint->on_from) = probe_now();
    breakpoint->is_off = is_off;
    breakpoint->was_ever_off = true;
}

void breakpoint_end_collection(struct breakpoint *breakpoint, bool has_all)
{
    uint64_t missing =
        breakpoint->hits_counted - smaller(breakpoint->hits_counted, breakpoint->hits_taken);
    if (has_all)
        breakpoint->lost_hits =
            larger(breakpoint->lost_hits, larger(breakpoint->losses_reported, missing));

    uint64_t now = probe_now(), hits = breakpoint->hits_taken + breakpoint->lost_hits;
    breakpoint->paid_until = larger(breakpoint->paid_until, now - smaller(now, SAVINGS)) +
                             (hits - breakpoint->hits_paid) * TIME_FOR_A_HIT;
    breakpoint->hits_paid = hits;
    if (breakpoint->is_off != (breakpoint->paid_until > now))
        turn(breakpoint, !breakpoint->is_off);
}
