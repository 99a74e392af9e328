/* The names and operands of LuaJIT's instructions. */
#ifndef JITTOP_LUAJIT_BYTECODE_H
#define JITTOP_LUAJIT_BYTECODE_H

#include "structures.h"

/* Gives the name that an instruction was written with, also once LuaJIT has patched it, or NULL.
 * `first_header` is the opcode FUNCF. */
const char *luajit_opcode_name(unsigned first_header, unsigned opcode);

/* Gives the index that the jump or the loop at this index leads to. */
unsigned luajit_jump_target(instruction bytecode, unsigned index);

/* Gives the number of the constant that names a field or a global in an instruction, or -1. */
int luajit_key_of(instruction bytecode);

enum { INSTRUCTION_TEXT_SIZE = 40 };

/* Writes the opcode and the operands in the order of jit.bc. */
void luajit_spell_instruction(unsigned first_header, instruction bytecode, unsigned index,
                              char text[INSTRUCTION_TEXT_SIZE]);

#endif
