/* The tables and heaps of ECMA-335, in which an assembly has its names and a portable PDB its
 * lines. */
#ifndef DOTNET_METADATA_H
#define DOTNET_METADATA_H

#include "agent/probe/kit/store.h"
#include "agent/probe/target/target.h"

enum metadata_table {
    TYPE_REFERENCES = 0x01,
    TYPES = 0x02,
    FIELDS = 0x04,
    METHODS = 0x06,
    MEMBER_REFERENCES = 0x0a,
    NESTED_TYPES = 0x29,
    METHOD_INSTANCES = 0x2b,
    DOCUMENTS = 0x30,
    METHOD_LINES = 0x31,
    METADATA_TABLES = 64
};

/* These are columns of those tables. */
enum { TYPE_NAME = 1, TYPE_NAMESPACE = 2, TYPE_METHODS = 5, METHOD_NAME = 3 };

/* A place in it is an address in the target, or with `copy` an offset in that. */
struct metadata {
    struct target *target;
    const uint8_t *copy;
    size_t copy_size;

    struct span strings, blobs;
    uint64_t identity; /* the place of a PDB's id, or 0 */
    uint8_t wide_heaps;
    uint32_t row_counts[METADATA_TABLES];
    uint64_t tables[METADATA_TABLES];
    uint8_t row_sizes[METADATA_TABLES];
};

#define METADATA_MARK "BSJB"

/* Reads the headers at `root`, for a struct that has its first three fields. */
bool metadata_open(struct metadata *metadata, uint64_t root);

/* Rows count from 1, and columns from 0. A row that is not there has zeroes. */
uint32_t metadata_cell(const struct metadata *metadata, enum metadata_table table, uint32_t row,
                       size_t column);

/* Gives the store's copy of a string of an assembly, or NULL. */
const char *metadata_string(const struct metadata *metadata, uint32_t index);

/* Gives the places that a blob's bytes take up. */
struct span metadata_blob(const struct metadata *metadata, uint32_t index);

/* These take a byte or a compressed number off the front of a blob. The signed form is rotated. */
uint8_t blob_byte(const struct metadata *metadata, struct span *blob);
uint32_t blob_unsigned(const struct metadata *metadata, struct span *blob);
int32_t blob_signed(const struct metadata *metadata, struct span *blob);

#endif
