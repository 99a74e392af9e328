/* Describes the compiled code of one iseq, for the code view. */
#ifndef RUBY_LISTING_H
#define RUBY_LISTING_H

#include "agent/probe/kit/listing.h"
#include "walk.h"

/* The stack is the one that was last walked. */
bool ruby_list_code(struct walker *walker, const struct stack *stack, struct listing *listing);

#endif
