/* Finds a file under a folder, and never leaves that folder by ".." or a symbolic link. */
#ifndef TUI_SOURCE_SEARCH_H
#define TUI_SOURCE_SEARCH_H

#include <stdbool.h>

/* A search goes through the functions below, and each does nothing once it is over. */
struct source_search {
    int found;   /* a descriptor that only names the file, since opening a device can act; or -1 */
    char *path;  /* of what was found, for people */
    char *rival; /* another path that fits as well, in which case neither can be believed */
    bool was_refused; /* something was there, but the rights did not suffice */
};

#define SOURCE_SEARCH_START ((struct source_search){.found = -1})

/* A folder to search. With a descriptor of -1 it holds nothing. */
struct source_folder {
    int descriptor;
    const char *name; /* for people */
};

/* Follows an absolute path as a process does whose root is this folder. */
void source_search_root(struct source_search *search, int root, const char *path);

/* Looks for a relative path in the folder, and then in a bounded number of its subfolders. */
void source_search_tree(struct source_search *search, struct source_folder folder,
                        const char *path);

/* Looks for the longest tail of the path that is in the folder. */
void source_search_tails(struct source_search *search, struct source_folder folder,
                         const char *path);

void source_search_free(struct source_search *search);

#endif
