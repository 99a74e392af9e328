/* What a reader tells of one piece of compiled code, for the code view. The core reads and decodes
 * the instructions, takes out constants that may be the program's data, and adds their CPU time.
 * Calls may come in any order. Each list has a bound, and a call returns false once it is reached.
 */
#ifndef PROBE_LISTING_H
#define PROBE_LISTING_H

#include "agent/probe/kit/stack.h"

struct listing;

enum { NO_BYTECODE = -1 };

/* Says which function was compiled. `version` tells it from others of its tier, such as "trace 12"
 * or "OSR at 57", and may be NULL. */
void listing_name(struct listing *listing, const struct function *function, const char *tier,
                  const char *version);

/* Adds addresses that hold instructions and no data. The title, which may be NULL, heads them. */
bool listing_add_code(struct listing *listing, struct span span, const char *title);

/* Says what the instructions from `address` up to the next position were compiled from: the frames,
 * innermost first and ending with the compiled function's, and the innermost one's bytecode. With
 * no frames they are of no known place. The tree of inlined functions comes from these. */
bool listing_add_position(struct listing *listing, uint64_t address,
                          const struct stack_frame *frames, size_t count, int32_t bytecode);

/* Adds one instruction of the bytecode of the function or of one that it inlines. The text is the
 * opcode and its operands. It may name a property or a method, but holds no constant's value. */
bool listing_add_bytecode(struct listing *listing, const struct function *function, int32_t index,
                          uint32_t line, const char *text);

struct listed_exit {
    uint64_t address; /* within the instruction that leaves, or the one that guards jump to */
    const char *opcode, *reason;
    const struct function *function; /* in which it happens, or NULL */
    int32_t bytecode;
    uint32_t line;

    /* How often it was taken, if the VM keeps that. Otherwise the viewer adds up the rows of
     * "exits" that have this function and line and agree in their bytecode, opcode and reason. */
    uint64_t count;
    bool has_count;
};

bool listing_add_exit(struct listing *listing, struct listed_exit exit);

#endif
