/* A source map of version 3, cut down to files and lines. */
#ifndef NODE_SOURCE_MAP_H
#define NODE_SOURCE_MAP_H

#include "agent/adapters/node/source/stream.h"

struct place {
    const char *file; /* or NULL */
    uint32_t line;    /* from 1, or 0 */
};

enum { LONGEST_SOURCE = (1 << 27) - 1 };

/* The lines of the generated script, in which V8 gives a place as an offset. */
struct lines {
    uint32_t *starts;
    size_t count;
    uint32_t length; /* of the whole script, at most LONGEST_SOURCE */
    int32_t first;   /* what the program asked to have added to each line's number */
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
bool source_map_parse(struct source_map *map, struct text_stream *json, const struct lines *lines,
                      const char *base, size_t limit);

void source_map_free(struct source_map *map);

/* Gives the origin of an offset in the line that starts at `line_start`, or returns false. */
bool source_map_find(const struct source_map *map, uint32_t line_start, uint32_t offset,
                     struct place *place);

#endif
