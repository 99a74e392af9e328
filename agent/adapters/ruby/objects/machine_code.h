/* Tells which bytecode a place in the JIT's machine code was compiled from.
 *
 * Neither JIT keeps a map of instructions. But before most calls, and in each side exit, the code
 * stores the program counter of its bytecode as a constant. A store that is reached with no call or
 * return of Ruby's in between belongs to the same frame, and so to the same iseq. */
#ifndef RUBY_MACHINE_CODE_H
#define RUBY_MACHINE_CODE_H

#include "../tables/jit.h"
#include "../x86_64.h"
#include "blocks.h"

struct code_place {
    uint64_t pc;      /* It lies within the instruction that the code carries out, or is 0. */
    uint64_t earlier; /* the last that the code before this place shows, or 0 */
    bool is_stored;   /* This is a call, and `pc` is the earlier one. */
    bool is_stub;     /* The code calls the compiler, and goes on in what that writes. */
    bool is_counting; /* The code was compiled in stats mode. */
};

/* `is_caller` says that the address is one that a call returns to. */
struct code_place ruby_code_place(const struct ruby *ruby, const struct jit *jit, uint64_t address,
                                  bool is_caller);

/* Keeps a place within the block that it is known to lie in. */
uint64_t ruby_pc_within(struct block block, struct code_place place, bool is_caller);

/* Tells whether the code at an address goes straight back to the C function that entered it. */
bool ruby_code_leaves(const struct ruby *ruby, uint64_t address);

/* Gives the program counter that a side exit leaves to the interpreter, or 0 if it is no exit. */
uint64_t ruby_pc_of_exit(const struct ruby *ruby, uint64_t address);

#endif
