/* Which opcode a function has at a bytecode index. */
#ifndef JITTOP_JAVASCRIPTCORE_OPCODES_H
#define JITTOP_JAVASCRIPTCORE_OPCODES_H

#include "library.h"
#include "parse.h"

/* Lists a live code block's opcodes, on the thread that runs its VM. The result is NULL, or a
 * string to be freed. */
char *opcodes_list(const struct library *library, uintptr_t code_block);

bool opcodes_find(const char *list, uint64_t bytecode, char opcode[WORD_SIZE]);

#endif
