/* Sends the viewer the machine code of hot functions, and keeps the time of their instructions. */
#ifndef PROBE_LISTINGS_H
#define PROBE_LISTINGS_H

#include "agent/probe/kit/ranges.h"
#include "agent/probe/profile/tree.h"
#include "agent/probe/reader.h"

struct listings {
    struct target *target;
    const struct vm_reader *reader;
    struct stack_tree *tree;
    struct budget budget;
    struct ranges ranges; /* The place of each is an index of `all`. */
    VECTOR(struct listed_code) all;
    struct address_map cells; /* by the hash of a listing and an address */
    size_t wished_bytes;      /* spent on code that the viewer asked for */
};

struct listings listings_open(struct target *target, const struct vm_reader *reader,
                              struct stack_tree *tree);
void listings_close(struct listings *listings);

/* Gives the cell for the time of the instruction that a stack is at, or NULL if its code is not
 * listed. It lists code once that is hot or the viewer has asked for it. `state` is the reader's.
 */
uint64_t *listings_cell(struct listings *listings, void *state, const struct sample *sample,
                        const struct stack *stack);

#endif
