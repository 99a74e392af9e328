/* Tells whether a frame runs compiled code, and where in its bytecode that code is.
 *
 * The registers tell this of the innermost frame. A caller's frame looks alike in both tiers, so
 * its tier is told from where its call will return to, and is unknown if that is further up the
 * native stack than a sample reaches. */
#ifndef RUBY_TIERS_H
#define RUBY_TIERS_H

#include "objects/machine_code.h"
#include "tables/outside.h"

struct places {
    const struct ruby *ruby;
    const struct jit_state *jit;
    struct cache *known; /* by an address in compiled code */
    uint64_t way_out;    /* the last address that was seen to lead back to the interpreter */
};

void ruby_places_open(struct places *places, const struct ruby *ruby, const struct jit_state *jit);

/* Says what the code of a native frame shows by itself. */
struct code_place ruby_place_at(struct places *places, const struct native_frame *frame);

/* Says where that code is in an iseq. */
struct position ruby_position_at(struct places *places, const struct native_frame *frame,
                                 const struct iseq *iseq);

enum { MOST_RETURNS = 128 };
enum tier { TIER_UNKNOWN, TIER_INTERPRETED, TIER_COMPILED };

/* Follows a stack outwards. Zero it, and set the first three fields. */
struct callers {
    struct places *places;
    struct view view;
    struct span native; /* the part of the native stack that holds the callers' return addresses */

    bool has_callee; /* The last frame had bytecode. */
    enum tier callee_tier;
    uint64_t callee_env, callee_return;

    bool has_scanned, has_all_returns;
    uint64_t returns[MOST_RETURNS]; /* the program counters of calls that compiled code has made */
    size_t count, next;
};

/* Takes the next frame, which is at `address` and has no iseq if it is a C method's. Gives its
 * tier, which is `known` unless that is TIER_UNKNOWN. */
enum tier ruby_next_tier(struct callers *callers, uint64_t address, const struct frame *frame,
                         const struct iseq *iseq, enum tier known);

#endif
