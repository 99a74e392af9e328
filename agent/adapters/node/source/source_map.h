/* A source map of version 3, cut down to files and lines. */
#ifndef NODE_SOURCE_MAP_H
#define NODE_SOURCE_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct place {
    const char *file; /* or NULL */
    uint32_t line;    /* from 1, or 0 */
};

/* A zeroed struct maps nothing. */
struct source_map {
    char **files;
    size_t file_count;
    struct segment *segments;
    size_t segment_count;
    size_t bytes; /* of memory */
};

/* The paths in it are relative to the file `base`, which may be NULL. Returns false, and leaves the
 * map empty, if the text is no plain source map or would take more than `limit` bytes. */
bool source_map_parse(struct source_map *map, const char *json, const char *base, size_t limit);

void source_map_free(struct source_map *map);

/* The line and column of the generated file count from 0. Returns false where it has no origin. */
bool source_map_find(const struct source_map *map, uint32_t line, uint32_t column,
                     struct place *place);

#endif
