/* The functions of live.h that wait for samples. */
#include "tui/sources/live.h"

#include "tui/sources/connection.h"
#include "tui/sources/processes/probe.h"

static void expect_samples(struct live *live, uint64_t more)
{
    for (size_t i = 0; i < live->connections.count; i++)
        live->connections.items[i]->awaited_samples = live->connections.items[i]->samples + more;
}

static bool awaits(const struct live *live, bool is_probe)
{
    for (size_t i = 0; i < live->connections.count; i++) {
        const struct connection *each = live->connections.items[i];
        if ((each->link.probe != 0) == is_probe && each->samples < larger(each->awaited_samples, 1))
            return true;
    }
    return false;
}

/* A probe that someone has stopped would never answer. */
static void continue_probes(const struct live *live)
{
    for (size_t i = 0; i < live->connections.count; i++)
        if (live->connections.items[i]->link.probe)
            probe_continue(live->connections.items[i]->link.probe);
}

int live_await_samples(struct live *live, uint64_t more, uint64_t patience)
{
    uint64_t start = live->last_heard = clock_now(), next_nudge = 0;
    int interruption = 0;
    expect_samples(live, more);
    while (!interruption && (awaits(live, false) || awaits(live, true))) {
        /* Others may chatter while one is silent, so the wait has an end of its own too. */
        uint64_t deadline = live->last_heard + patience;
        if (live->connections.count > 1)
            deadline = smaller(deadline, start + 4 * patience);
        if (awaits(live, true))
            deadline = start + PROBE_PATIENCE;
        if (clock_now() >= deadline)
            break;
        if (clock_now() >= next_nudge) {
            continue_probes(live);
            next_nudge = clock_now() + SECOND;
        }
        events_wait(live->events, smaller(deadline, next_nudge));
        interruption = events_interruption(live->events);
    }
    return interruption;
}

int live_await_fresh_samples(struct live *live, uint64_t patience)
{
    live_set_interval(live, SHORTEST_INTERVAL_MS * MILLISECOND);
    return live_await_samples(live, 2, patience);
}

/* Has the streams of a process, or with 0 all streams, send samples as fast as they can, or not. */
static void hurry(struct live *live, pid_t pid, bool is_hurried)
{
    for (size_t i = 0; i < live->connections.count; i++) {
        struct connection *each = live->connections.items[i];
        each->awaited_samples = 0;
        if (pid && each->link.pid != pid)
            continue;
        each->is_hurried = is_hurried;
        each->awaited_samples = is_hurried ? each->samples + 2 : 0;
        connection_ask_for_interval(each, live->interval);
    }
}

static bool awaits_hurried(const struct live *live)
{
    for (size_t i = 0; i < live->connections.count; i++)
        if (live->connections.items[i]->samples < live->connections.items[i]->awaited_samples)
            return true;
    return false;
}

void live_freshen_process(struct live *live, pid_t pid)
{
    uint64_t deadline = clock_now() + 300 * MILLISECOND;
    if (live_is_paused(live))
        return;
    hurry(live, pid, true);
    while (awaits_hurried(live) && clock_now() < deadline)
        events_wait(live->events, deadline);
    hurry(live, pid, false);
}

void live_freshen(struct live *live)
{
    live_freshen_process(live, 0);
}
