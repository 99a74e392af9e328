/* Describes a trace or a compiled function for the code view. */
#ifndef PHP_LISTING_H
#define PHP_LISTING_H

#include "agent/probe/kit/listing.h"

bool php_list_code(void *state, const struct stack *stack, struct listing *listing);
const char *php_name_code(void *state, uint64_t address);

#endif
