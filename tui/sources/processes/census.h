/* The processes of this machine, which of them descend from the ones that we follow, and when each
 * is worth another look. A look costs a run of the probe, so this is what keeps a build cheap. */
#ifndef TUI_CENSUS_H
#define TUI_CENSUS_H

#include "base/memory.h"
#include "tui/sources/processes/standing.h"

#include <sys/types.h>

/* Whose descendant a process is. Of two that apply, the later counts. */
enum kinship {
    KIN_UNCLASSIFIED,
    KIN_DOUBTFUL, /* a stranger that is asked for the marker once more */
    KIN_STRANGER,
    KIN_SHOWN,
    KIN_FOLLOWED
};

struct census_entry {
    pid_t pid;
    enum kinship kinship;

    unsigned looks; /* since it began, or since its last exec */
    uint64_t look_time, look_cpu;
    uint64_t birth; /* as of its last look */
    ino_t program;

    /* The rest is what discovery knows of the process. */
    enum standing standing;
    bool is_crowded_out; /* there was no descriptor left for it */
    pid_t probe;
    unsigned probe_hz;
    uint64_t probe_time;
    uint64_t handover; /* until when an ancestor's probe samples it, or 0 */
};

struct census {
    VECTOR(struct census_entry) entries; /* by ascending pid */
    pid_t followed, shown;               /* the ancestors that the kinships of these names mean */
    uint64_t followed_birth, shown_birth;
    const char *marker; /* a NAME=VALUE by which orphans of `followed` are known, or NULL */
    pid_t newest;
    uint64_t scan_time;
};

/* Adds the processes that have begun, and drops those that have ended, at the latest a second on.
 */
void census_update(struct census *census);

/* The entry stays valid until the next update or addition. NULL if there is none. */
struct census_entry *census_find(const struct census *census, pid_t pid);
struct census_entry *census_add(struct census *census, pid_t pid);

void census_follow(struct census *census, pid_t pid);
void census_show(struct census *census, pid_t pid);

/* Whether it is time to look at a process, in which case this counts the look. The first is due
 * once it has used `delay` of CPU time, and later ones ever more rarely. A process that
 * has taken over the pid of another is first classified anew. */
bool census_take_look(struct census_entry *entry, uint64_t delay);

/* Changes a process's standing, and has it looked at as if it were new. */
void census_renew(struct census_entry *entry, enum news news);

/* The CPU time that the kernel has charged to the followed processes, and to those that they have
 * waited for. */
uint64_t census_followed_time(const struct census *census);

#endif
