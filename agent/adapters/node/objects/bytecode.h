/* Reads Ignition's bytecode, by the tables that V8 itself has of its instructions. */
#ifndef NODE_BYTECODE_H
#define NODE_BYTECODE_H

#include "agent/adapters/node/objects/code.h"
#include "agent/probe/target/target.h"

struct bytecodes {
    struct target *target;
    struct module *module;
    size_t count;               /* of opcodes, or 0 if their sizes are not known */
    uint8_t sizes[3 * OPCODES]; /* with plain, wide and extra wide operands */

    /* These are read when they are first needed. */
    bool has_looked;
    struct opcode_names names;
    uint64_t operand_counts, operand_types, operand_sizes; /* the addresses of V8's tables */
};

void v8_bytecodes_open(struct bytecodes *bytecodes, struct target *target, struct module *module);

/* The contents of one of V8's arrays of bytes, with a zero after them, and a cursor in them. */
struct bytes {
    uint8_t *data; /* for the caller to free */
    size_t size, next;
};

/* The contents begin at the offset `first`. There are none if the array is huge or unreadable. */
struct bytes v8_read_bytes(const struct heap *heap, uint64_t array, int64_t first);

/* A number is digits of seven bits, the lowest first. */
uint64_t v8_next_number(struct bytes *bytes);

/* Gives the size of the instruction at the cursor, or 0 if there is none. */
size_t v8_instruction_size(const struct bytecodes *bytecodes, const struct bytes *code);

/* Gives the name of the instruction at an offset in a BytecodeArray, or NULL if none is there. */
const char *v8_opcode_at(struct bytecodes *bytecodes, const struct heap *heap, uint64_t array,
                         int32_t offset);

enum { INSTRUCTION_TEXT = 160 };

/* Writes the instruction at the cursor in the bytes of `array`, as in "GetNamedProperty a0, [1]
 * width, [4]". Returns false if V8's tables are not known. */
bool v8_write_instruction(struct bytecodes *bytecodes, const struct heap *heap, uint64_t array,
                          const struct bytes *code, char text[INSTRUCTION_TEXT]);

/* Gives the offset of the one bytecode that has two operands, of which the last is this slot of the
 * feedback vector, as an element's read has. Gives -1 if there is none or more than one. */
int32_t v8_bytecode_with_slot(const struct bytecodes *bytecodes, const struct heap *heap,
                              uint64_t array, uint32_t slot);

#endif
