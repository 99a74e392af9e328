/* The names and sources of .NET's methods. */
#ifndef DOTNET_METHODS_H
#define DOTNET_METHODS_H

#include "agent/adapters/dotnet/layout.h"
#include "agent/adapters/dotnet/objects/pdb.h"

struct assembly {
    const char *name;
    struct metadata metadata, pdb;
    bool has_pdb, is_own, is_debug_build;
};

struct method {
    const struct function *function;
    const struct assembly *assembly; /* or NULL for a dynamic method */
    uint32_t row;                    /* of the assembly's METHODS */
    struct method_source source;
    bool is_glue; /* The runtime has made it, to pass arguments on. */
};

struct methods {
    const struct layout *layout;
    struct cache *assemblies; /* by the address of a Module */
    struct cache *by_address; /* of a MethodDesc */
};

void dotnet_methods_open(struct methods *methods, const struct layout *layout);

/* Gives NULL if the method cannot be named. */
const struct method *dotnet_method_at(struct methods *methods, uint64_t address);

/* These need no names, and are cheap enough for every method of a process. */
bool method_is_dynamic(const struct layout *layout, uint64_t address);
bool method_is_of_debug_build(const struct layout *layout, uint64_t address);

#endif
