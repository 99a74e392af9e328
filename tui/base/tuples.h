/* Numbers the distinct lists of one length, from 0 in order of first sight. Rows are grouped and
 * matched this way, by the numbers of their labels' texts. */
#ifndef TUI_TUPLES_H
#define TUI_TUPLES_H

#include "base/memory.h"
#include "tui/base/pairs.h"

struct tuples {
    size_t length; /* of each; set it first */
    uint32_t count;
    VECTOR(uint32_t) items;
    struct map by_hash; /* the hash, and how many tuples with that hash came before */
};

uint32_t tuples_intern(struct tuples *tuples, const uint32_t *tuple);

/* NONE if it is not there. */
uint32_t tuples_find(const struct tuples *tuples, const uint32_t *tuple);

static inline const uint32_t *tuples_get(const struct tuples *tuples, uint32_t number)
{
    return &tuples->items.items[number * tuples->length];
}

void tuples_free(struct tuples *tuples);

#endif
