/* The rules on what only the reader sees: modes, and where the time goes. */
#ifndef JITTOP_LUAJIT_RULES_H
#define JITTOP_LUAJIT_RULES_H

#include <stdbool.h>

void luajit_add_reader_rules(bool is_sampling);

/* Tells whether a builtin, which may be NULL, is one that has no place in hot code. */
bool luajit_is_costly(const char *builtin);

/* Gives what to do about a C function that takes much time, such as "string.gsub". */
const char *luajit_advice_on(const char *c_function);

#endif
