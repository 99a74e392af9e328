/* Memory outside the cells that counts towards them: the host's bound arrays, and each thread's
 * own part of a cell. Folding an input adds what changed in it to its cells' offsets. */
#ifndef AGENT_INPUTS_H
#define AGENT_INPUTS_H

#include "agent/registry/cells.h"

#include <pthread.h>

#define NO_CELL UINT32_MAX

enum item_type { ITEM_64, ITEM_WRAPPING_32, ITEM_SIGNED_32, ITEM_TIMER };

struct input {
    struct input *next; /* in its bucket */
    const void *key;    /* a binding's base, or the cell that a thread's part belongs to */
    const char *base;
    size_t stride, count;
    enum item_type type;
    bool are_peaks;   /* then an item raises its cell instead of adding to it */
    uint64_t *folded; /* each item as it was when last folded */
    uint32_t *cells;  /* each item's index, or NO_CELL */

    bool is_part, is_owned;
    pthread_t owner;
    struct input *owners_next;
};

enum { INPUT_BUCKETS = 509 };

struct inputs {
    struct input *buckets[INPUT_BUCKETS];
    size_t wrapping; /* how many inputs need a look each second */

    /* How far a sample has got, so that it can let go of the lock in between. */
    size_t bucket, item;
    struct input *cursor;

    /* The latest that were unbound, in case the same memory is bound again. */
    struct input *retired[64];
    size_t retired_count;

    /* This reserve serves when malloc fails, so that counts are still not lost. */
    size_t reserve_used;
    _Alignas(64) char reserve[64 * 1024];
};

/* Returns an input of `count` zeroed items, or NULL. Fill it in, then hand it to inputs_insert. */
struct input *inputs_allocate(struct inputs *inputs, size_t count);
void inputs_insert(struct inputs *inputs, const struct cells *cells, struct input *input);

/* The first input that may have this key; follow `next` for the others. */
struct input *inputs_bucket(struct inputs *inputs, const void *key);

/* Folds and removes the bindings with this base, or with NULL all. */
void inputs_unbind(struct inputs *inputs, struct cells *cells, const void *base);

void inputs_fold(struct inputs *inputs, struct cells *cells);

/* Does a short part of inputs_fold. Call it until it returns false, from one thread. */
bool inputs_fold_step(struct inputs *inputs, struct cells *cells, bool only_wrapping);

/* The calling thread's part of a cell, or NULL. A part that it gains joins the list `owned`. */
uint64_t *inputs_part(struct inputs *inputs, struct cells *cells, size_t index,
                      struct input **owned);
void inputs_release_part(struct input *part);

/* In a forked child, the other threads and their sample in progress are gone. What they counted
 * while the fork was under way is folded, so that it is not taken for the child's. */
void inputs_forget_threads(struct inputs *inputs, struct cells *cells);

#endif
