/* Keeps libuv's one process-wide pipe from harming the host.
 *
 * The first uv_loop_init opens that pipe, and libuv closes it by number after a fork and at exit.
 * It has to be in the host's descriptor table, since the host may use libuv too. But a daemon
 * closes every descriptor and reuses the numbers, and libuv would then close the daemon's files. */
#ifndef AGENT_UV_GUARD_H
#define AGENT_UV_GUARD_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/resource.h>
#include <sys/types.h>

enum { GUARDED_NUMBERS = 1 << 16 };

struct uv_guard {
    atomic_bool is_primed;
    atomic_bool is_guarding; /* set it once both fork handlers are in place */
    int ends[2];
    ino_t inode;

    /* The first fork handler saves these for the second. */
    struct rlimit limit;
    int saved[2], saved_flags[2];
    uint8_t filled[GUARDED_NUMBERS / 8];
};

/* Has libuv open its pipe. Call it from a thread that shares the host's descriptors. It leaves
 * `is_primed` false if too few are free, which would make libuv abort. Returns whether there is a
 * pipe to guard, which there is not if the host used libuv first. */
bool uv_guard_prime(struct uv_guard *guard);

/* In a forked child, these go before and after libuv's own handler. */
void uv_guard_before_reopening(struct uv_guard *guard);
void uv_guard_after_reopening(struct uv_guard *guard);

/* Goes before libuv's destructor, with every signal blocked. */
void uv_guard_before_exit(struct uv_guard *guard);

#endif
