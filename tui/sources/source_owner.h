/* On whose behalf a source file is read. A process chooses the names of its files, so they are
 * opened as it would open them: with its user's rights, and under its own root. */
#ifndef TUI_SOURCE_OWNER_H
#define TUI_SOURCE_OWNER_H

#include "base/memory.h"

#include <sys/types.h>

struct rights {
    uid_t user;
    gid_t group;
    VECTOR(gid_t) groups;
};

/* What is kept of a process, so that its files can be read after it has ended too. */
struct source_owner {
    pid_t pid;
    uint64_t started; /* in clock ticks, which tells it from a later process with its pid */
    struct rights rights;
    char *working_folder; /* NULL if its root is not the viewer's */
};

/* Returns false if the process has gone, or cannot be looked at. */
bool source_owner_init(struct source_owner *owner, pid_t pid);
void source_owner_free(struct source_owner *owner);

/* The time during which the viewer opens files as the owner. */
struct source_visit {
    int root, working_folder; /* the owner's, or -1 where they are out of reach */
    bool has_switched;
    struct rights own;
};

/* Returns false if the viewer cannot take the owner's rights. Either way the visit must be ended.
 */
bool source_visit_begin(struct source_visit *visit, struct source_owner *owner);
void source_visit_end(struct source_visit *visit);

#endif
