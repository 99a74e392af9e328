/* Turns an offset in a script into a file and a line, those of the original if it has a map. */
#ifndef NODE_SCRIPT_H
#define NODE_SCRIPT_H

#include "agent/adapters/node/source/source_map.h"

enum { LARGEST_MAP_FILE = 64 << 20, LARGEST_INLINE_MAP = 8 << 20 };

/* How source maps are read, and how much memory they have taken. Past a limit, no more are read. */
struct map_loader {
    /* Returns the bytes of a regular file and a NUL, for the caller to free, or NULL. */
    char *(*read_file)(void *data, const char *path, size_t limit, size_t *size);
    void *data;
    size_t bytes;
    char failure[256]; /* the name of a script whose map could not be used, or "" */
};

struct script {
    char *file; /* NULL for code from eval or new Function */
    uint32_t length;
    int32_t first_line; /* what the program asked to have added to each line's number */
    uint32_t *lines;    /* the offset at which each starts */
    size_t line_count, line_capacity;
    char *map_url; /* until the map has been looked for */
    struct source_map map;
};

/* `name` is as V8 has it: a path, a URL or nothing. */
void v8_script_init(struct script *script, const char *name);
void v8_script_free(struct script *script);

/* Returns false when out of memory. */
bool v8_script_add_line(struct script *script, uint32_t offset);

/* The file is valid for as long as the script is. */
struct place v8_script_place(struct script *script, struct map_loader *loader, uint32_t offset);

#endif
