/* The state of the reader for .NET. */
#ifndef DOTNET_DOTNET_H
#define DOTNET_DOTNET_H

#include "agent/adapters/dotnet/objects/bounds.h"
#include "agent/adapters/dotnet/objects/methods.h"

/* One version of a method. */
struct compiled {
    struct span span;
    const struct method *method; /* or NULL if it has no name */
    enum tier tier;
    struct bounds bounds;
};

/* What one drain saw of the collector. */
struct collecting {
    uint32_t count, begun; /* of collections: all so far, and those since the drain before */
    uint32_t samples, collector_samples;
};

struct dotnet {
    struct layout layout;
    struct methods methods;
    struct cache *versions; /* by their first address */
    struct cache *sites;    /* by the address that a frame is at */
    struct cache *collector_calls;
    struct address_map heaps;   /* by the first address of a section; see tables.c */
    struct address_map holders; /* the probe's ids of threads, by their own */
    struct collecting collecting, collecting_before;
    char title[16];

    /* The last walk leaves here its innermost method, and whether it was in a stub. */
    const struct compiled *innermost;
    bool is_in_stub;
};

static inline uint32_t compiled_line(const struct compiled *compiled, int32_t il_offset)
{
    return il_offset < 0 ? 0 : source_line(&compiled->method->source, (uint32_t)il_offset);
}

#endif
