#include "tui/sources/discovery.h"

#include "tui/base/program.h"
#include "tui/base/quantity.h"
#include "tui/sources/processes/agent_socket.h"
#include "tui/sources/processes/census.h"
#include "tui/sources/processes/proc.h"
#include "tui/sources/processes/search.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Under `run` a process gets its probe once it has used the delay's worth of CPU time. The delay
 * doubles whenever a process ends soon after that, so a build of short VMs starts few probes. */
#define FIRST_DELAY (20 * MILLISECOND)
#define LONGEST_DELAY (160 * MILLISECOND)
#define WORTHWHILE (400 * MILLISECOND)

enum { QUICK_TICK_MS = 20, SLOW_TICK_MS = 100, MOST_FORKS = 8 };

struct discovery {
    struct discovery_setup setup;
    struct live *live;
    struct census census;
    struct search search;
    uv_timer_t ticker;
    uint64_t delay;
    uint64_t unwatched_time,
        next_tally; /* of the followed processes; the second is 0 until known */
    char *refusal;
};

static bool is_watched(const struct census_entry *entry)
{
    return entry->kinship >= KIN_SHOWN;
}

static void tell(struct census_entry *entry, enum news news)
{
    entry->standing = standing_after(entry->standing, news);
}

/* The probe's reason matters for the user's own target, and for a process known to have a JIT. */
static void note_refusal(struct discovery *discovery, struct census_entry *entry, const char *why)
{
    struct proc_info info;
    if (entry->pid == discovery->live->root)
        replace_text(&discovery->refusal, xstrdup(why));
    if (entry->standing == STANDING_JIT && proc_read(entry->pid, &info))
        live_notify(discovery->live, xasprintf("process %d: %s", entry->pid, why));
    tell(entry, NEWS_PROBE_REFUSED);
}

static void start_probe(struct discovery *discovery, struct census_entry *entry, unsigned hz)
{
    struct link link;
    if ((entry->is_crowded_out = !live_has_room(discovery->live)))
        return;
    /* A probe's hello ends the one before, so an older probe must not say it after this one. */
    if (entry->probe)
        live_leave_probe(discovery->live, entry->pid, true);
    int error = probe_start(&link, entry->pid, hz);
    if (error) {
        char *why = xasprintf("cannot run jittop's probe: %s", strerror(error));
        note_refusal(discovery, entry, why);
        free(why);
        return;
    }
    entry->probe = link.probe;
    entry->probe_hz = hz;
    entry->probe_time = clock_now();
    link.is_seen_from_start = discovery->setup.run_marker != NULL;
    live_add(discovery->live, link);
}

/* Starts, replaces or ends the probe of a process that has an agent or a JIT. */
static void adjust_probe(struct discovery *discovery, struct census_entry *entry)
{
    const struct discovery_setup *setup = &discovery->setup;
    unsigned hz = is_watched(entry) || setup->samples_all ? setup->cpu_hz : 0;
    bool is_target = entry->pid == discovery->live->root && entry->standing == STANDING_UNKNOWN;
    if (setup->avoids_probes || entry->handover ||
        !(standing_earns_probe(entry->standing) || is_target))
        return;
    if (standing_has_agent(entry->standing) && hz == 0)
        live_leave_probe(discovery->live, entry->pid, false);
    else if (!entry->probe || entry->probe_hz != hz)
        start_probe(discovery, entry, hz);
}

static void on_found(void *data, pid_t pid)
{
    struct discovery *discovery = data;
    struct census_entry *entry = census_find(&discovery->census, pid);
    if (entry) {
        tell(entry, NEWS_JIT_FOUND);
        adjust_probe(discovery, entry);
    }
}

static void on_added(void *data, const struct link *link)
{
    struct discovery *discovery = data;
    if (link->probe || !link->pid)
        return;
    struct census_entry *entry = census_add(&discovery->census, link->pid);
    /* An agent that starts again is a new process, which needs a new probe. */
    if (standing_is_over(entry->standing))
        live_leave_probe(discovery->live, link->pid, false);
    if (entry->looks > 0 && !entry->probe)
        census_renew(entry, NEWS_AGENT_CAME);
    else
        tell(entry, NEWS_AGENT_CAME);
    entry->is_crowded_out = false;
}

static void on_probe_ended(struct discovery *discovery, struct census_entry *entry,
                           enum ending ending, const char *error)
{
    entry->probe = 0;
    if (ending == ENDING_REFUSED) {
        note_refusal(discovery, entry, error);
    } else if (ending == ENDING_BROKEN) {
        tell(entry, NEWS_PROBE_BROKE);
        if (entry->pid == discovery->live->root)
            replace_text(&discovery->refusal, xstrdup(error));
        live_notify(discovery->live, xasprintf("process %d: %s", entry->pid, error));
    } else if (ending == ENDING_FINISHED) {
        census_renew(entry, NEWS_PROBE_FINISHED);
    }
}

static void on_ended(void *data, const struct link *link, enum ending ending, const char *error)
{
    struct discovery *discovery = data;
    struct census_entry *entry = census_find(&discovery->census, link->pid);
    if (link->probe && discovery->delay && discovery->delay < LONGEST_DELAY &&
        (!entry || clock_now() < entry->probe_time + WORTHWHILE))
        discovery->delay *= 2;
    if (entry && link->probe && link->probe == entry->probe)
        on_probe_ended(discovery, entry, ending, error);
    if (link->probe || !link->pid)
        return;
    /* A probe that said hello after the agent's end would make a second process of this one. */
    live_leave_probe(discovery->live, link->pid, true);
    if (entry)
        census_renew(entry, ending == ENDING_SILENT ? NEWS_AGENT_VANISHED : NEWS_AGENT_FINISHED);
}

static void connect_to_agent(struct discovery *discovery, struct census_entry *entry)
{
    struct link link;
    if (agent_connect_to_pid(&link, entry->pid) != 0)
        return;
    link.pid = entry->pid;
    if ((entry->is_crowded_out = !live_has_room(discovery->live)))
        close(link.socket);
    else
        live_add(discovery->live, link);
}

/* A probe also samples the forks of its process while they are young, so that a server which forks
 * for each job starts no probe for each. Returns until when that holds for this one, or 0. */
static uint64_t handover_of(const struct discovery *discovery, pid_t pid)
{
    uint64_t age = proc_age(pid), born = time_between(age, clock_now());
    for (int i = 0; i < MOST_FORKS && age < FORK_HANDOVER && proc_is_plain_fork(pid); i++) {
        const struct census_entry *elder = census_find(&discovery->census, pid = proc_parent(pid));
        if (elder && elder->probe)
            return elder->probe_hz && elder->probe_time < born ? born + FORK_HANDOVER : 0;
    }
    return 0;
}

static void look_at(struct discovery *discovery, struct census_entry *entry, bool seeks_agent)
{
    if (seeks_agent && !standing_is_over(entry->standing))
        connect_to_agent(discovery, entry);
    if (entry->probe || standing_is_over(entry->standing) || discovery->setup.avoids_probes)
        return;
    if ((entry->handover = handover_of(discovery, entry->pid)))
        tell(entry, NEWS_JIT_FOUND);
    if (standing_earns_probe(entry->standing))
        adjust_probe(discovery, entry);
    else if (entry->program)
        search_ask(&discovery->search, entry->pid);
}

/* Returns whether the process is still waiting for its first look or its probe. */
static bool consider(struct discovery *discovery, struct census_entry *entry)
{
    bool seeks_agent =
        is_watched(entry) && !standing_has_agent(entry->standing) && !discovery->setup.run_marker;
    if ((!entry->probe || seeks_agent) && census_take_look(entry, discovery->delay))
        look_at(discovery, entry, seeks_agent);
    if (entry->handover && clock_now() >= entry->handover) {
        entry->handover = 0;
        if (proc_exists(entry->pid))
            adjust_probe(discovery, entry);
    }
    return !entry->probe && (entry->looks == 0 || entry->handover);
}

static bool consider_all(struct discovery *discovery, bool includes_unwatched)
{
    bool has_newcomers = false;
    size_t missing = 0;
    for (size_t i = 0; i < discovery->census.entries.count; i++) {
        struct census_entry *entry = &discovery->census.entries.items[i];
        if (is_watched(entry) || includes_unwatched)
            has_newcomers |= consider(discovery, entry);
        missing += entry->is_crowded_out;
    }
    live_set_missing(discovery->live, missing);
    search_proceed(&discovery->search);
    if (discovery->search.error && !discovery->live->notice)
        live_notify(discovery->live,
                    xasprintf("JITs without an agent are missing: cannot run jittop's probe: %s",
                              strerror(discovery->search.error)));
    probes_reap(&discovery->live->leaving_probes);
    return has_newcomers;
}

static void tally_time(struct discovery *discovery)
{
    discovery->next_tally = clock_now() + SECOND;
    live_note_spent(discovery->live, time_between(discovery->unwatched_time,
                                                  census_followed_time(&discovery->census)));
}

static void on_tick(uv_timer_t *ticker)
{
    struct discovery *discovery = ticker->data;
    census_update(&discovery->census);
    if (discovery->next_tally && clock_now() >= discovery->next_tally)
        tally_time(discovery);
    bool has_newcomers = consider_all(discovery, false);
    if (discovery->census.followed || discovery->census.shown)
        uv_timer_start(ticker, on_tick, has_newcomers ? QUICK_TICK_MS : SLOW_TICK_MS, 0);
}

static void on_shown(void *data, pid_t pid)
{
    struct discovery *discovery = data;
    const struct census_entry *shown = census_find(&discovery->census, pid);
    pid = discovery->setup.run_marker || (shown && shown->kinship == KIN_FOLLOWED) ? 0 : pid;
    if (pid == discovery->census.shown)
        return;
    census_show(&discovery->census, pid);
    for (size_t i = 0; i < discovery->census.entries.count; i++) {
        struct census_entry *entry = &discovery->census.entries.items[i];
        if (standing_has_agent(entry->standing) || entry->probe)
            adjust_probe(discovery, entry);
    }
    uv_timer_start(&discovery->ticker, on_tick, 0, 0);
}

void discovery_open(struct live *live, const struct discovery_setup *setup)
{
    static const struct live_observer observer = {on_added, on_ended, on_shown};
    struct discovery *discovery = xcalloc(1, sizeof *discovery);
    *discovery =
        (struct discovery){.setup = *setup, .live = live, .census.marker = setup->run_marker};
    search_init(&discovery->search, live->events, on_found, discovery);
    uv_timer_init(&live->events->loop, &discovery->ticker);
    discovery->ticker.data = live->observer_data = discovery;
    live->observer = &observer;
    if (setup->run_marker) {
        discovery->delay = FIRST_DELAY;
        census_update(&discovery->census); /* What runs before the command is no part of it. */
    }
}

int discovery_follow(struct live *live, pid_t root)
{
    struct discovery *discovery = live->observer_data;
    live->root = root;
    census_follow(&discovery->census, root);
    if (discovery->setup.run_marker) {
        discovery->next_tally = clock_now() + SECOND;
        uv_timer_start(&discovery->ticker, on_tick, QUICK_TICK_MS, 0);
        return 0;
    }
    /* The user's own target skips the search, since a refusal says what was looked for. */
    struct census_entry *entry = census_add(&discovery->census, root);
    bool has_agent = standing_has_agent(entry->standing);
    entry->kinship = KIN_FOLLOWED;
    discovery->setup.avoids_probes &= has_agent; /* Nothing else would answer. */
    adjust_probe(discovery, entry);
    if (has_agent && discovery->setup.avoids_workers)
        return 0;
    int interruption = has_agent ? 0 : live_await_samples(live, 0, 0);
    on_tick(&discovery->ticker);
    return interruption;
}

void discover(struct live *live)
{
    struct discovery *discovery = live->observer_data;
    census_update(&discovery->census);
    agent_sockets found = agent_sockets_find();
    for (const struct agent_socket *each = found.items; each < found.items + found.count; each++) {
        struct link link;
        if (live_has(live, each->inode) || agent_connect_to_found(&link, each) != 0)
            continue;
        if (live_has_room(live)) {
            live_add(live, link);
        } else {
            census_add(&discovery->census, link.pid ? link.pid : each->pid)->is_crowded_out = true;
            close(link.socket);
        }
    }
    agent_sockets_free(&found);
    consider_all(discovery, !discovery->setup.avoids_probes);
}

int discovery_settle(struct live *live, uint64_t patience)
{
    struct discovery *discovery = live->observer_data;
    uint64_t deadline = clock_now() + PROBE_PATIENCE;
    int interruption = 0;
    while (!interruption && search_is_running(&discovery->search) && clock_now() < deadline) {
        events_wait(live->events, deadline);
        interruption = events_interruption(live->events);
    }
    interruption = interruption ? interruption : live_await_samples(live, 0, patience);
    consider_all(discovery, false);
    if (live->root) {
        census_update(&discovery->census);
        discovery->unwatched_time = census_followed_time(&discovery->census);
        discovery->next_tally = clock_now() + SECOND;
    }
    return interruption;
}

bool discovery_is_over(const struct live *live)
{
    const struct discovery *discovery = live->observer_data;
    const struct census_entry *root = census_find(&discovery->census, live->root);
    struct proc_info info;
    return !live_has_running(live) &&
           (!root || standing_is_over(root->standing) || !proc_read(live->root, &info) ||
            proc_birth(live->root) != discovery->census.followed_birth);
}

const char *discovery_refusal(const struct live *live)
{
    return ((const struct discovery *)live->observer_data)->refusal;
}

static void on_ticker_closed(uv_handle_t *ticker)
{
    free(ticker->data);
}

void discovery_close(struct live *live)
{
    struct discovery *discovery = live->observer_data;
    if (!discovery)
        return;
    if (discovery->next_tally) {
        census_update(&discovery->census);
        tally_time(discovery);
    }
    live->observer = live->observer_data = NULL;
    search_close(&discovery->search);
    free(discovery->census.entries.items);
    free(discovery->refusal);
    uv_close((uv_handle_t *)&discovery->ticker, on_ticker_closed);
}
