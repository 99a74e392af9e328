/* Where a Lua function comes from: its package, and the name that it was defined with. */
#ifndef JITTOP_LUAJIT_ORIGINS_H
#define JITTOP_LUAJIT_ORIGINS_H

#include <stdbool.h>
#include <stddef.h>

enum { ORIGIN_NAME_SIZE = 128 };

/* Gives the rock, plugin or library that a file belongs to. Returns false for the user's own. */
bool luajit_package_of(const char *file, char package[ORIGIN_NAME_SIZE]);

/* What LuaJIT keeps of a function's definition. That does not include its name. */
struct definition {
    unsigned first_line, last_line;
    const char *parameters; /* as in "self,key" */
};

/* Gives the name that a function has in its source, as in "Cart:total". Returns false if it has
 * none, or if the source does not agree with the definition, as it may not after an edit. */
bool luajit_name_in_source(const char *source, struct definition definition,
                           char name[ORIGIN_NAME_SIZE]);

#endif
