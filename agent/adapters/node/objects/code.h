/* Reads V8's machine code: its tier, its function, and the functions inlined into it. */
#ifndef NODE_CODE_H
#define NODE_CODE_H

#include "agent/adapters/node/objects/heap.h"

enum tier { IGNITION, SPARKPLUG, MAGLEV, TURBOFAN, REGEXP, WASM, STUB, TIERS };

extern const char *const v8_tier_names[TIERS];

/* Machine code starts at a multiple of this. */
enum { CODE_ALIGNMENT = 32 };

/* These fields are the first after the map, in every release. */
enum { STREAM_CODE = 8, CODE_RELOCATIONS = 8, FUNCTION_DATA = 8, WRAPPED_OBJECT = 8 };

struct code {
    uint64_t start, size;
    enum tier tier;
    int32_t id;         /* of optimised code, within its isolate. Later code has a higher one. */
    uint64_t object;    /* its Code */
    uint64_t data;      /* Sparkplug's bytecode, or the deoptimisation data of optimised code */
    uint64_t positions; /* a table from offsets in the code to bytecodes or source positions */
    uint64_t relocations;
};

static inline bool is_optimized(enum tier tier)
{
    return tier == MAGLEV || tier == TURBOFAN;
}

/* Returns false unless the first instruction of some live code is at `start`. */
bool v8_read_code(const struct heap *heap, uint64_t start, struct code *code);

/* Does the same from the first two words of the code's header, and with fewer reads, but gives only
 * its size, its tier and its object. */
bool v8_read_header(const struct heap *heap, uint64_t start, const uint64_t words[2],
                    struct code *code);

/* The offset of the loop in which optimised code is entered, or -1 if it is entered by a call. */
int32_t v8_code_loop(const struct heap *heap, const struct code *code);

/* Optimised code of one function does the same job if it has the same tier and the same way in: by
 * a call, or in the middle of one loop. */
uint32_t v8_code_job(const struct heap *heap, const struct code *code);

enum { MOST_INLININGS = 32, REASON_SIZE = 96 };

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

enum { OPCODES = 256, OPCODE_SIZE = 56 };

struct opcode_names {
    size_t count, last; /* `count` is OPCODES once all are known. */
    char of[OPCODES][OPCODE_SIZE];
};

/* Takes the name of each handler in turn, which V8 lists in the order of their opcodes. */
void v8_learn_opcode(struct opcode_names *names, const char *handler, size_t length);

#endif
