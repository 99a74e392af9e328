/* Copies the memory that a sample needs beside the native stack, while its thread stands still. */
#ifndef PROBE_CAPTURE_H
#define PROBE_CAPTURE_H

#include "agent/probe/sampler/sample.h"

enum { MOST_PIECES = 32, CAPTURE_ROOM = 128 * 1024 };

struct capture {
    int memory;    /* /proc/PID/mem of the thread's process */
    uint8_t *room; /* CAPTURE_ROOM bytes, aligned for a word */
    size_t size;   /* of the room that is in use */
    struct sample_piece pieces[MOST_PIECES];
    size_t piece_count;
};

/* Reads the target now, and keeps the bytes for sample_read. It returns them, aligned for a word,
 * or NULL if they cannot be read or do not fit. The host waits meanwhile, for a microsecond or two
 * a call, so take a whole struct or a whole stack at once. Bytes that were captured cost no call.
 */
const void *capture_read(struct capture *capture, uint64_t address, size_t size);

/* Gives 0 where capture_read gives NULL. */
uint64_t capture_u64(struct capture *capture, uint64_t address);

#endif
