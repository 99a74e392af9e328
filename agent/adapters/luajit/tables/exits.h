/* Reads from outside how often the exits of traces were taken. LuaJIT counts an exit only until it
 * has a side trace, and forgets all at a flush, so the figures are a lower bound. */
#ifndef JITTOP_LUAJIT_READ_EXITS_H
#define JITTOP_LUAJIT_READ_EXITS_H

#include "../objects/traces.h"

struct exits {
    const struct functions *functions;
    size_t rows;
};

/* The counts that the rows have of one trace. */
typedef VECTOR(uint8_t) exit_counts;

void luajit_exits_open(struct exits *self, const struct functions *functions);

/* Adds to the rows what the trace at an address has counted since `counted`, and updates that. */
void luajit_read_exits(struct exits *self, uint64_t global, const struct compiler *compiler,
                       uint64_t address, exit_counts *counted);

#endif
