/* All that the reader knows of x86-64: where Ruby keeps its state, and the few kinds of instruction
 * that YJIT and ZJIT write. */
#ifndef RUBY_X86_64_H
#define RUBY_X86_64_H

#include "agent/probe/arch/x86_64.h"
#include "agent/probe/target/target.h"

/* The interpreter and both JITs keep these in registers that calls preserve. */
enum { INTERPRETER_PC = R14, INTERPRETER_FRAME = R15, COMPILED_FRAME = R13 };

enum { LONGEST_X86 = 16 };

/* What an instruction means for following the code. Register 13 points to Ruby's frame, whose
 * first word is the program counter. */
enum x86_kind {
    X86_UNKNOWN,
    X86_PLAIN,
    X86_LOAD_CONSTANT,  /* `reg` gets `value`. */
    X86_STORE_PC,       /* The program counter gets `reg`. */
    X86_STORE_SMALL_PC, /* The program counter gets `value`. */
    X86_CHANGE_FRAME,
    X86_COUNT, /* a locked addition, which only stats mode writes */
    X86_CALL,
    X86_BRANCH, /* These two go to `value`. */
    X86_JUMP,
    X86_JUMP_TO_RESULT, /* It goes where the last call said. */
    X86_RETURN,         /* It goes back to the native caller. */
    X86_LEAVE           /* It goes to any other place that is not written here. */
};

struct x86_instruction {
    enum x86_kind kind;
    unsigned length, reg;
    uint64_t value;
};

struct x86_instruction ruby_x86_decode(struct target *target, uint64_t address);

/* Code cannot be decoded backwards. This tells where a store of the program counter or a branch may
 * begin, from LONGEST_X86 bytes. */
bool ruby_x86_may_show_pc(const uint8_t *bytes);

/* These guess from the bytes at any offset in a C function, so the caller checks the result. They
 * give the variable that is loaded there, or the function that is called or jumped to, or 0. */
enum { LONGEST_GUESS = 6 };
uint64_t ruby_x86_guess_variable(const uint8_t *bytes, uint64_t address);
uint64_t ruby_x86_guess_callee(const uint8_t *bytes, uint64_t address);

#endif
