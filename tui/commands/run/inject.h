/* The environment that loads the adapters. Each adapter's file `inject` says what it needs;
 * docs/architecture.md has its syntax. */
#ifndef TUI_INJECT_H
#define TUI_INJECT_H

#include "tui/commands/options.h"

typedef VECTOR(char *) variable_names;

/* Changes our own environment, and lists the variables that matter. Says why not, if it fails. */
bool inject_adapters(const struct options *options, variable_names *names);

void variable_names_free(variable_names *names);

#endif
