/* Ways of waiting. The clocks are of the time in which a thread was blocked. */
#include "timed_jit.h"

#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>
#include <uv.h>

enum { MOST_CONTENDERS = 16 };

/* This clock runs while the thread is neither on a CPU nor in the queue for one. */
static uint64_t blocked_clock(void)
{
    static _Thread_local int file;
    char text[80] = "", *rest;
    file = file ? file : open("/proc/thread-self/schedstat", O_RDONLY);
    uint64_t now = read_clock(CLOCK_MONOTONIC) - read_clock(CLOCK_THREAD_CPUTIME_ID);
    if (pread(file, text, sizeof text - 1, 0) > 0 && strtoull(text, &rest, 10))
        now -= strtoull(rest, NULL, 10);
    return now;
}

#define TIMED(clock, statement)                                                                    \
    do {                                                                                           \
        uint64_t began = blocked_clock();                                                          \
        statement;                                                                                 \
        *(clock) += blocked_clock() - began;                                                       \
    } while (0)

FUNCTION(fetch, unsigned milliseconds)
{
    uint64_t expirations;
    int timer = timerfd_create(CLOCK_MONOTONIC, 0);
    timerfd_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = milliseconds * 1000000L},
                    NULL);
    TIMED(fetch_clock, if (read(timer, &expirations, sizeof expirations) < 0) abort());
    close(timer);
}

FUNCTION(doze, unsigned milliseconds)
{
    TIMED(doze_clock, usleep(milliseconds * 1000));
}

FUNCTION(reap, unsigned milliseconds)
{
    if (fork() == 0)
        _exit(usleep(milliseconds * 1000));
    TIMED(reap_clock, wait(NULL));
}

COMMAND(wait_in_turn)
{
    for (unsigned i = 0; i < number; i++) {
        fetch(350);
        doze(270);
        burn(10 * MILLISECOND);
        reap(300);
    }
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic bool is_over;

FUNCTION(hold, void)
{
    TIMED(hold_clock, usleep(60000));
}

FUNCTION(enter, void)
{
    TIMED(enter_clock, pthread_mutex_lock(&lock));
    if (!is_over)
        hold();
    pthread_mutex_unlock(&lock);
}

static void *contend(void *data)
{
    while (!is_over) {
        enter();
        usleep(100);
    }
    return data;
}

static pthread_t contenders[MOST_CONTENDERS];
static unsigned contender_count;

COMMAND(contend)
{
    for (is_over = false; contender_count < number; contender_count++) {
        char name[16];
        snprintf(name, sizeof name, "client-%u", contender_count % MOST_CONTENDERS);
        contenders[contender_count] = start_thread(name, contend);
    }
}

COMMAND(stop_contending)
{
    for (is_over = true; contender_count > number;)
        pthread_join(contenders[--contender_count], NULL);
}

/* ---- An event loop, which serves a socket and does something in each turn -------------------- */

static struct {
    unsigned turns, milliseconds;
    void (*work)(unsigned milliseconds);
} chore;

FUNCTION(handle, unsigned milliseconds)
{
    uint64_t began = read_clock(CLOCK_MONOTONIC);
    burn(milliseconds * MILLISECOND);
    *handle_clock += read_clock(CLOCK_MONOTONIC) - began;
}

static void do_chore(uv_timer_t *timer)
{
    if (chore.turns-- == 0)
        uv_stop(timer->loop);
    else
        chore.work(chore.milliseconds);
    uv_update_time(timer->loop);
    uv_timer_again(timer);
}

static void do_chore_at_once(uv_idle_t *idle)
{
    if (chore.turns-- == 0)
        uv_stop(idle->loop);
    else
        chore.work(chore.milliseconds);
}

/* Without a rest, the loop never blocks. */
static void run_loop(void (*work)(unsigned), unsigned milliseconds, unsigned turns, unsigned rest)
{
    static uv_tcp_t socket;
    static uv_timer_t timer;
    static uv_idle_t idle;
    uv_loop_t *loop = uv_default_loop();
    if (!socket.loop) {
        uv_tcp_init(loop, &socket);
        uv_timer_init(loop, &timer);
        uv_idle_init(loop, &idle);
    }
    chore.turns = turns;
    chore.milliseconds = milliseconds;
    chore.work = work;
    uv_update_time(loop);
    if (rest)
        uv_timer_start(&timer, do_chore, rest, rest);
    else
        uv_idle_start(&idle, do_chore_at_once);
    uv_run(loop, UV_RUN_DEFAULT);
    uv_timer_stop(&timer);
    uv_idle_stop(&idle);
}

COMMAND(stall)
{
    run_loop(handle, number, 2, 350);
}

COMMAND(saturate)
{
    run_loop(handle, 2, number, 0);
}

COMMAND(block_loop)
{
    run_loop(fetch, 50, number, 20);
}
