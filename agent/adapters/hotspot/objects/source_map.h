/* The map of JSR 45, by which a class that was generated tells where its lines came from. A JSP's
 * class has the lines of a servlet. Kotlin gives the code that it inlines lines past the file's
 * end.
 */
#ifndef HOTSPOT_SOURCE_MAP_H
#define HOTSPOT_SOURCE_MAP_H

#include "agent/probe/kit/store.h"

struct mapped_lines {
    uint32_t first, count; /* as the class has them */
    uint32_t source_line;  /* of the first */
    uint32_t step;         /* So many of them make one source line, and with 0 all do. */
    const char *file;      /* NULL if it is the class's own */
};

/* A zeroed map changes no line. */
struct source_map {
    struct mapped_lines *ranges;
    size_t count;
};

/* Takes the map from the bytes of a class file, if that has one. */
struct source_map hotspot_source_map_read(struct store *store, const char *bytes, size_t size);

/* Changes a line of the class into the source's. It returns that source's path, or NULL if the line
 * is in the class's own file. */
const char *hotspot_source_map_apply(const struct source_map *map, uint32_t *line);

#endif
