/* Finds the ways of starting Node that the adapter's flags would disturb. */
#ifndef NODE_CONFLICTS_H
#define NODE_CONFLICTS_H

#include <stdbool.h>

/* It also returns true when it cannot tell. */
bool process_has_conflict(void);

#endif
