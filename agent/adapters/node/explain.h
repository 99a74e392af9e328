/* The tables, help and rules that the adapter and the reader both declare. */
#ifndef NODE_EXPLAIN_H
#define NODE_EXPLAIN_H

#include "agent/adapters/node/objects/heap.h"

#include <jittop.h>

/* These have a row for each function and reason. */
#define REOPTIMIZED_TABLE "reoptimized"
#define INVALIDATED_TABLE "invalidated"
#define OBSTACLES_TABLE "obstacles"

#define FLAGS_TABLE "flags"

#define REASON_UNSEEN "not seen"
#define REASON_NOT_DEOPTIMIZED "code was dropped"
#define REASON_TOO_LARGE "too large"
#define REASON_DICTIONARY "dictionary"
#define REASON_OUT_OF_BOUNDS "out of bounds"
#define REASON_PAST_THE_END "past the end"

/* Node's versions are strings in this object, and its own comes first. */
#define VERSIONS_SYMBOL "_ZN4node11per_process8metadataE"

/* Writes a name such as "Node 24.1.0". `versions` is the address of that object, or 0. */
void node_name_vm(char *name, size_t size, const struct heap *heap, uint64_t versions);

void node_explain(void);

/* Declares what only the adapter knows, and that its counts are exact. */
void node_explain_inside(void);

uint64_t *node_function_cell(const char *table, const char *value, const char *function,
                             const char *file, uint32_t line, const char *reason);

#endif
