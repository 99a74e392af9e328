/* Tells which bytecode a place in the JIT's machine code was compiled from.
 *
 * Neither JIT keeps a map that can be read from outside. But before a call, and in each side exit,
 * the code stores the program counter of its bytecode as a constant. A store that is reached with
 * no call or return of Ruby's in between belongs to the same frame, and so to the same iseq. */
#ifndef RUBY_MACHINE_CODE_H
#define RUBY_MACHINE_CODE_H

#include "../objects/layout.h"

struct code_place {
    uint64_t pc;      /* It lies within the instruction that the code carries out, or is 0. */
    bool is_stub;     /* The code calls the compiler, and goes on in what that writes. */
    bool is_counting; /* The code was compiled in stats mode. */
};

struct code_place ruby_code_place(const struct ruby *ruby, const struct native_frame *frame);

#endif
