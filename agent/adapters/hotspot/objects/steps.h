/* A step is all that a walk needs to know of one address in the code cache: the frames that it
 * stands for, and the way to their caller. Samples share most return addresses, so steps are kept.
 */
#ifndef HOTSPOT_STEPS_H
#define HOTSPOT_STEPS_H

#include "chunks.h"
#include "look_ahead.h"
#include "stubs.h"

enum { MOST_CALLEES = 6 };

/* What samples have shown of a call or a type check that is slow. */
struct trouble {
    int cause;
    uint64_t seen_at;
    const struct method *callees[MOST_CALLEES]; /* The rest are NULL. */
};

struct step {
    uint64_t stamp, checked_in; /* The second is an epoch of the code cache. */
    uint32_t frame_size;        /* at this address, with the return address */
    bool has_saved_fp;
    bool is_point; /* The JVM recorded the frames of this very address. */
    bool is_exact; /* The instruction is part of what `point` stands for, and not just near it. */
    bool tests_cache; /* It is a type check that has not missed its class's cache yet. */
    bool is_in_prologue;
    bool makes_exception;

    /* These go from the innermost to the owner, and a stub has none. `frames` leaves out glue. */
    uint8_t depth, frame_count;
    struct stack_frame *frames;
    struct java_frame *scopes;
    const struct method *owner;

    uint64_t point;                 /* whose frames it has, or 0 */
    uint64_t callee;                /* of a direct call that returns here, or 0 */
    const char *symbol;             /* what a stub does, or code that allocates or checks a type */
    const struct function *builtin; /* what an intrinsic stands for, or NULL */
    struct blob blob;

    /* Others fill these in, when they find that the address is a point of that kind. */
    struct trouble *trouble;
    struct trap_site *trap;
};

/* All that is needed to say what an address is. */
struct code_index {
    struct jvm jvm;
    struct code_cache cache;
    struct methods methods;
    struct stubs stubs;
    struct java_threads threads;
    struct chunks chunks;
    struct cache *steps, *surveys;
};

void hotspot_steps_open(struct code_index *index);

/* Gives NULL unless the address is certain to have been in this code at that time. */
struct step *hotspot_step(const struct code_index *index, uint64_t address, uint64_t time);

/* Gives the step of the point that another has its frames from. Either may be NULL. */
static inline struct step *hotspot_point_of(const struct code_index *index, const struct step *step)
{
    return step ? hotspot_step(index, step->point, UINT64_MAX) : NULL;
}

/* What takes a look at all of an nmethod's points. */
struct survey {
    bool is_brief; /* None of its methods has a loop, so a call is a real part of its cost. */
    uint64_t lock; /* the point at which it takes a monitor, if it does so at one place; or 0 */
};

struct survey hotspot_survey(const struct code_index *index, const struct step *step);

/* Gives the inline stack of an outlook, or else the nmethod's own method, and returns its depth. */
size_t hotspot_scopes_ahead(const struct code_index *index, const struct debug_info *info,
                            struct outlook outlook, struct java_frame scopes[MOST_SCOPES]);

/* Makes frames of an inline stack of `blob`, and returns how many. Of glue it keeps only the
 * innermost, in which the time is spent. */
size_t hotspot_frames_of(const struct code_index *index, const struct blob *blob,
                         const struct java_frame *scopes, size_t depth, struct stack_frame *frames);

#endif
