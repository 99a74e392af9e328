/* All that the host has told the agent, behind one lock. */
#ifndef AGENT_REGISTRY_H
#define AGENT_REGISTRY_H

#include "agent/registry/declarations.h"
#include "agent/registry/inputs.h"
#include "agent/registry/rows.h"

struct registry {
    /* A thread waits for `lock` while it holds `turnstile`. So a sample, which lets go after every
     * block, cannot snatch the lock back from a VM thread that is waiting. */
    pthread_mutex_t turnstile, lock;
    int holders_errno;
    pthread_key_t parts; /* each thread's list of the parts that it owns */
    bool has_parts_key;
    uint64_t fork_time;
    uint64_t sink; /* a level that lost its row writes here: it would spoil an overflow row's sum */

    struct buffer outbox;  /* the frames of send_frame that the viewer has not had */
    char wished_code[256]; /* the function whose code the viewer has asked the probe for */
    struct declarations declarations;
    struct rows rows;
    struct cells cells;
    struct inputs inputs;
};

/* The process has one registry, and this is the way to it. Unlocking restores errno. */
struct registry *registry_lock(void);
void registry_unlock(struct registry *registry);

/* Returns false if the lock stays taken, as when a signal handler exits amid a look-up. */
bool registry_is_reachable(void);
bool lock_within_a_second(pthread_mutex_t *lock);

/* Brings the inputs up to date, in short turns of the lock. */
void registry_fold(bool only_wrapping);

/* Updates the table "process". A memory of 0 is not known, and leaves that row as it is. */
void registry_set_usage(struct registry *registry, const uint64_t usage[USAGES]);

/* Looks a row of a built-in table up, for the probe. Call it without the lock. */
uint64_t *builtin_cell(enum builtin table, const char *const *labels, size_t count);

/* Does the same for any value of a table that only the probe has, which it adds on first use. */
uint64_t *shaped_cell(const struct shape *shape, size_t value, const char *const *labels);

/* Makes a declaration about the whole process that has one field. Call it without the lock. */
void declare_text(const char *type, const char *key, const char *text);

/* Ends a frame, frees it, and has it sent before any row that is made later. It goes to one viewer
 * only, so this is for the probe, which has no more. Call it without the lock. */
void send_frame(struct buffer *frame);

/* The calling thread's part of a cell, or without memory the cell itself. */
uint64_t *registry_part(struct registry *registry, size_t index);

/* Copies a caller's struct, which may be older or newer than ours. */
void copy_sized(void *ours, size_t our_size, const void *theirs, size_t their_size);

#endif
