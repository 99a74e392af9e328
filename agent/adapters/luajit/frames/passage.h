/* Tells which Lua code a part of a trace was compiled from. LuaJIT keeps that only for snapshots,
 * so this follows the bytecode from one snapshot to the next. */
#ifndef JITTOP_LUAJIT_PASSAGE_H
#define JITTOP_LUAJIT_PASSAGE_H

#include "cursor.h"

struct traced {
    struct luajit *vm;
    uint64_t global;
    const struct trace *trace;
    uint64_t time;
};

/* A passage is the part of a stretch that lies in one frame. */
struct passage {
    /* Its site is on the line that has all of the passage's work. If several lines share that, it
     * is on the first line of the loop or the function around them. It may be NULL. */
    struct checkpoint at;
    const struct site *first; /* instruction that does work, or NULL */
};

struct passage luajit_passage_at(const struct traced *traced, uint64_t code);

/* Here only instructions count that use this key, or without one have an opcode of this kind. */
struct passage luajit_passage_with(const struct traced *traced, unsigned stretch, enum opcode kind,
                                   const char *key);

#endif
