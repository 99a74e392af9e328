/* Times one attempt at a trace. LuaJIT runs the program while it records, so a call that blocks,
 * such as poll through the FFI, would pass for compiling on a plain clock. */
#ifndef JITTOP_LUAJIT_STOPWATCH_H
#define JITTOP_LUAJIT_STOPWATCH_H

#include <stdint.h>

typedef struct stopwatch {
    uint64_t started;
    uint64_t cpu, cpu_read_at; /* the thread's CPU time, and when that was */
} stopwatch;

void stopwatch_start(stopwatch *self);

/* Nanoseconds since the start, of which at most a millisecond or two were spent waiting. */
uint64_t stopwatch_read(const stopwatch *self);

#endif
