/* Names the C functions that traces call, in a stripped program too. The compiler has a table of
 * them, whose order is the same in every release, but for four that OpenResty adds. */
#ifndef JITTOP_LUAJIT_HELPERS_H
#define JITTOP_LUAJIT_HELPERS_H

#include "interpreter.h"

struct helper {
    const char *symbol;  /* its name in LuaJIT's source */
    const char *builtin; /* the one function of Lua that it works for, or NULL */
    enum opcode opcode;  /* or the instruction that it mostly does, or 0 */
};

enum { HELPERS = 49 };

struct helpers {
    bool was_searched;
    struct span functions[HELPERS];
};

/* Does nothing if that was done, or while the interpreter is not known. */
void luajit_helpers_learn(struct helpers *self, const struct interpreter *interpreter);

/* Gives the helper that has this address within it, or NULL. */
const struct helper *luajit_helper_at(const struct helpers *self, uint64_t address);

#endif
