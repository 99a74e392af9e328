/* The map of JSR 45, by which a class that was generated tells where its lines came from. A JSP's
 * class has the lines of a servlet, and Kotlin numbers inlined code past the file's end. */
#ifndef HOTSPOT_SOURCE_MAP_H
#define HOTSPOT_SOURCE_MAP_H

#include "instances.h"

struct mapped_lines {
    uint32_t first, count; /* as the class has them */
    uint32_t source_line;  /* of the first */
    uint32_t step;         /* So many of them make one source line, and with 0 all do. */
    const char *file;      /* NULL if it is the class's own */
};

/* A zeroed map changes no line. */
struct source_map {
    const struct mapped_lines *ranges;
    size_t count;
};

/* Gives the map of a class. One that has a map which cannot be had is left without lines.
 * `location` is as for hotspot_read_resource, or NULL. */
struct source_map hotspot_source_map(const struct jvm *jvm, uint64_t class, const char *name,
                                     const char *location);

/* Changes a line of the class into the source's. It returns that source's path, or NULL if the line
 * is in the class's own file. */
const char *hotspot_source_map_apply(const struct source_map *map, uint32_t *line);

#endif
