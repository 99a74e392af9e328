/* Compiled code in JSON. */
#ifndef TUI_JSON_CODE_H
#define TUI_JSON_CODE_H

#include "tui/reports/json_parts.h"

/* Adds "listings" to the object of a process, for the functions that --function names. */
void json_put_listings(json_object *object, const struct process *process, const char *name);

#endif
