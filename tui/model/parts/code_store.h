/* The pieces of compiled code that the probe has listed. Functions and stacks are the process's. */
#ifndef TUI_CODE_STORE_H
#define TUI_CODE_STORE_H

#include "base/memory.h"
#include "tui/base/pairs.h"

enum { NO_BYTECODE = -1 };

struct instruction {
    uint64_t address;
    const char *bytes, *text; /* never NULL; the bytes are in hexadecimal, with ?? where hidden */
    uint32_t stack; /* what it was compiled from, with the compiled function at the root */
    int32_t bytecode;
    uint64_t destination;         /* of a direct call or jump, or 0 */
    const char *destination_name; /* or NULL */
    const char *title;            /* of a part that begins here, or NULL */
};

struct bytecode {
    uint32_t function, line;
    int32_t index;
    const char *text; /* never NULL */
};

struct code_exit {
    uint64_t address;
    const char *opcode, *reason; /* or NULL */
    uint32_t function, line;     /* or 0 */
    int32_t bytecode;
    bool has_count; /* in jittop.instructions; otherwise the table of exits has it */
};

struct compiled_code {
    uint32_t id; /* a text, by which jittop.instructions names it */
    uint32_t function;
    const char *tier, *version; /* or NULL */
    bool is_cut;                /* it was too long to list whole */
    VECTOR(struct instruction) instructions;
    VECTOR(struct bytecode) bytecodes;
    VECTOR(struct code_exit) exits;
};

struct code_store {
    VECTOR(struct compiled_code) pieces;
    struct map by_id;
    size_t item_count; /* in all their lists */
};

uint64_t instruction_size(const struct instruction *instruction);

/* Gives NULL if there is none with this id. */
struct compiled_code *code_store_find(const struct code_store *store, uint32_t id);

/* Adds a piece whose id is new, and returns it. */
struct compiled_code *code_store_add(struct code_store *store, struct compiled_code code);

void code_store_free(struct code_store *store);

#endif
