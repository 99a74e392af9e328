#include "tui/sources/source_search.h"

#include "base/memory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_FOLDERS = 4000, MOST_ENTRIES = 100000 };

static int open_within(int folder, const char *path, unsigned flags, unsigned confinement)
{
    struct open_how how = {.flags = flags | O_CLOEXEC,
                           .resolve = confinement | RESOLVE_NO_MAGICLINKS};
    return (int)syscall(SYS_openat2, folder, path, &how, sizeof how);
}

static void try_path(struct source_search *search, struct source_folder folder, const char *path,
                     unsigned confinement)
{
    int found = open_within(folder.descriptor, path, O_PATH, confinement);
    if (found < 0) {
        search->was_refused |= errno == EACCES;
        return;
    }
    char *whole = xasprintf("%s%s%s", folder.name, *folder.name ? "/" : "", path);
    if (search->found < 0) {
        search->found = found;
        search->path = whole;
    } else {
        close(found);
        search->rival = whole;
    }
}

void source_search_root(struct source_search *search, int root, const char *path)
{
    if (search->found < 0 && root >= 0)
        try_path(search, (struct source_folder){root, ""}, path, RESOLVE_IN_ROOT);
}

struct walk {
    VECTOR(char *) folders; /* relative, each with a slash at its end, in the order of depth */
    size_t entries;
};

/* Hidden folders and installed packages hold copies, and would use up the bounds. */
static bool is_worth_entering(const struct dirent *entry)
{
    return (entry->d_type == DT_DIR || entry->d_type == DT_UNKNOWN) && *entry->d_name != '.' &&
           strcmp(entry->d_name, "node_modules") != 0;
}

static void add_subfolders(struct walk *walk, int top, const char *path)
{
    int descriptor = open_within(top, *path ? path : ".", O_RDONLY | O_DIRECTORY,
                                 RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS);
    if (descriptor < 0)
        return;
    DIR *folder = must(fdopendir(descriptor));
    for (const struct dirent *entry; walk->folders.count < MOST_FOLDERS &&
                                     walk->entries++ < MOST_ENTRIES && (entry = readdir(folder));)
        if (is_worth_entering(entry))
            PUSH(walk->folders) = xasprintf("%s%s/", path, entry->d_name);
    closedir(folder);
}

void source_search_tree(struct source_search *search, struct source_folder folder, const char *path)
{
    struct walk walk = {0};
    if (search->found >= 0 || folder.descriptor < 0)
        return;
    try_path(search, folder, path, RESOLVE_BENEATH);
    if (search->found >= 0)
        return;
    /* A subfolder that may not be entered says nothing about this file. */
    bool was_refused = search->was_refused;
    add_subfolders(&walk, folder.descriptor, "");
    for (size_t i = 0; i < walk.folders.count && !search->rival; i++) {
        char *candidate = xasprintf("%s%s", walk.folders.items[i], path);
        try_path(search, folder, candidate, RESOLVE_BENEATH);
        free(candidate);
        add_subfolders(&walk, folder.descriptor, walk.folders.items[i]);
    }
    search->was_refused = was_refused;
    for (size_t i = 0; i < walk.folders.count; i++)
        free(walk.folders.items[i]);
    free(walk.folders.items);
}

/* A tail that is refused ends the search, since a shorter one would be another file. */
void source_search_tails(struct source_search *search, struct source_folder folder,
                         const char *path)
{
    bool was_refused = search->was_refused;
    search->was_refused = false;
    while (search->found < 0 && !search->was_refused && folder.descriptor >= 0 &&
           *(path += strspn(path, "/"))) {
        try_path(search, folder, path, RESOLVE_BENEATH);
        path += strcspn(path, "/");
    }
    search->was_refused |= was_refused;
}

void source_search_free(struct source_search *search)
{
    if (search->found >= 0)
        close(search->found);
    free(search->path);
    free(search->rival);
}
