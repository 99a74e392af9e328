/* What is Node's and not V8's: how it is recognised, and its version. */
#ifndef NODE_EMBEDDER_H
#define NODE_EMBEDDER_H

#include "agent/adapters/node/objects/heap.h"

/* Only Node exports this: node::Start. */
#define NODE_SYMBOL "_ZN4node5StartEiPPc"

/* Node's versions are strings in this object, and its own comes first. */
#define VERSIONS_SYMBOL "_ZN4node11per_process8metadataE"

/* The adapter gives V8 this name for its log, by which the probe can tell that it is counting. */
#define LOG_PATH "/dev/null/jittop-log"

/* Writes a name such as "Node 24.1.0". `versions` is the address of that object, or 0. */
void node_name_vm(char *name, size_t size, const struct heap *heap, uint64_t versions);

#endif
