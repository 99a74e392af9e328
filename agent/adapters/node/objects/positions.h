/* Decodes V8's tables from offsets in machine code or bytecode to places in the source. */
#ifndef NODE_POSITIONS_H
#define NODE_POSITIONS_H

#include "agent/adapters/node/objects/bytecode.h"
#include "base/memory.h"

/* From this offset in the code onwards, `position` holds. */
struct position_entry {
    int32_t from;
    struct position position;
};

typedef VECTOR(struct position_entry) position_table;

/* These give a table for the caller to free, which is empty if V8's does not fit the code. */
position_table v8_bytecode_positions(const struct heap *heap, uint64_t bytecode);
position_table v8_optimized_positions(const struct heap *heap, const struct code *code);

/* Node 24's Maglev has no table, and Node 26's gives all of a loop's later turns the loop's own
 * place. The exit of a call knows better, so this corrects the position of the call that returns to
 * this offset in the code. */
struct position v8_maglev_call_position(const struct heap *heap, const struct code *code,
                                        uint32_t offset, struct position position);

/* The offset of each position is that of a bytecode, and -1 in the prologue. */
position_table v8_sparkplug_bytecodes(const struct heap *heap, const struct code *code,
                                      const struct bytecodes *bytecodes);

struct position v8_position_at(const position_table *table, int64_t offset);

/* Gives the last offset that has this place in the script, or -1. */
int32_t v8_offset_of(const position_table *table, int32_t script_offset);

#endif
