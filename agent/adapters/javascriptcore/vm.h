/* What the reader knows of one process that has JavaScriptCore. */
#ifndef JITTOP_JAVASCRIPTCORE_VM_H
#define JITTOP_JAVASCRIPTCORE_VM_H

#include "agent/probe/kit/stack.h"
#include "jittop.h"
#include "objects/classes.h"
#include "objects/library.h"
#include "objects/memory.h"

enum jsc_option { JSC_USE_JIT, JSC_USE_BASELINE, JSC_USE_DFG, JSC_USE_REGEXP_JIT, JSC_OPTIONS };

/* A process has a JSC::VM, with a heap of its own, for each thread or group of contexts. */
enum { JSC_MOST_HEAPS = 32 };

struct jsc_heap {
    uint64_t vm, block_set, lookups; /* The last two are 0 until they are found. */
};

/* The names of the objects that hold the builtins, such as "Array.prototype". */
struct jsc_owners {
    struct address_map by_builtin; /* of texts of the store, by executable or by native function */
    struct address_map by_name;    /* likewise, by a hash of its name; "" if two have that */
    uint64_t era, searches, searched_at;
};

/* The patterns that the program's files have as literals. */
struct jsc_literals {
    struct cache *patterns, *scripts; /* by a pattern's hash, and those that were read */
    uint64_t next_search; /* of all code blocks for more scripts, on the probe's clock */
};

struct jsc_vm {
    struct target *target;
    struct store *store;
    struct jsc_memory memory;
    struct jsc_library library;

    bool knows_options, is_off[JSC_OPTIONS], is_memory_full;
    uint64_t structures; /* the address from which the ids of structures count, or 0 */
    struct jsc_heap heaps[JSC_MOST_HEAPS];
    size_t heap_count;
    struct jsc_owners owners;
    struct jsc_classes classes;
    struct jsc_literals literals;

    /* The header of each kind of object declares the type of its cache. */
    struct cache *codes, *functions, *sites, *hosts, *regexps;
    const struct jsc_site_key *wanted_site; /* while `sites` is being filled */
};

#endif
