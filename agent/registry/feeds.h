/* Memory outside the cells that counts towards them: the host's bound arrays, and each thread's
 * own part of a cell. Folding a feed adds what changed in it to its cells' offsets. */
#ifndef AGENT_FEEDS_H
#define AGENT_FEEDS_H

#include "agent/registry/cells.h"

#include <pthread.h>

#define NO_CELL UINT32_MAX

enum item_type { ITEM_64, ITEM_WRAPPING_32, ITEM_SIGNED_32, ITEM_TIMER };

struct feed {
    struct feed *next; /* in its bucket */
    const void *key;   /* a binding's base, or the cell that a thread's part belongs to */
    const char *base;
    size_t stride, count;
    enum item_type type;
    bool are_peaks;   /* then an item raises its cell instead of adding to it */
    uint64_t *folded; /* each item as it was when last folded */
    uint32_t *cells;  /* each item's index, or NO_CELL */

    bool is_part, is_owned;
    pthread_t owner;
    struct feed *owners_next;
};

enum { FEED_BUCKETS = 509 };

struct feeds {
    struct feed *buckets[FEED_BUCKETS];
    size_t wrapping; /* how many feeds need a look each second */

    /* How far a sample has got, so that it can let go of the lock in between. */
    size_t bucket, item;
    struct feed *cursor;

    /* The latest that were unbound, in case the same memory is bound again. */
    struct feed *retired[64];
    size_t retired_count;

    /* For when malloc fails, so that counts are still not lost. */
    size_t reserve_used;
    _Alignas(64) char reserve[64 * 1024];
};

/* Returns a feed of `count` zeroed items, or NULL. Fill it in, then hand it to feeds_insert. */
struct feed *feeds_allocate(struct feeds *feeds, size_t count);
void feeds_insert(struct feeds *feeds, const struct cells *cells, struct feed *feed);

/* The first feed that may have this key; follow `next` for the others. */
struct feed *feeds_bucket(struct feeds *feeds, const void *key);

/* Folds and removes the bindings with this base, or with NULL all. */
void feeds_unbind(struct feeds *feeds, struct cells *cells, const void *base);

void feeds_fold(struct feeds *feeds, struct cells *cells);

/* Does a short part of feeds_fold. Call it until it returns false, from one thread. */
bool feeds_fold_step(struct feeds *feeds, struct cells *cells, bool only_wrapping);

/* The calling thread's part of a cell, or NULL. A part that it gains joins the list `owned`. */
uint64_t *feeds_part(struct feeds *feeds, struct cells *cells, size_t index, struct feed **owned);
void feeds_release_part(struct feed *part);

/* In a forked child, the other threads and their sample in progress are gone. */
void feeds_forget_threads(struct feeds *feeds);

#endif
