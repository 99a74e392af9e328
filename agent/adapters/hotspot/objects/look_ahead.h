/* Tells what the JVM does not record of an instruction between two points, by following the code.
 *
 * The frame's size follows from what the code will yet push and pop. The place is that of the next
 * point on the way. A guard counts as one, since the stub that it branches to has the guard's
 * place; so the checks of an inlined method place it even if it calls nothing. A
 * loop may have neither points nor guards, and then has the place of the checks that were moved out
 * of it. */
#ifndef HOTSPOT_LOOK_AHEAD_H
#define HOTSPOT_LOOK_AHEAD_H

#include "code_cache.h"
#include "scopes.h"

struct outlook {
    struct point point;  /* It may be none. */
    bool is_in_prologue; /* The place is then the method's start. */
    uint64_t bare_loop; /* the start of one that it is in, if `point` only comes after that; or 0 */
    bool is_exact;      /* The instruction is part of what the point stands for. */
    uint64_t search;    /* of a class's interfaces, if the code tests the cache for one; or 0 */
    struct point loop_head; /* of that loop, if it has checks */
    uint64_t frame_size;    /* now, with the return address */
    bool has_saved_fp;  /* The caller's FP is below the return address, and not in its register. */
    const char *symbol; /* SYMBOL_ALLOCATION or SYMBOL_TYPE_CHECK if the code does that, or NULL */
};

struct outlook hotspot_look_ahead(struct code_cache *cache, const struct debug_info *info,
                                  uint64_t address);

#endif
