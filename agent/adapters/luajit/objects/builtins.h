/* Names C functions and LuaJIT's own, by the modules that hold them. */
#ifndef JITTOP_LUAJIT_BUILTINS_H
#define JITTOP_LUAJIT_BUILTINS_H

#include "../layout.h"
#include "agent/probe/kit/store.h"

struct builtins {
    const struct states *states;
    struct address_map names; /* by a builtin's number, or by the address of code */
    uint64_t next_listing;
};

void luajit_builtins_open(struct builtins *self, const struct states *states);
void luajit_builtins_free(struct builtins *self);

/* These give a name such as "string.gsub", which lasts as long as `self`, or NULL. The address is
 * that of a C function, or of the prototype of a builtin that is written in Lua. */
const char *luajit_name_of_closure(struct builtins *self, const struct closure *closure);
const char *luajit_name_of_code(struct builtins *self, uint64_t address);

#define FFI_CALL "FFI call"
#define FFI_OPERATION "FFI operation"

#endif
