/* Files and lines, from an assembly's portable PDB. */
#ifndef DOTNET_PDB_H
#define DOTNET_PDB_H

#include "agent/adapters/dotnet/objects/metadata.h"

/* Opens the PDB that lies beside an assembly's file or within it, if it is of that very build. Its
 * bytes are the store's. */
bool pdb_open(struct metadata *pdb, struct target *target, const char *assembly, bool *is_beside);

struct source_point {
    uint32_t il_offset, line;
};

struct method_source {
    const char *file; /* or NULL */
    uint32_t first_line;
    struct source_point *points; /* in the order of their offsets; a line of another file is 0 */
    size_t point_count;
};

struct method_source pdb_method(const struct metadata *pdb, uint32_t row);
uint32_t source_line(const struct method_source *source, uint32_t il_offset);

#endif
