/* Does the three things for which the probe needs privileges after it has started.
 *
 * Root's probe becomes the target's user before it parses anything. That user may have no right to
 * sample or to read a process, so a child stays behind as root. It parses nothing of the target's,
 * and acts only on the target's threads and forks. Any other probe is its own deputy. */
#ifndef PROBE_DEPUTY_H
#define PROBE_DEPUTY_H

#include "agent/probe/sampler/perf.h"

#include <pthread.h>

enum { CALL_TEXT_SIZE = 256 };

struct deputy {
    pid_t target;
    int folder;           /* the target's, in /proc */
    pthread_mutex_t lock; /* Any thread may ask. */
    pid_t child;          /* or 0 */
    int socket;
    int memory; /* In the child, this tells whether the target is still the same program. */
};

#define DEPUTY(pid, process_folder)                                                                \
    ((struct deputy){                                                                              \
        .target = (pid), .folder = (process_folder), .lock = PTHREAD_MUTEX_INITIALIZER})

/* Starts the child, unless it is there. Call it right before the privileges are dropped.
 * `memory` is the target's, or -1. */
void deputy_start(struct deputy *deputy, int memory);
void deputy_stop(struct deputy *deputy);

/* These return a descriptor, or -1 and set errno. That is ESRCH unless the task is a thread of the
 * target or of a descendant that still runs the same program. */
int deputy_open_event(struct deputy *deputy, const struct event *event, pid_t tid, int cpu);
int deputy_open_memory(struct deputy *deputy, pid_t pid);

/* Reads /proc/PID/task/TID/syscall, which takes the right to attach. Returns 0 or an errno. */
int deputy_read_call(struct deputy *deputy, pid_t tid, char text[CALL_TEXT_SIZE]);

#endif
