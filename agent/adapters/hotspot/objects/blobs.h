/* A blob is one piece of the code cache. One that holds a compiled method is called an nmethod. */
#ifndef HOTSPOT_BLOBS_H
#define HOTSPOT_BLOBS_H

#include "jvm.h"

/* The first seven are those of nmethods. */
enum profile {
    PROFILE_C1,
    PROFILE_C1_COUNTING,
    PROFILE_C1_PROFILING,
    PROFILE_C2,
    PROFILE_C1_OSR,
    PROFILE_C2_OSR,
    PROFILE_NATIVE,
    PROFILE_ADAPTER,
    PROFILE_STUB,
    PROFILE_INTERPRETER,
    PROFILE_BUFFER, /* a compiler's working space */
    PROFILE_FREE,
    PROFILE_UNKNOWN /* a block that is being filled */
};

/* A level is the number of a tier. Those between these two are C1's with profiling. */
enum { LEVEL_C1 = 1, LEVEL_C2 = 4 };

/* The symbols that time in the VM's stubs is shown under, and that tell its cause. */
#define SYMBOL_ALLOCATION "allocation"
#define SYMBOL_EXCEPTION "exception handling"
#define SYMBOL_LOCKING "locking"
#define SYMBOL_MEGAMORPHIC "megamorphic call"
#define SYMBOL_RESOLUTION "call resolution"
#define SYMBOL_SAFEPOINT "safepoint"
#define SYMBOL_TRAP "uncommon trap"
#define SYMBOL_TYPE_CHECK "type check"

static inline bool is_symbol(const char *symbol, const char *wanted)
{
    return symbol && strcmp(symbol, wanted) == 0;
}

enum blob_trait {
    IS_FRAMELESS = 1, /* A Java call passes through it. */
    IS_SLOW_PATH = 2, /* Compiled code calls it when a guard fails. */
    CALLS_JAVA = 4,
    HAS_BARRIER = 8 /* It has the one of virtual threads. */
};

struct blob_kind {
    const char *pattern; /* of the blob's name */
    enum profile profile;
    const char *symbol;
    unsigned traits;
};

struct blob {
    uint64_t address;
    const struct blob_kind *kind; /* NULL if the block is free or unknown */
    enum profile profile;
    struct span code;
    uint64_t frame_size;     /* in bytes, with the return address; 0 if it has no fixed frame */
    uint64_t frame_complete; /* the address at which its prologue has built that, or 0 */
    uint64_t end;            /* of all its instructions, with an nmethod's handlers after `code` */
    uint64_t trusted_from;   /* A sample from before this may have been in other code. */

    /* These are 0 for any blob but an nmethod. */
    uint32_t id;
    uint32_t level;
    int32_t entry_bci;
    uint64_t method;
};

enum { BLOB_HEADER_SIZE = 512 };

/* How many bytes at the start of a block hotspot_blob_parse needs. It is at most the above. */
size_t hotspot_blob_header_size(const struct layout *at);

/* `kinds` caches the kind of each name, by its address. */
struct blob hotspot_blob_parse(const struct jvm *jvm, struct address_map *kinds, struct span block,
                               const uint8_t *header);

const char *hotspot_profile_name(enum profile profile);

/* The tier of an nmethod is its profile without regard to OSR. */
const char *hotspot_tier_name(const struct blob *blob);

#endif
