/* Describes an nmethod for the code view. */
#ifndef HOTSPOT_LISTING_H
#define HOTSPOT_LISTING_H

#include "agent/probe/kit/listing.h"
#include "inlining.h"

bool hotspot_list_code(struct code_index *index, const struct limits *limits, uint64_t address,
                       struct listing *listing);

/* Gives the name of the method or the stub at an address, or NULL. */
const char *hotspot_name_code(struct code_index *index, uint64_t address);

#endif
