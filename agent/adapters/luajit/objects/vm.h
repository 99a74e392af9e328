/* All that the reader knows of one process's LuaJIT. */
#ifndef JITTOP_LUAJIT_OBJECTS_VM_H
#define JITTOP_LUAJIT_OBJECTS_VM_H

#include "helpers.h"
#include "threads.h"
#include "traces.h"

struct luajit {
    struct states states;
    struct interpreter interpreter;
    struct helpers helpers;
    struct builtins builtins;
    struct functions functions;
};

#endif
