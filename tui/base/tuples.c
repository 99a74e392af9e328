#include "tui/base/tuples.h"

#include "proto/protocol.h"

#include <stdlib.h>
#include <string.h>

static uint32_t search(const struct tuples *tuples, const uint32_t *tuple, uint32_t hash,
                       uint32_t *rivals)
{
    uint32_t number;
    while ((number = map_get(&tuples->by_hash, hash, *rivals)) != NONE &&
           memcmp(tuples_get(tuples, number), tuple, tuples->length * sizeof *tuple) != 0)
        ++*rivals;
    return number;
}

uint32_t tuples_find(const struct tuples *tuples, const uint32_t *tuple)
{
    return search(tuples, tuple, hash_bytes(tuple, tuples->length * sizeof *tuple), &(uint32_t){0});
}

uint32_t tuples_intern(struct tuples *tuples, const uint32_t *tuple)
{
    uint32_t hash = hash_bytes(tuple, tuples->length * sizeof *tuple), rivals = 0;
    uint32_t number = search(tuples, tuple, hash, &rivals);
    if (number != NONE)
        return number;
    RESERVE(tuples->items, tuples->items.count + tuples->length + 1);
    memcpy(&tuples->items.items[tuples->items.count], tuple, tuples->length * sizeof *tuple);
    tuples->items.count += tuples->length;
    map_put(&tuples->by_hash, hash, rivals, tuples->count);
    return tuples->count++;
}

void tuples_free(struct tuples *tuples)
{
    free(tuples->items.items);
    map_free(&tuples->by_hash);
    *tuples = (struct tuples){0};
}
