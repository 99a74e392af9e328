/* Says which trace, and which Lua code within it, is at an address of machine code. Nothing is
 * remembered, so a flush can leave no old name behind. */
#ifndef JITTOP_LUAJIT_COMPILED_H
#define JITTOP_LUAJIT_COMPILED_H

#include "../tables.h"
#include "functions.h"

struct compiled_code {
    enum trace_kind kind;
    struct position position;
    const char *opcode; /* that all helpers which are called near here work for, or NULL */
};

/* Returns false if no trace of this state has the address any more. */
bool luajit_compiled_at(const struct functions *functions, uint64_t global, uint64_t address,
                        struct compiled_code *code);

/* Gives where the interpreter goes on after an exit of the trace with this number. */
struct position luajit_exit_position(const struct functions *functions, uint64_t global,
                                     uint32_t number, uint32_t exit);

#endif
