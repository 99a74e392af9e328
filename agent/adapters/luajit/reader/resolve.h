/* Says what LuaJIT was doing in a sample. */
#ifndef JITTOP_LUAJIT_RESOLVE_H
#define JITTOP_LUAJIT_RESOLVE_H

#include "c_functions.h"
#include "interpreter.h"

struct resolver {
    struct states states;
    struct interpreter interpreter;
    struct functions functions;
    struct c_functions c_functions;
};

/* Only the state is always known. */
struct activity {
    enum cpu_state state;
    uint64_t global;
    struct position position;
    const char *tier, *symbol, *opcode;
    const char *callee; /* the C function that the position calls; this text lasts */
    bool is_crossing;   /* That call leaves a trace, or calls back into Lua. */
};

struct activity luajit_resolve(struct resolver *resolver, const struct sample *sample);

#endif
