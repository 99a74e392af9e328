/* Reads V8's machine code: its tier, its function, and the functions inlined into it. */
#ifndef NODE_CODE_H
#define NODE_CODE_H

#include "agent/adapters/node/objects/heap.h"

enum tier { IGNITION, SPARKPLUG, MAGLEV, TURBOFAN, REGEXP, WASM, STUB, TIERS };

extern const char *const v8_tier_names[TIERS];

/* Machine code starts at a multiple of this. */
enum { CODE_ALIGNMENT = 32 };

struct code {
    uint64_t start, size;
    enum tier tier;
    uint64_t data;      /* Sparkplug's bytecode, or the deoptimisation data of optimised code */
    uint64_t positions; /* a table from offsets in the code to bytecodes or source positions */
};

static inline bool is_optimized(enum tier tier)
{
    return tier == MAGLEV || tier == TURBOFAN;
}

/* Returns false unless the first instruction of some live code is at `start`. */
bool v8_read_code(const struct heap *heap, uint64_t start, struct code *code);

/* The number that its isolate gave this optimised code. Later code has a higher one. */
int32_t v8_code_id(const struct heap *heap, const struct code *code);

/* Optimised code of one function does the same job if it has the same tier and the same way in: by
 * a call, or in the middle of one loop. */
uint32_t v8_code_job(const struct heap *heap, const struct code *code);

/* A place in optimised code. Either number is -1 for none. */
struct position {
    int32_t offset;   /* in the script */
    int32_t inlining; /* the inlined call that it lies in */
};

struct position v8_unpack_position(uint64_t packed);

/* Gives the SharedFunctionInfo that a position lies in, and the position of the inlined call. */
uint64_t v8_function_at(const struct heap *heap, const struct code *code, int32_t inlining,
                        struct position *caller);

/* The BytecodeArray of a SharedFunctionInfo, or 0. */
uint64_t v8_bytecode_of(const struct heap *heap, uint64_t function);

/* Writes the bytecode that a handler carries out: "LdaSmi" for "LdaSmiWideHandler". */
void v8_opcode_of_handler(const char *handler, size_t length, char *opcode, size_t size);

#endif
