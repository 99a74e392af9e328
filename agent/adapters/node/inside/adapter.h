/* What the loader knows of the adapter. */
#ifndef NODE_ADAPTER_H
#define NODE_ADAPTER_H

#include <stdio.h>

/* Returns the stream for one of the adapter's names, and NULL for any other path. */
typedef FILE *stream_opener(const char *path);

/* Runs before main. It sets `*opener`, which the loader's fopen then asks first, and changes
 * nothing in V8 unless every check passes. */
__attribute__((visibility("default"))) void jittop_node_attach(stream_opener **opener);

#endif
