/* The environment that loads the adapters. Each adapter's file `inject` says what it needs, in
 * lines of these forms. "#" begins a comment.
 *
 *   append VARIABLE "SEPARATOR" VALUE    joins the value to the user's, as does `prepend`
 *   replace VARIABLE VALUE               moves the user's value to JITTOP_USER_VARIABLE
 *   default VARIABLE VALUE               sets it unless the user has
 *
 * A line that begins with `full` is skipped under --light, and one with `exact` is used only under
 * --exact. {dir} in a value is the adapter's folder. It never holds a space, colon or quote, since
 * such a prefix is reached through a link in /tmp/jittop-UID. A library in LD_PRELOAD is named with
 * ${PLATFORM}, so that 32-bit programs get an empty one. */
#ifndef TUI_INJECT_H
#define TUI_INJECT_H

#include "tui/commands/options.h"

typedef VECTOR(char *) variable_names;

/* Changes our own environment, and lists the variables that matter. Says why not, if it fails. */
bool inject_adapters(const struct options *options, variable_names *names);

void variable_names_free(variable_names *names);

#endif
