#include "tui/base/paths.h"

#include <stdlib.h>
#include <string.h>

/* A VM names code that came from a string by an excerpt, whose slashes divide no folders. */
static bool has_folders(const char *path)
{
    return *path == '/' || !strpbrk(path, " \"");
}

const char *path_next_ending(const char *path, const char *ending)
{
    enum { MOST_FOLDERS_BYTES = 512 }; /* past this it is the whole path, to bound the work */
    if (ending == path)
        return NULL;
    size_t length = ending ? (size_t)(ending - path) - 1 : strlen(path) - (*path != '\0');
    const char *slash = has_folders(path) ? memrchr(path, '/', length) : NULL;
    return slash && strlen(slash) < MOST_FOLDERS_BYTES ? slash + 1 : path;
}

void paths_add(struct paths *paths, const char *path)
{
    if (texts_find(&paths->whole, path))
        return;
    texts_intern(&paths->whole, path);
    for (const char *ending = NULL; (ending = path_next_ending(path, ending));) {
        uint32_t id = texts_intern(&paths->endings, ending);
        EXTEND(paths->counts, id + 1U);
        paths->counts.items[id]++;
    }
}

const char *paths_shorten(const struct paths *paths, const char *path)
{
    for (const char *ending = NULL; (ending = path_next_ending(path, ending));) {
        uint32_t id = texts_find(&paths->endings, ending);
        if (id && paths->counts.items[id] == 1)
            return ending;
    }
    return path;
}

void paths_free(struct paths *paths)
{
    texts_free(&paths->whole);
    texts_free(&paths->endings);
    free(paths->counts.items);
}
