/* A set of file paths, and for each the shortest ending that no other has. */
#ifndef TUI_PATHS_H
#define TUI_PATHS_H

#include "tui/base/text.h"

struct paths {
    struct texts whole, endings;
    VECTOR(uint32_t) counts; /* by ending: how many paths have it */
};

void paths_add(struct paths *paths, const char *path);

/* Points into `path`: its name, with as many folders as tell it from the others. */
const char *paths_shorten(const struct paths *paths, const char *path);

/* Walks a path's endings from the shortest: pass NULL first. Gives NULL after the whole path. */
const char *path_next_ending(const char *path, const char *ending);

void paths_free(struct paths *paths);

#endif
