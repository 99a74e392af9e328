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

/* Each program counter lies within an instruction, or is 0. */
struct code_place {
    uint64_t earlier; /* the last that the code before this place shows */
    uint64_t pc;      /* the next that it shows, or else and for a call the earlier one */
    bool is_exact;    /* This is, or prepares, the call that the earlier one was stored for. */
    bool is_stub;     /* The code calls the compiler, and goes on in what that writes. */
    bool is_counting; /* The code was compiled in stats mode. */
};

/* `is_caller` says that the address is one that a call returns to. */
struct code_place ruby_code_place(const struct ruby *ruby, const struct jit *jit, uint64_t address,
                                  bool is_caller);

struct position {
    uint64_t pc; /* or 0 if the code is not the iseq's */
    uint32_t line;
    bool is_near; /* The code may as well be that of a line close by. */
};

/* Gives what a place means in an iseq. The block that it lies in is zeroed unless it is known. */
struct position ruby_position_in(const struct iseq *iseq, struct block block,
                                 struct code_place place, bool is_caller);

/* Tells whether the code at an address goes straight back to the C function that entered it. */
bool ruby_code_leaves(const struct ruby *ruby, uint64_t address);

struct listed_instruction {
    uint64_t address;
    struct position position; /* that a sample in it would get */
    uint64_t exit;            /* the program counter of the side exit that it may take, or 0 */
};

/* Shows `visit` each instruction of a block, until it returns false. */
void ruby_follow_block(const struct ruby *ruby, const struct iseq *iseq, struct block block,
                       bool (*visit)(void *data, struct listed_instruction), void *data);

#endif
