/* Follows the JVM's code cache: which blobs it holds, and which come and go.
 *
 * The cache is one to three heaps. Each has a map with one byte for each segment, in which a zero
 * starts a block. A quick walk reads that map, and the header of each block that looks different.
 * It misses a blob that was freed or replaced within the same bounds, so when the heap's own count
 * disagrees, a full walk reads every header. After either, the heap rests in proportion. */
#ifndef HOTSPOT_CODE_CACHE_H
#define HOTSPOT_CODE_CACHE_H

#include "blobs.h"

struct block {
    uint32_t start, end; /* in segments */
    uint32_t id;         /* of the compilation, or 0 */
    uint32_t code_size;
    uint64_t method;
    uint64_t trusted_from; /* A sample from before this may have been in other code. */
    uint8_t profile;
    bool is_suspect; /* Its header no longer says what this does. */

    /* These are the observer's. */
    bool is_listed;
    uint64_t *listed_bytes, *listed_count;
};

struct heap {
    uint64_t address;
    struct span memory; /* all that is reserved for it */
    uint64_t segment_map;
    unsigned segment_bits;
    char name[64];     /* "" if the heap has none, and then it has no `counts` either */
    size_t name_index; /* among `words` */
    uint64_t words[HEAP_WORDS];
    struct heap_counts counts;
    VECTOR(struct block) blocks, spare;
    bool is_unsettled, is_miscounted;
    uint32_t surplus; /* of used blocks over `counts.blobs`, at the last full walk */
    uint64_t walked_at, fully_walked_at;
    uint64_t rests_until, rests_fully_until;
};

/* Hears of each blob that is machine code. */
struct cache_observer {
    void (*added)(void *data, const struct blob *blob);
    void (*removed)(void *data, const struct block *block);
    void *data;
};

enum { MOST_HEAPS = 8 };

struct code_cache {
    struct jvm *jvm;
    struct cache_observer observer;
    struct heap heaps[MOST_HEAPS];
    size_t heap_count;
    struct address_map kinds;
    uint64_t times_full_variable; /* JDK 8 has this in place of a count in its heap. */

    /* The epoch changes at each look before which compiled code may have been freed. */
    uint64_t epoch, freed;

    uint64_t trap_entry; /* the first instruction of every uncommon trap, or 0 */
};

void hotspot_cache_open(struct code_cache *cache, struct jvm *jvm, struct cache_observer observer);
void hotspot_cache_close(struct code_cache *cache);

/* Moves the epoch on if need be. It follows each look. */
void hotspot_cache_notice_freeing(struct code_cache *cache);

/* Walks the heaps that have changed. Unless `is_urgent`, it leaves out those that rest. */
void hotspot_cache_update(struct code_cache *cache, bool is_urgent);

/* Walks every heap in full, or returns false if it is too soon for that. */
bool hotspot_cache_verify(struct code_cache *cache);

/* Gives the bytes of a heap that are in use, or 0 if that is not known. */
uint64_t hotspot_heap_used(const struct code_cache *cache, const struct heap *heap);

/* Reads a block's blob, and says whether it is still the one that was seen there. */
bool hotspot_cache_read(struct code_cache *cache, struct heap *heap, struct block *block,
                        struct blob *blob);

/* Says whether an address is in one of the heaps. */
bool hotspot_cache_holds(const struct code_cache *cache, uint64_t address);

/* Gives the blob that holds an address now, with the time from which that is certain. */
bool hotspot_cache_find(struct code_cache *cache, uint64_t address, struct blob *blob);

#endif
