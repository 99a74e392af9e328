/* What LuaJIT's own machine code does at an address. A stripped program names none of it, but the
 * interpreter is written in assembly, so its instructions are the same in every build. */
#ifndef JITTOP_LUAJIT_INTERPRETER_H
#define JITTOP_LUAJIT_INTERPRETER_H

#include "../layout.h"
#include "agent/probe/kit/store.h"

struct interpreter {
    bool is_known; /* It is set atomically, after which nothing here changes. */
    struct span span;
    struct module *module;
    uint8_t *code;
    uint64_t handlers[OP_JMP + 2]; /* for each opcode, and where the last one ends */
    /* These lie in this order, with routines that traces call between the last two. */
    struct span exit_handler, trace_end, callbacks;
    const struct states *states;
    struct cache *natives; /* the state of each C function of the VM */
};

/* Does nothing if that was done, or while there is no state. */
void luajit_interpreter_learn(struct interpreter *self, const struct states *states);
void luajit_interpreter_free(struct interpreter *self);

/* Returns the opcode whose handler holds an address, or -1. */
int luajit_handler_at(const struct interpreter *self, uint64_t address);

/* Tells whether the code at an address has already fetched the next instruction. */
bool luajit_is_dispatching(const struct interpreter *self, uint64_t address);

/* Tells whether the code at an address is entering a function or leaving a trace, and has yet to
 * step past the first instruction. */
bool luajit_is_fetching(const struct interpreter *self, uint64_t address);

/* Tells whether the code at an address has the frame of a callee, if it is at a caller's call. */
bool luajit_is_between_frames(const struct interpreter *self, uint64_t address);

/* Tells whether an opcode's handler calls the C function that starts at this address. */
bool luajit_handler_calls(const struct interpreter *self, enum opcode opcode, uint64_t function);

/* Tells whether this is where a protected call of the VM's own C code returns to. */
bool luajit_is_protected_call(const struct interpreter *self, uint64_t return_address);

/* Returns CPU_GC or CPU_COMPILER for a function that says that it is that, or else CPU_RUNTIME. */
enum cpu_state luajit_native_state(const struct interpreter *self,
                                   const struct native_function *call);

#endif
