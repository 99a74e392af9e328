/* Which opcode a function has at a bytecode index. */
#ifndef JITTOP_JAVASCRIPTCORE_OPCODES_H
#define JITTOP_JAVASCRIPTCORE_OPCODES_H

#include "library.h"
#include "parse.h"

/* What listings have shown of this build's bytecode. It starts as zero. */
struct opcodes {
    enum { LAYOUT_UNKNOWN, LAYOUT_KNOWN, LAYOUT_REFUTED } layout;
    size_t instructions_field; /* the offset, in a code block, of the pointer to its bytecode */
    char names[256][WORD_SIZE];
};

/* The slow way: lists a live code block, on the thread that runs its VM. The result is NULL, or
 * JSON to be freed. */
char *listing_make(const struct library *library, uintptr_t code_block);
bool listing_find(const char *listing, uint64_t bytecode, char opcode[WORD_SIZE]);

/* The quick way, which knows the opcodes that it has met in listings. */
void opcodes_learn(struct opcodes *opcodes, uintptr_t code_block, const char *listing);
bool opcodes_recall(const struct opcodes *opcodes, uintptr_t code_block, uint64_t bytecode,
                    char opcode[WORD_SIZE]);

#endif
