/* Finds the Lua states of a process. Nothing points to them, so they are recognised in its memory,
 * or by the register in which LuaJIT's code keeps its state. */
#ifndef JITTOP_LUAJIT_BLOCK_LAYOUT_H
#define JITTOP_LUAJIT_BLOCK_LAYOUT_H

#include "agent/probe/reader.h"
#include "objects/structures.h"
#include "x86_64.h"

/* Where things are in the block of each state, counted from its global state. */
struct block_layout {
    uint32_t thread_bytes; /* The main thread lies this far before it. */
    uint32_t c_calls, compiler, dispatch, end;
    unsigned first_header; /* the opcode FUNCF */
};

enum { MOST_STATES = 256, ASSEMBLY_BUILTINS = 57 };

struct states {
    struct target *target;
    struct block_layout layout;    /* It is zero until the first state is found. */
    uint64_t globals[MOST_STATES]; /* These two are written atomically, for captures. */
    size_t count;
    uint64_t scanned_to, next_scan, scan_pause;

    /* While code is flushed often, a trace may be gone or replaced before its sample is walked, so
     * it is captured too. The flag is written atomically. */
    bool is_flushing;
    const struct sample *sample; /* that is being walked, or NULL */
    bool has_lost_traces;        /* since that sample, whose copies are then all that counts */
};

/* Drops the states that were closed, and while there is none searches at most `limit` bytes. */
void luajit_states_update(struct states *states, size_t limit);

static inline bool luajit_read_compiler(const struct states *states, uint64_t global,
                                        struct compiler *compiler)
{
    return target_read(states->target, global + states->layout.compiler, compiler,
                       sizeof *compiler);
}

/* Only these two may be called on any thread. The second gives 0 unless there is exactly one. */
bool luajit_has_state(const struct states *states, uint64_t global);
uint64_t luajit_only_state(const struct states *states);

/* Returns the global state whose dispatch table is at this address, or 0. It may be a new one. */
uint64_t luajit_state_dispatching(struct states *states, uint64_t dispatch);

#endif
