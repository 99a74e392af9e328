/* The libuv loop, turned by hand: a command waits, then looks at what has happened. */
#ifndef TUI_EVENTS_H
#define TUI_EVENTS_H

#include <signal.h>
#include <stdbool.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <uv.h>

#define NEVER UINT64_MAX

/* A descriptor that ends a wait when it can be read. Watching makes it non-blocking. */
struct watch {
    uv_poll_t poll;
    bool is_ready, has_failed;
};

struct events {
    uv_loop_t loop;
    uv_timer_t alarm;
    /* uv_signal does not tell who sent a signal, and `run` must know. */
    int signals;
    struct watch signal_watch;
    sigset_t inherited_mask;
    struct rlimit inherited_files;
    bool was_interrupted; /* events_interruption has found a signal */
};

/* From here on, signals that end or resize a program arrive through events_next_signal. It also
 * raises the limit on descriptors, of which each process that is watched takes one or two. */
void events_open(struct events *events);

/* The same for every signal that can be caught, other than those of a fault. */
void events_take_all_signals(struct events *events);

/* False for a regular file, which is always ready. */
bool events_watch(struct events *events, struct watch *watch, int descriptor);
void events_unwatch(struct watch *watch);

/* While a watch is muted it ends no wait. */
void events_mute(struct watch *watch, bool is_muted);

/* Returns once something has happened, at the latest at `deadline`. */
void events_wait(struct events *events, uint64_t deadline);

bool events_next_signal(struct events *events, struct signalfd_siginfo *signal);

/* Takes the signals that have come, and returns the number of one that asks us to end, or 0. */
int events_interruption(struct events *events);

bool signal_ends_program(uint32_t number);

/* Ends this process by a signal, without a core. A shell that sees a mere exit status takes it that
 * the signal was dealt with, and goes on with its script. It returns if we are process 1. */
void die_of_signal(int number);

/* Unwatch everything first, and keep the watches in memory until this returns. */
void events_close(struct events *events);

#endif
