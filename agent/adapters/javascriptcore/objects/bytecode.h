/* Reads the instructions of a function's bytecode. */
#ifndef JITTOP_JAVASCRIPTCORE_BYTECODE_H
#define JITTOP_JAVASCRIPTCORE_BYTECODE_H

#include "../vm.h"
#include "block.h"

struct jsc_instruction {
    const char *opcode;
    uint64_t operands; /* their address */
    unsigned width;    /* of each, in bytes */
    uint32_t next;     /* the offset of the next one, if jsc_library_find_lengths has succeeded */
};

bool jsc_instruction_read(const struct jsc_vm *vm, const struct jsc_function *function,
                          uint32_t offset, struct jsc_instruction *instruction);

/* Gives the string of the property or the variable that an instruction names, or 0. */
uint64_t jsc_instruction_name(const struct jsc_vm *vm, const struct jsc_function *function,
                              const struct jsc_instruction *instruction);

/* Gives the string of the property or the variable from which a call got its callee, or 0. */
uint64_t jsc_callee_name(struct jsc_vm *vm, const struct jsc_function *function, uint32_t call);

#endif
