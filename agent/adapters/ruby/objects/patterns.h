/* Matches the names of methods and of native functions. */
#ifndef RUBY_PATTERNS_H
#define RUBY_PATTERNS_H

#include <stdbool.h>

/* The patterns are the shell's, joined by "|". A NULL name fits none. */
bool ruby_fits(const char *patterns, const char *name);

#endif
