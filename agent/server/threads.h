/* Starting and joining threads without using up the host's address space. */
#ifndef AGENT_THREADS_H
#define AGENT_THREADS_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

/* Starts a thread with a small stack. Returns 0 or a negative errno. */
int thread_start_small(pthread_t *thread, void *(*run)(void *), void *data);

/* Lets a thread of ours start a small thread without calling malloc. glibc allocates for a new
 * stack, but not for one that it reuses, so this leaves two of them for it: the starter's, and the
 * other's. Call it from the host's thread. */
void threads_prepare_small(void);

/* Joins the thread, or detaches it after `patience` nanoseconds and returns false. */
bool thread_join_within(pthread_t thread, uint64_t patience);

struct timespec deadline_after(clockid_t clock, uint64_t patience);

#endif
