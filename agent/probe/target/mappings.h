/* What /proc/PID/maps says, and the modules that its lines belong to. */
#ifndef PROBE_MAPPINGS_H
#define PROBE_MAPPINGS_H

#include "agent/probe/target/memory.h"
#include "agent/probe/target/module.h"
#include "base/map.h"
#include "base/memory.h"

struct mapping {
    struct span span;
    uint64_t offset;
    const char *path; /* "" for plain anonymous memory, or a name such as "[heap]" */
    bool is_readable, is_writable, is_executable, is_shared;
    bool is_generated;     /* It is executable and no part of a module, as a JIT's code is. */
    struct module *module; /* or NULL */
    uint64_t inode;
    bool is_deleted; /* The path no longer leads to its file. */
};

struct mappings {
    int maps, folder, root; /* /proc/PID/maps, /proc/PID and /proc/PID/root */
    const struct memory *memory;
    bool has_our_mounts;

    char *text; /* which the paths point into */
    VECTOR(struct mapping) all;
    VECTOR(struct module *) loaded;
    VECTOR(struct known_module) known; /* also those that were unloaded, which readers may hold */
    struct address_map kept_files;     /* descriptors of deleted files, by address */
    uint64_t revision;
};

/* Reads the lines alone, and keeps open the deleted files, which only root can reach. Returns false
 * if there are no lines, as for a kernel thread or a process that has ended. */
bool mappings_open(struct mappings *mappings);
void mappings_close(struct mappings *mappings);

/* Reads the lines and loads new modules. Once the process has ended, it keeps what it has. */
void mappings_update(struct mappings *mappings);

/* The list is bound to one program, so it is empty after an exit or an exec. */
bool mappings_are_live(const struct mappings *mappings);

const struct mapping *mappings_find(const struct mappings *mappings, uint64_t address);

/* Says whether no file of the usual kind is behind a mapping, so that a JIT may have written it. */
bool mapping_is_anonymous(const struct mapping *mapping);

#endif
