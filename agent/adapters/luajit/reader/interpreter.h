/* What LuaJIT's own machine code does at an address. A stripped program names none of it, but the
 * interpreter is written in assembly, so its instructions are the same in every build. */
#ifndef JITTOP_LUAJIT_INTERPRETER_H
#define JITTOP_LUAJIT_INTERPRETER_H

#include "states.h"

/* These opcodes have had the same numbers in every release of LuaJIT 2.1. */
enum opcode {
    OP_ISF = 15, /* the last of the tests, which a JMP follows */
    OP_UCLO = 50,
    OP_FNEW,
    OP_CALLM = 65,
    OP_CALL,
    OP_ITERC = 69,
    OP_VARG = 71,
    OP_IFORL = 80,
    OP_IITERL = 83,
    OP_ILOOP = 86,
    OP_JMP = 88
};

struct interpreter {
    struct span span; /* It is empty until a state is found. */
    struct module *module;
    uint8_t *code;
    uint64_t handlers[OP_JMP + 2]; /* for each opcode, and where the last one ends */
    struct span exit_handler, callbacks;
    uint64_t trace_helpers; /* From here on lie routines that traces call too. */
    struct block_layout layout;
    struct address_map natives; /* the state of each C function of the VM that was looked at */
};

/* Does nothing if that was done, or while there is no state. */
void luajit_interpreter_learn(struct interpreter *interpreter, const struct states *states);
void luajit_interpreter_free(struct interpreter *interpreter);

/* Returns the opcode whose handler holds an address, or -1. */
int luajit_handler_at(const struct interpreter *interpreter, uint64_t address);

/* Tells whether the code at an address has already fetched the next instruction. */
bool luajit_is_dispatching(const struct interpreter *interpreter, uint64_t address);

/* Tells whether this is where a protected call of the VM's own C code returns to. */
bool luajit_is_protected_call(const struct interpreter *interpreter, uint64_t return_address);

/* Returns CPU_GC or CPU_COMPILER for a function that says that it is that, or else CPU_RUNTIME. */
enum cpu_state luajit_native_state(struct interpreter *interpreter, struct target *target,
                                   const struct native_function *call);

/* Gives the name that an instruction was written with, also once LuaJIT has patched it, or NULL. */
const char *luajit_opcode_name(const struct interpreter *interpreter, unsigned opcode);

#endif
