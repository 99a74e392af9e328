/* Lists the calls of C functions at which traces end, and at which that is a part of the cost. */
#ifndef JITTOP_LUAJIT_CROSSINGS_H
#define JITTOP_LUAJIT_CROSSINGS_H

#include "resolve.h"

struct crossings {
    struct address_map by_call; /* by the address of the instruction */
};

void luajit_crossings_open(struct crossings *self);
void luajit_crossings_free(struct crossings *self);

/* Takes a sample, with the names of its position. */
void luajit_crossings_add(struct crossings *self, const struct activity *activity,
                          const struct place_names *names, unsigned weight);

#endif
