#include "tui/sources/processes/census.h"

#include "proto/protocol.h"
#include "tui/sources/processes/proc.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The next look is due after this much CPU time or this much time, doubled for each look so far. */
#define LOOK_CPU (50 * MILLISECOND)
#define LOOK_TIME (400 * MILLISECOND)

enum { MOST_DOUBLINGS = 4, MOST_GENERATIONS = 1000, MOST_PIDS_TO_TRY = 500 };

/* Returns where the pid is, or where it belongs. */
static size_t position_of(const struct census *census, pid_t pid)
{
    size_t low = 0, high = census->entries.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (census->entries.items[middle].pid < pid)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct census_entry *census_find(const struct census *census, pid_t pid)
{
    size_t at = position_of(census, pid);
    return at < census->entries.count && census->entries.items[at].pid == pid
               ? &census->entries.items[at]
               : NULL;
}

struct census_entry *census_add(struct census *census, pid_t pid)
{
    struct census_entry *entry = census_find(census, pid);
    if (entry)
        return entry;
    size_t at = position_of(census, pid);
    RESERVE(census->entries, census->entries.count + 1);
    entry = &census->entries.items[at];
    memmove(entry + 1, entry, (census->entries.count++ - at) * sizeof *entry);
    *entry = (struct census_entry){.pid = pid, .look_time = clock_now()};
    return entry;
}

/* A process takes after its nearest ancestor that is classified. Our own probes take after none. */
static enum kinship inherited_kinship(const struct census *census, pid_t pid)
{
    enum kinship kinship = KIN_STRANGER;
    for (int i = 0; i < MOST_GENERATIONS && pid && pid != getpid(); i++, pid = proc_parent(pid)) {
        const struct census_entry *elder = census_find(census, pid);
        if (pid == census->followed && proc_birth(pid) == census->followed_birth)
            return KIN_FOLLOWED;
        if (pid == census->shown && proc_birth(pid) == census->shown_birth)
            kinship = KIN_SHOWN;
        if (elder && elder->kinship != KIN_UNCLASSIFIED)
            return elder->kinship > kinship ? elder->kinship : kinship;
    }
    return kinship;
}

/* In the middle of an exec a process shows no environment, so a stranger is asked once more. */
static enum kinship kinship_of(const struct census *census, const struct census_entry *entry)
{
    if (entry->kinship == KIN_DOUBTFUL && clock_now() >= entry->look_time + LOOK_TIME)
        return proc_has_variable(entry->pid, census->marker) ? KIN_FOLLOWED : KIN_STRANGER;
    if (entry->kinship != KIN_UNCLASSIFIED)
        return entry->kinship;
    if (!census->followed && !census->shown)
        return KIN_STRANGER;
    enum kinship kinship = inherited_kinship(census, entry->pid);
    if (kinship == KIN_FOLLOWED || !census->marker)
        return kinship;
    return proc_has_variable(entry->pid, census->marker) ? KIN_FOLLOWED : KIN_DOUBTFUL;
}

static void classify_new(struct census *census)
{
    for (size_t i = 0; i < census->entries.count; i++)
        census->entries.items[i].kinship = kinship_of(census, &census->entries.items[i]);
}

static void scan(struct census *census)
{
    pid_list pids = proc_list();
    struct census fresh = {0};
    for (size_t i = 0; i < pids.count; i++) {
        const struct census_entry *known = census_find(census, pids.items[i]);
        struct census_entry *entry = census_add(&fresh, pids.items[i]);
        if (known)
            *entry = *known;
    }
    free(pids.items);
    free(census->entries.items);
    census->entries = fresh.entries;
}

/* A build starts processes all the time, and this is far cheaper than listing /proc. */
static void try_new_pids(struct census *census, pid_t newest)
{
    for (size_t i = census->entries.count; i-- > 0;) {
        const struct census_entry *entry = &census->entries.items[i];
        if (entry->kinship == KIN_FOLLOWED && !proc_exists(entry->pid))
            REMOVE(census->entries, i);
    }
    /* The pid that was the newest may not have had its process yet. */
    for (pid_t pid = census->newest; pid <= newest; pid++)
        if (proc_exists(pid))
            census_add(census, pid);
}

void census_update(struct census *census)
{
    pid_t newest = proc_newest();
    if (clock_now() >= census->scan_time + SECOND || newest < census->newest ||
        newest - census->newest > MOST_PIDS_TO_TRY) {
        census->scan_time = clock_now();
        scan(census);
    } else if (newest != census->newest) {
        try_new_pids(census, newest);
    }
    census->newest = newest;
    classify_new(census);
}

void census_follow(struct census *census, pid_t pid)
{
    census->followed = pid;
    census->followed_birth = census_add(census, pid)->birth = proc_birth(pid);
}

void census_show(struct census *census, pid_t pid)
{
    census->shown = pid;
    census->shown_birth = proc_birth(pid);
    for (size_t i = 0; i < census->entries.count; i++)
        if (census->entries.items[i].kinship != KIN_FOLLOWED)
            census->entries.items[i].kinship = KIN_UNCLASSIFIED;
    classify_new(census);
}

void census_renew(struct census_entry *entry, enum news news)
{
    entry->looks = 0;
    entry->look_time = clock_now();
    entry->look_cpu = proc_cpu_time(entry->pid);
    entry->handover = 0;
    entry->standing = standing_after(entry->standing, news);
}

uint64_t census_followed_time(const struct census *census)
{
    /* A child's time moves to its parent when that waits for it. Children mostly have the higher
     * pids and are read later, so that such time is missed for a moment rather than counted twice.
     */
    uint64_t time = 0;
    for (size_t i = 0; i < census->entries.count; i++) {
        pid_t pid = census->entries.items[i].pid;
        if (census->entries.items[i].kinship == KIN_FOLLOWED)
            time += proc_reaped_time(pid) + proc_cpu_time(pid);
    }
    return time;
}

static bool is_pid_reused(struct census_entry *entry)
{
    uint64_t before = entry->birth;
    entry->birth = proc_birth(entry->pid);
    return before && entry->birth && entry->birth != before;
}

bool census_take_look(struct census_entry *entry, uint64_t delay)
{
    uint64_t cpu = proc_cpu_time(entry->pid), now = clock_now();
    if (entry->looks > 0 && cpu == entry->look_cpu)
        return false; /* A process that has not run has not changed. */
    ino_t program = proc_program(entry->pid);
    if (entry->program && program && program != entry->program) {
        census_renew(entry, NEWS_NEW_PROGRAM);
        entry->look_cpu = cpu - smaller(cpu, delay / 2); /* The exec was a moment ago. */
    }
    entry->program = program;
    size_t doublings = smaller(entry->looks, MOST_DOUBLINGS);
    if (cpu - entry->look_cpu < (entry->looks ? LOOK_CPU << doublings : delay) &&
        now - entry->look_time < LOOK_TIME << doublings)
        return false;
    if (is_pid_reused(entry)) {
        census_renew(entry, NEWS_NEW_PROGRAM);
        entry->kinship = KIN_UNCLASSIFIED;
        return false;
    }
    entry->looks++;
    entry->look_cpu = cpu;
    entry->look_time = now;
    return true;
}
