/* Decodes V8's tables from offsets in machine code or bytecode to places in the source. */
#ifndef NODE_POSITIONS_H
#define NODE_POSITIONS_H

#include "agent/adapters/node/objects/code.h"
#include "agent/probe/containers.h"

/* From this offset in the code onwards, `position` holds. */
struct position_entry {
    int32_t from;
    struct position position;
};

typedef ARRAY(struct position_entry) position_table;

/* How many bytes each bytecode takes with its operands: plain, wide and extra wide. */
struct bytecode_sizes {
    uint8_t sizes[3 * 256];
    size_t count; /* of bytecodes, or 0 if the sizes are not known */
};

/* These three leave the table empty if V8's does not fit the code. */
void v8_decode_positions(const struct heap *heap, uint64_t array, uint64_t code_size,
                         position_table *table);

/* Node 24's Maglev has no table. This makes one in which only the calls have a position. */
void v8_decode_maglev_calls(const struct heap *heap, const struct code *code,
                            position_table *table);

/* The offset of each position is that of a bytecode, and not one in the script. */
void v8_decode_sparkplug(const struct heap *heap, const struct code *code,
                         const struct bytecode_sizes *sizes, position_table *table);

/* Gives the offset of the one bytecode that has two operands, of which the last is this slot of the
 * feedback vector, as an element's read has. Gives -1 if there is none or more than one. */
int32_t v8_bytecode_with_slot(const struct heap *heap, uint64_t array,
                              const struct bytecode_sizes *sizes, uint32_t slot);

struct position v8_position_at(const position_table *table, int64_t offset);

#endif
