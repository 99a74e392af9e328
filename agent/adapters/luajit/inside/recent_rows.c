#include "recent_rows.h"

#include <stdlib.h>

enum { SLOTS = 1024 };

struct recent_row *recent_rows_find(recent_rows *self, uint64_t key)
{
    if (!self->slots)
        self->slots = calloc(SLOTS, sizeof *self->slots);
    struct recent_row *row = self->slots ? &self->slots[key % SLOTS] : &self->spare;
    if (row->key != key)
        *row = (struct recent_row){.key = key};
    return row;
}

void recent_rows_forget(recent_rows *self)
{
    free(self->slots);
    self->slots = NULL;
}
