/* Says which trace, and which Lua code within it, is at an address of machine code. Nothing is
 * remembered, so a flush can leave no old name behind. */
#ifndef JITTOP_LUAJIT_TRACES_H
#define JITTOP_LUAJIT_TRACES_H

#include "functions.h"

/* Snapshots cut a trace into stretches. Each knows where the interpreter would go on, with which
 * frames, and is also the exit of the guards in its stretch. */
struct checkpoint {
    unsigned number;
    struct snapshot snapshot;
    const struct site *site; /* or NULL */
    bool is_near;            /* The site only stands for several lines. */
    unsigned depth;          /* the slots from the trace's own frame up to the innermost */
};

/* These return false if there is no such trace. */
bool luajit_trace_at(const struct states *states, uint64_t address, struct trace *trace);
bool luajit_trace_numbered(const struct states *states, uint64_t global, uint32_t number,
                           struct trace *trace);
bool luajit_trace_around(const struct states *states, uint64_t global, uint64_t code,
                         struct trace *trace);

static inline bool trace_has(const struct trace *trace, uint64_t code)
{
    return code - trace->machine_code < trace->bytes;
}

unsigned luajit_stretch_at(const struct states *states, const struct trace *trace, uint64_t code);

/* Past the last snapshot it gives one without a site, which ends the trace. */
struct checkpoint luajit_checkpoint(const struct functions *functions, const struct trace *trace,
                                    unsigned number, uint64_t time);

/* Gives the constant that a snapshot would store in a slot, as it does for the links of the frames
 * that the trace has inlined. It gives nil for any other value, and 0 if it stores none. The
 * trace's own frame has its first value in slot 2. */
uint64_t luajit_constant_in(const struct states *states, const struct trace *trace,
                            const struct snapshot *snapshot, unsigned slot);

/* Gives the instruction at an address as it was written, also if a trace now starts there. */
instruction luajit_original_at(const struct states *states, uint64_t global, uint64_t address);
const char *luajit_opcode_at(const struct states *states, uint64_t global, const struct site *site);

/* Gives how often an exit was taken at least. */
uint8_t luajit_times_taken(const struct compiler *compiler, const struct snapshot *exit);

/* A detour is a side trace that leaves a loop within a turn and leads back to its start. This gives
 * the offset in the root's code at which it leaves, or -1 for any other side trace. */
int luajit_detour_from(const struct functions *functions, uint64_t global, const struct trace *side,
                       const struct trace *root);

/* Gives the number of the trace from which a side trace starts, and that of the exit. */
unsigned luajit_parent_of(const struct states *states, const struct trace *side, unsigned *exit);

/* Tells what kind of object a stretch allocates, as OP_TNEW, OP_CAT for a string or OP_CALL for C
 * data, or gives 0. */
enum opcode luajit_allocation_in(const struct states *states, const struct trace *trace,
                                 unsigned stretch);

bool luajit_begins_with_test(const struct states *states, const struct trace *trace,
                             unsigned stretch);

#endif
