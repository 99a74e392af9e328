/* PHP's functions and their instructions. */
#ifndef PHP_FUNCTIONS_H
#define PHP_FUNCTIONS_H

#include "agent/adapters/php/layout.h"
#include "agent/probe/kit/ranges.h"
#include "agent/probe/sampler/sample.h"

enum { OPCODE_JMP = 42, OPCODE_JMPZ = 43, OPCODE_JMPNZ = 44, OPCODE_RETURN = 62 };

struct php_function {
    const struct function *function; /* NULL for a frame that PHP keeps for itself */
    struct span instructions;        /* empty for a builtin */
    uint64_t extension;              /* the JIT's, or 0 */
};

struct functions {
    const struct layout *layout;
    struct cache *by_identity;
    struct ranges by_instructions; /* The place of each is an identity. */
    uint8_t head[FUNCTION_HEAD];   /* of the function that is being looked up */
};

void php_functions_open(struct functions *functions, const struct layout *layout);
void php_functions_close(struct functions *functions);

/* Gives the function at an address, from the sample if that captured it, or NULL. */
const struct php_function *php_function_at(struct functions *functions, const struct sample *sample,
                                           uint64_t address);

/* Gives the function that has this instruction, if it has been met before, or NULL. */
const struct php_function *function_around(const struct functions *functions, uint64_t instruction);

static inline bool function_has(const struct php_function *function, uint64_t instruction)
{
    return function && span_has(function->instructions, instruction) &&
           (instruction - function->instructions.start) % sizeof(struct instruction) == 0;
}

static inline int32_t instruction_index(const struct php_function *function, uint64_t instruction)
{
    return (int32_t)((instruction - function->instructions.start) / sizeof(struct instruction));
}

struct instruction php_instruction_at(const struct layout *layout, uint64_t address);

/* Gives where the instruction at an address jumps to, or 0 if it is no plain jump. */
uint64_t jump_destination(const struct layout *layout, uint64_t address);

#endif
