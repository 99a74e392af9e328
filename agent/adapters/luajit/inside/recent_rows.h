/* Remembers the rows that recent events were counted in. After each flush a program aborts and
 * exits at the same places again, and spelling their labels costs more than LuaJIT's own event. */
#ifndef JITTOP_LUAJIT_RECENT_ROWS_H
#define JITTOP_LUAJIT_RECENT_ROWS_H

#include "../tables/reasons.h"

#include <stdint.h>

struct recent_row {
    uint64_t key;
    uint64_t *cell;
    uint64_t *total;             /* only of an abort: that of its reason */
    const struct reason *reason; /* likewise */
};

typedef struct recent_rows {
    struct recent_row *slots; /* or NULL */
    struct recent_row spare;
} recent_rows;

/* `key` is a hash of all that the labels depend on. If the row has no cell, the caller fills it. */
struct recent_row *recent_rows_find(recent_rows *self, uint64_t key);

void recent_rows_forget(recent_rows *self);

#endif
