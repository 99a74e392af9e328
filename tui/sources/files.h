/* Small helpers for descriptors. */
#ifndef TUI_FILES_H
#define TUI_FILES_H

#include <stdbool.h>
#include <stddef.h>

/* Waits where the descriptor does not. Returns 0 or an errno. */
int write_all(int descriptor, const char *bytes, size_t size);

/* Opens a file without a name, or returns -1. */
int temporary_file(void);

/* A socket counts as one, since some shells make their pipes of those. */
bool is_pipe(int descriptor);

#endif
