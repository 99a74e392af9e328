/* A running JVM: its layout, flags and counters, and when it last did what outdates a cache. */
#ifndef HOTSPOT_JVM_H
#define HOTSPOT_JVM_H

#include "agent/adapters/hotspot/layout.h"

/* No method has 4 GB of bytecode or of machine code. */
static inline uint32_t size_of(struct span code)
{
    return (uint32_t)(code.end - code.start);
}

/* A compressed pointer is a distance from a base, in units of a power of two. */
struct compression {
    bool is_on;
    uint64_t base;
    unsigned shift;
};

struct object_format {
    struct compression references, classes;
    bool has_compact_headers, has_colours;
};

struct jvm {
    struct target *target;
    struct store *store;
    struct module *library;
    struct layout at;
    struct address_map flags, counters; /* from the hash of a name to an address */
    uint32_t counters_seen;
    struct object_format objects;
    struct cache *field_offsets;

    /* A look is one reading of the JVM, and caches are checked once in each. The JVM runs on
     * meanwhile, so a change is dated after the read that shows it, and never by `now`. */
    uint64_t now;          /* when the look began */
    uint64_t unloaded_at;  /* when classes were last found to have been unloaded, or 0 */
    uint64_t collected_at; /* when the collector was last found to have run */
    uint64_t compilations, compiled_bytes; /* as of the start of the look */
    uint64_t unloaded_classes;
    uint32_t collections;
    bool was_collecting;
    uint64_t unloading_counter; /* its address, or 0, and then `unloaded_at` says nothing */
    bool can_redefine;          /* An agent has asked for the right to replace methods. */
    bool records_every_line;    /* It runs with -XX:+DebugNonSafepoints. */
    bool is_gone;
};

void hotspot_jvm_open(struct jvm *jvm, struct target *target, struct module *library);
void hotspot_jvm_close(struct jvm *jvm);

/* Returns true once the JVM has started far enough for everything else to be read. */
bool hotspot_jvm_start(struct jvm *jvm);

void hotspot_jvm_look(struct jvm *jvm);

/* Says whether classes were unloaded since the look began, which may have spoilt what it read. */
bool hotspot_jvm_is_unloading(const struct jvm *jvm);

/* These give the address of a -XX flag or of a performance counter, or 0 if there is none. */
uint64_t hotspot_flag(const struct jvm *jvm, const char *name);
uint64_t hotspot_counter(const struct jvm *jvm, const char *name);

/* Says whether the JVM has this boolean flag, and with this value. */
bool hotspot_flag_is(const struct jvm *jvm, const char *name, bool value);

/* Gives the value of a flag that holds a small number, or 0. */
uint32_t hotspot_flag_number(const struct jvm *jvm, const char *name);

/* Gives the value of a flag that holds a text, cut to fit, or "". */
void hotspot_flag_text(const struct jvm *jvm, const char *name, char *text, size_t size);

/* Decodes one number of the JVM's compressed streams, and moves `address` past it. */
uint32_t hotspot_read_number(const struct jvm *jvm, uint64_t *address);

#endif
