/* Remembers what was found out about each piece of machine code or bytecode that a frame was in,
 * so that a frame which was met before costs two look-ups and no read of the target. */
#ifndef NODE_UNITS_H
#define NODE_UNITS_H

#include "agent/adapters/node/objects/engine.h"
#include "agent/adapters/node/objects/positions.h"

/* The instructions from `from` up to the next stretch's come from one place in the source. */
struct stretch {
    int32_t from;
    struct position position;
    uint32_t frame_count;
    struct stack_frame *frames; /* with those of inlined calls; NULL until they are needed */
};

enum { WITNESSES = 4 };

struct code_unit {
    struct code code;       /* For Ignition, `data` is the BytecodeArray and `size` its length. */
    uint32_t prologue;      /* how many bytes of machine code may run without the frame */
    uint32_t bytecode_size; /* or 0 where it cannot be too large */
    bool has_positions;
    bool is_counted; /* as a recompilation, if it is one */

    /* Only optimised code tells which function it is of. Other code must be adopted. */
    const struct js_function *function;
    uint64_t object;                /* the function's SharedFunctionInfo */
    const struct function *pattern; /* of a regular expression */

    struct stretch *stretches; /* The first one is from -1. */
    size_t stretch_count;

    /* The unit is the same for as long as the words at these addresses are. */
    uint64_t witnesses[WITNESSES], testimony[WITNESSES];
    uint64_t stamp, script_id;
    uint64_t closure;         /* that its frame had when it was last checked */
    uint64_t checks, trusted; /* how many it has passed, and the drain up to which that holds */
};

/* A unit is asked for on behalf of a sample, and perhaps of a frame. */
struct visit {
    uint64_t time, closure;
};

struct units {
    struct engine *engine;
    struct cache *by_start, *by_page, *by_call;
    struct visit visit;
    uint64_t stamps; /* how many were given out */
};

void v8_units_open(struct units *units, struct engine *engine);

/* These give what was there at the time of a sample, or NULL. The search for machine code goes
 * back from `address` no further than `lowest`. */
struct code_unit *v8_machine_unit(struct units *units, uint64_t address, uint64_t lowest,
                                  struct visit visit);
struct code_unit *v8_bytecode_unit(struct units *units, uint64_t bytecode, struct visit visit);

/* Offers a SharedFunctionInfo to unoptimised code, which takes only the one that has its bytecode.
 * Returns whether the unit has a function now. */
bool v8_unit_adopt(struct units *units, struct code_unit *unit, uint64_t candidate);

/* Gives the stretch around an offset, with its frames, or NULL if they cannot be told. */
const struct stretch *v8_unit_stretch(struct units *units, struct code_unit *unit, int64_t offset);

/* Does the same for an offset within the last byte of a call. */
const struct stretch *v8_unit_call(struct units *units, struct code_unit *unit, int64_t offset);

#endif
