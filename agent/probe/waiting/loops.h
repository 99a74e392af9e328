/* Finds the event loop that a thread runs, if that is libuv's or nginx's.
 *
 * A loop that always has work never blocks, however quickly it turns, so its thread's state cannot
 * tell a stall from a high load. But these loops note the time at which each turn begins. */
#ifndef PROBE_LOOPS_H
#define PROBE_LOOPS_H

#include "agent/probe/native/unwind.h"

struct loop {
    uint64_t clock;   /* the address of that time, in milliseconds, or 0 if there is no loop */
    bool has_clients; /* It serves sockets. */

    /* The program polls it in the middle of its work, as Neovim does, and that moves the time. */
    bool is_reentered;
};

struct loop loop_find(struct target *target, const struct sample *sample);

/* Gives the start of its present turn, in nanoseconds of the target's clock, or 0. */
uint64_t loop_turn(struct target *target, struct loop loop);

#endif
