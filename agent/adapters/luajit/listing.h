/* Describes one trace for the code view. */
#ifndef JITTOP_LUAJIT_LISTING_H
#define JITTOP_LUAJIT_LISTING_H

#include "agent/probe/kit/listing.h"
#include "walk.h"

bool luajit_list_trace(struct luajit *vm, const struct activity *activity, struct listing *listing);

/* Gives a text of the store, such as "trace 12" or "exit 3", or NULL. */
const char *luajit_name_code(struct luajit *vm, uint64_t global, uint64_t address);

#endif
