/* increment THREADS: prints the nanoseconds that one increment takes, and how many were lost.
 * It is linked with one of the peers instead of jittop when PEER is defined. */
#include "timing.h"

#include <jittop.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNTERS = 8, ROUNDS = 2000000 };

#ifdef PEER
void *peer_counter(int index);
void peer_increment(void *const *counters, int count, long rounds);
double peer_value(void *counter);
#endif

/* The benchmark counts this function's instructions. */
void increment_once(uint64_t *cell)
{
    jittop_add(cell, 1);
}

static void *shared[COUNTERS];
static uint64_t *owned[2][COUNTERS];
static pthread_barrier_t barrier;
static int thread_count;

/* Several counters in turn, as a VM has; a single one would measure the latency of a store. */
static void *count(void *slot)
{
    uint64_t **mine = slot;
#ifdef PEER
    (void)mine;
    pthread_barrier_wait(&barrier);
    peer_increment(shared, COUNTERS, ROUNDS);
#else
    uint64_t *cells[COUNTERS];
    for (int i = 0; i < COUNTERS; i++)
        cells[i] = mine[i] = thread_count > 1 ? jittop_thread_cell(shared[i]) : shared[i];
    pthread_barrier_wait(&barrier);
    for (long round = 0; round < ROUNDS; round++) {
#pragma GCC unroll 8
        for (int i = 0; i < COUNTERS; i++)
            jittop_add(cells[i], 1);
    }
#endif
    return NULL;
}

int main(int argument_count, char **arguments)
{
    pthread_t other;
    thread_count = argument_count > 1 && *arguments[1] == '2' ? 2 : 1;
    for (int i = 0; i < COUNTERS; i++) {
#ifdef PEER
        shared[i] = peer_counter(i);
#else
        shared[i] = jittop_counter((char[]){(char)('a' + i), 0});
#endif
    }
    pthread_barrier_init(&barrier, NULL, (unsigned)thread_count);
    if (thread_count > 1)
        pthread_create(&other, NULL, count, owned[1]);
    double start = nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    count(owned[0]);
    double each = (nanoseconds(CLOCK_THREAD_CPUTIME_ID) - start) / ROUNDS / COUNTERS,
           lost = (double)thread_count * ROUNDS * COUNTERS;
    if (thread_count > 1)
        pthread_join(other, NULL);
    for (int i = 0; i < COUNTERS; i++) {
#ifdef PEER
        lost -= peer_value(shared[i]);
#else
        lost -= (double)(*owned[0][i] + (owned[1][i] ? *owned[1][i] : 0));
#endif
    }
    printf("%f %.0f\n", each, lost);
}
