/* The process that a stream speaks of. For the agent that is its own; the probe speaks for another.
 * Nothing else in a stream or a viewer's connection knows which it is. */
#ifndef AGENT_SUBJECT_H
#define AGENT_SUBJECT_H

#include "proto/protocol.h"

#include <stdbool.h>
#include <sys/types.h>

struct subject {
    pid_t pid, parent;
    const char *vm;
    uint64_t started; /* on CLOCK_MONOTONIC */

    /* Writes the command line, with spaces between its words. */
    void (*read_command)(void *data, char *command, size_t size);

    /* Fills in the rows of the table "process". False leaves them as they were. */
    bool (*read_usage)(void *data, uint64_t usage[USAGES]);

    /* Brings cells up to date before a sample. Returns when their values were taken, or 0. */
    uint64_t (*refresh)(void *data);
    void *data;
};

#endif
