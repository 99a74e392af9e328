/* Reads the JIT's map from machine code to IL. */
#ifndef DOTNET_BOUNDS_H
#define DOTNET_BOUNDS_H

#include "agent/adapters/dotnet/objects/code.h"

/* These stand where an offset in the IL would. */
enum { IL_EPILOGUE = -3, IL_PROLOGUE = -2, IL_UNKNOWN = -1 };

/* The machine code from `offset` up to the next bound was compiled from the IL at `il_offset`. */
struct bound {
    uint32_t offset;
    int32_t il_offset;
};

struct bounds {
    struct bound *items; /* in the store, in the order of their offsets */
    size_t count;
};

struct bounds bounds_of(const struct layout *layout, const struct code *code);

/* Code of no known place counts for the IL before it, as it does in .NET's own stack traces. */
int32_t bounds_il_offset(const struct bounds *bounds, uint64_t offset);

#endif
