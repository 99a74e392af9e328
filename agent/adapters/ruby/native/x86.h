/* Decodes the few kinds of x86-64 instruction that YJIT and ZJIT write. */
#ifndef RUBY_X86_H
#define RUBY_X86_H

#include <stddef.h>
#include <stdint.h>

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
    X86_LEAVE           /* It goes to any other place that is not written here. */
};

struct x86_instruction {
    enum x86_kind kind;
    unsigned length, reg;
    uint64_t value;
};

/* `bytes` are LONGEST_X86 bytes from `address`. */
struct x86_instruction ruby_x86_decode(const uint8_t *bytes, uint64_t address);

#endif
