/* Where a release of .NET keeps what the reader needs, and how the runtime is set up. */
#ifndef DOTNET_LAYOUT_H
#define DOTNET_LAYOUT_H

#include "agent/probe/kit/store.h"
#include "agent/probe/target/target.h"

struct release {
    unsigned major;
    uint16_t module_name, module_flags, module_precompiled; /* in a Module */
    uint16_t entry_points;                                  /* in its ReadyToRunInfo */
    uint16_t dynamic_name;                                  /* in a DynamicMethodDesc */
    uint16_t patchpoint_size, patchpoint_locals;
    uint16_t settings_slot, tiering, profiling;
    bool has_old_types; /* A type's module may be in a slot, and versions are in one hash table. */
    bool packs_bounds;  /* The map from machine code to IL is in bits, and not in nibbles. */
};

struct layout {
    struct target *target;
    struct module *module;
    const struct release *release; /* or NULL if it is not known */
    unsigned major;
    uint64_t globals; /* the table of their addresses */

    /* These are false and empty until the runtime has started. */
    bool is_tiering_off, is_profiling_off, is_optimising_off;
    struct address_map collector; /* the functions through which the rest calls it */
    uint64_t collections;         /* the address of their count */
};

struct module *dotnet_module(struct target *target);

void dotnet_layout_open(struct layout *layout, struct target *target);
void dotnet_layout_complete(struct layout *layout);
void dotnet_layout_close(struct layout *layout);

/* Gives the address of one of the runtime's globals. */
uint64_t dotnet_layout_global(const struct layout *layout, size_t slot);

#endif
