/* Describes one version of a method for the code view. */
#ifndef DOTNET_LISTING_H
#define DOTNET_LISTING_H

#include "agent/probe/kit/listing.h"

bool dotnet_list_code(void *state, const struct stack *stack, struct listing *listing);
const char *dotnet_name_code(void *state, uint64_t address);

#endif
