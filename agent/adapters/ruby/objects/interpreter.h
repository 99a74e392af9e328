/* Finds Ruby's interpreter and the names of its opcodes, with or without symbols.
 *
 * Bytecode holds no opcode numbers. In their place stand the addresses of their handlers, which
 * all lie in one function. */
#ifndef RUBY_INTERPRETER_H
#define RUBY_INTERPRETER_H

#include "../layout.h"

enum { MOST_OPCODES = 512, LONGEST_OPCODE = 48 };

struct interpreter {
    struct span code; /* empty if it was not found */
    size_t opcode_count;
    uint64_t handlers[MOST_OPCODES];
    char names[MOST_OPCODES][LONGEST_OPCODE];
    bool lacks_yjit;
};

void ruby_interpreter_find(struct interpreter *interpreter, const struct ruby *ruby);

/* Suits the field `is_opcode` of ruby_facts. */
bool ruby_is_opcode(const void *interpreter, const char *name);

/* Gives the opcode that the interpreter carries out at `address`, or NULL. `pc` is its program
 * counter, and is moved into that instruction. */
const char *ruby_interpreter_opcode(const struct interpreter *interpreter, const struct ruby *ruby,
                                    struct span code, uint64_t address, uint64_t *pc);

/* Gives the opcode that a word of bytecode stands for, or NULL for an operand. The variants that
 * trace or profile an instruction go by its plain name. */
const char *ruby_opcode_of(const struct interpreter *interpreter, uint64_t word);

struct instruction {
    uint64_t address;
    const char *opcode; /* NULL if it is not known */
};

/* Gives the instruction of `code` that `pc` lies in. */
struct instruction ruby_instruction_at(const struct interpreter *interpreter,
                                       const struct ruby *ruby, struct span code, uint64_t pc);

/* Gives the first instruction near the start of `code` that has one of these opcodes, or a zeroed
 * one. The list ends with NULL. */
struct instruction ruby_find_opcode(const struct interpreter *interpreter, const struct ruby *ruby,
                                    struct span code, const char *const *opcodes);

#endif
