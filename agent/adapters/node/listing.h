/* Describes a piece of V8's machine code for the code view. */
#ifndef NODE_LISTING_H
#define NODE_LISTING_H

#include "agent/adapters/node/objects/units.h"
#include "agent/probe/kit/listing.h"

/* `reasons` is V8's table of the reasons for exits. */
bool v8_list_code(struct units *units, struct code_unit *unit, struct symbol reasons,
                  struct listing *listing);

#endif
