/* The instructions of a method's IL, as ECMA-335 defines them. */
#ifndef DOTNET_IL_H
#define DOTNET_IL_H

#include "agent/adapters/dotnet/objects/metadata.h"

/* Gives the addresses of the IL of a row of METHODS. They are empty unless the assembly is a mapped
 * file of its own. */
struct span il_of_method(const struct metadata *metadata, uint32_t row);

struct il_instruction {
    uint64_t size; /* 0 if there is no such instruction */
    char text[160];
};

/* The text names a member, a type, a variable or where a branch leads, and holds no constant. */
struct il_instruction il_decode(const struct metadata *metadata, struct span il, uint32_t offset);

#endif
