/* A server is a master and its workers, and a build is a tree of short VMs. */
#ifndef TUI_FAMILY_H
#define TUI_FAMILY_H

#include "tui/model/process.h"

typedef VECTOR(const struct process *) process_vector;

/* How many members there are to speak of: the running workers of one master, or else all. */
struct family_size {
    size_t count;
    uint64_t master; /* its pid if they are workers, or 0 */
};

struct family_size family_size(const process_vector *family);

/* "4 workers", or "12 processes". */
struct short_text family_size_text(struct family_size size);

/* Gives each member an allocated phrase on how it differs from the other running workers, or NULL.
 * The list is allocated too. It takes three workers to tell which one is odd. */
char **family_oddities(const process_vector *family);

#endif
