/* Finds the ways of starting Node that the adapter's flags would disturb. */
#ifndef NODE_CONFLICTS_H
#define NODE_CONFLICTS_H

#include "agent/adapters/node/inside/flags.h"

/* It also returns true when it cannot tell. */
bool process_has_conflict(const struct flags *flags);

#endif
