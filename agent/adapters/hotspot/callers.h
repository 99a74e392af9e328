/* Where a walk stands, and how it gets from each kind of frame to the caller. A function that moves
 * the walk returns true. */
#ifndef HOTSPOT_CALLERS_H
#define HOTSPOT_CALLERS_H

#include "objects/steps.h"

/* What a walk met near the top of the stack, beyond its frames. Any pointer may be NULL. */
struct trail {
    const char *stub; /* the symbol of what the innermost Java frame called, or does in line */

    /* These are of the innermost frame that is no builtin. The steps are NULL in the interpreter.
     */
    const struct method *owner;
    struct java_frame place;
    struct step *step, *caller;
    uint64_t caller_sp;

    bool makes_exception; /* Some frame constructs one. */
};

struct position {
    uint64_t pc, sp, fp;
};

/* How a frame was reached says how far it can be trusted. */
enum arrival {
    BY_INTERRUPT, /* The thread stopped here, so the frame may be half built. */
    FROM_HELPER,  /* A stub or native code was called, at an address that may be no point. */
    FROM_JAVA
};

struct walk {
    struct code_index *index;
    const struct sample *sample;
    struct stack *stack;
    struct position at;
    enum arrival arrival;
    const struct method *callee; /* the owner of the last frame */
    struct trail trail;

    /* Past a virtual thread's barrier, the walk is in the last of the chunks that it has entered.
     */
    struct span chunks[MOST_CHUNKS];
    size_t chunk_count, chunks_entered;
    bool is_parking; /* Its frames are then being moved, and may be in both places. */
};

static inline uint64_t slot(const struct walk *walk, uint64_t base, int64_t words)
{
    return sample_u64(walk->sample, base + 8 * (uint64_t)words);
}

static inline uint64_t in_register(const struct walk *walk, int number)
{
    return walk->sample->registers[number];
}

static inline struct step *step_at(const struct walk *walk, uint64_t address)
{
    return hotspot_step(walk->index, address, walk->sample->time);
}

/* In a chunk, a slot that points into the stack holds a count of words from `base` instead. */
static inline uint64_t pointer_in(const struct walk *walk, uint64_t base, int64_t words)
{
    return walk->chunks_entered ? base + 8 * slot(walk, base, words) : slot(walk, base, words);
}

static inline bool move(struct walk *walk, struct position caller, enum arrival arrival)
{
    walk->at = caller;
    walk->arrival = arrival;
    return true;
}

struct position hotspot_caller_by_size(const struct walk *walk, uint64_t size, bool has_saved_fp);

struct position hotspot_caller_by_pointer(const struct walk *walk);

bool hotspot_is_entry(const struct walk *walk, uint64_t address);

/* Says whether a Java method can return to this address. */
bool hotspot_is_java_call(const struct walk *walk, uint64_t address);

/* Between two frames, the return address is in a register or near the top of the stack. */
bool hotspot_leave_transition(struct walk *walk, int return_address, uint64_t caller_sp);

/* A stub has a frame of a fixed size, one that FP leads out of, or whatever it has pushed. */
bool hotspot_leave_stub(struct walk *walk, const struct step *step);

/* Where native code calls Java, it saves the last Java frame in an anchor on the stack. That leads
 * past the native frames, and an empty one is the root. */
bool hotspot_leave_callback(struct walk *walk, uint64_t anchor);

bool hotspot_enter_next_chunk(struct walk *walk);

/* Says whether a frame that reaches up to this address is the last of a chunk. */
bool hotspot_ends_chunk(const struct walk *walk, uint64_t end);

bool hotspot_leave_barrier(struct walk *walk);

/* Moves to the frame that a waiting thread saved in its own anchor. */
bool hotspot_enter_saved(struct walk *walk, uint64_t anchor);

#endif
