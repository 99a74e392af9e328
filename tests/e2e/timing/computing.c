/* Ways of using the CPU that a plain sampler gets wrong. The clocks are of CPU time. */
#include "timed_jit.h"

#include <fcntl.h>
#include <sched.h>
#include <semaphore.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_WORKERS = 1000 };

FUNCTION(steady, uint64_t time)
{
    *steady_clock += burn(time);
}

FUNCTION(job, uint64_t time)
{
    *job_clock += burn(time);
}

FUNCTION(collect, uint64_t time)
{
    *collect_clock += burn(time);
}

COMMAND(steady)
{
    steady(number * MILLISECOND);
}

static sem_t ping, pong;

static void *return_pings(void *data)
{
    for (;; sem_post(&pong))
        sem_wait(&ping);
    return data;
}

/* Two threads on one CPU take so many turns each. */
COMMAND(ping_pong)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET((size_t)sched_getcpu(), &cpus);
    sched_setaffinity(0, sizeof cpus, &cpus);
    start_thread("pong", return_pings);
    for (; number; number--) {
        sem_post(&ping);
        sem_wait(&pong);
    }
}

COMMAND(collect)
{
    steady(10 * MILLISECOND);
    collect(number * MILLISECOND);
    steady(10 * MILLISECOND);
}

static struct {
    sem_t turns[MOST_WORKERS], done;
    _Atomic unsigned count;
} pool;

static void *work_in_pool(void *data)
{
    sem_t *turn = &pool.turns[pool.count++];
    for (sem_post(&pool.done); sem_wait(turn) == 0; sem_post(&pool.done))
        job(500 * MICROSECOND);
    return data;
}

COMMAND(start_pool)
{
    for (unsigned i = 0; i < number; i++) {
        char name[16];
        snprintf(name, sizeof name, "pool-%u", i % MOST_WORKERS);
        start_thread(name, work_in_pool);
        sem_wait(&pool.done);
    }
}

/* The threads of the pool take turns, so that none runs for as long as a period. */
COMMAND(use_pool)
{
    for (unsigned i = 0; i < number; i++) {
        sem_post(&pool.turns[i % pool.count]);
        sem_wait(&pool.done);
        if (i % 10 == 0)
            steady(MILLISECOND);
    }
}

static uint64_t lifetime;

static void *live_briefly(void *data)
{
    job(lifetime);
    return data;
}

COMMAND(lifetime)
{
    lifetime = number * MICROSECOND;
}

COMMAND(start_brief_threads)
{
    for (unsigned i = 0; i < number; i++) {
        steady(lifetime);
        pthread_join(start_thread("brief", live_briefly), NULL);
    }
}

/* Each tick lasts two periods of 997 Hz by the thread's own clock, and `job` has 30% of it. */
COMMAND(keep_step)
{
    const uint64_t tick = 2000 * MILLISECOND / 997, began = read_clock(CLOCK_THREAD_CPUTIME_ID);
    for (uint64_t start = began; start < began + number * tick; start += tick) {
        while (read_clock(CLOCK_THREAD_CPUTIME_ID) < start + tick * 3 / 10)
            job(MICROSECOND);
        while (read_clock(CLOCK_THREAD_CPUTIME_ID) < start + tick)
            steady(MICROSECOND);
    }
}

COMMAND(fork_jobs)
{
    for (unsigned i = 0; i < number; i++) {
        steady(5 * MILLISECOND);
        if (fork() == 0) {
            job(lifetime);
            _exit(0);
        }
        wait(NULL);
    }
}

FUNCTION(fill, int file)
{
    static char zeroes[1 << 20];
    uint64_t began = read_clock(CLOCK_THREAD_CPUTIME_ID);
    while (read_clock(CLOCK_THREAD_CPUTIME_ID) - began < 8 * MILLISECOND &&
           syscall(SYS_read, file, zeroes, sizeof zeroes) > 0)
        continue;
    *fill_clock += read_clock(CLOCK_THREAD_CPUTIME_ID) - began;
}

static unsigned fillings;
static sem_t has_filled;

static void *fill_and_stay(void *data)
{
    int file = open("/dev/zero", O_RDONLY);
    for (unsigned i = 0; i < fillings; i++)
        fill(file);
    sem_post(&has_filled);
    pause();
    return data;
}

/* One thread has system time, and the other a quarter as much user time. */
COMMAND(call_kernel)
{
    fillings = number;
    start_thread("filler", fill_and_stay);
    steady(2 * MILLISECOND * number);
    sem_wait(&has_filled);
}

FUNCTION(descend, unsigned kilobytes)
{
    volatile char frame[1000];
    frame[0] = 0;
    if (kilobytes)
        descend(kilobytes - 1);
    else
        steady(100 * MILLISECOND);
    frame[1] = frame[0];
}

COMMAND(descend)
{
    descend(number);
}
