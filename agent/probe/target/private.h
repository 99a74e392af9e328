/* What the files that implement target.h share. */
#ifndef PROBE_TARGET_PRIVATE_H
#define PROBE_TARGET_PRIVATE_H

#include "agent/probe/target/mappings.h"

#include <limits.h>
#include <sys/types.h>

/* A file of /proc that is a list of texts, each ended by a NUL. */
struct words {
    char *text;
    size_t size;
};

struct target {
    pid_t pid;
    struct store *store;
    struct memory memory;
    int own_memory; /* which `memory` reads, unless it reads a fork's */
    int memory_error;
    bool may_gather; /* process_vm_readv has not been refused */
    int pagemap;

    struct mappings mappings;
    uint64_t mappings_time;
    bool are_mappings_fresh;
    long faults_at_release;

    struct words arguments, variables;
    char program[PATH_MAX], working_folder[PATH_MAX];
};

#endif
