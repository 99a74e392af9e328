/* Answers questions about one LuaJIT state: from its private structures once they have passed
 * their check, and otherwise through jit.util, which cannot tell where an exit leads and
 * answers with garbage that the host has to collect. Functions are given by their stack index. */
#ifndef JITTOP_LUAJIT_VM_H
#define JITTOP_LUAJIT_VM_H

#include <lua.h>

#include "../objects/structures.h"
#include "places.h"

typedef struct vm {
    /* References in the registry, which the program cannot change under us. */
    int funcbc, funcinfo, traceinfo, tracemc, tracesnap;
    /* These are copies, since each object on the program's heap is work for its collector. */
    char *abort_reasons[UINT8_MAX + 1], *builtin_names[UINT8_MAX + 1];
    unsigned first_header; /* FUNCF */
    bool has_names;        /* jit.vmdef was found */
    bool layout_checked, layout_known;
    struct global_state *global;     /* or NULL */
    const struct compiler *compiler; /* likewise */
    places places;
} vm;

/* Raises a Lua error if the state has no trace compiler. */
void vm_open(vm *self, lua_State *lua);
void vm_close(vm *self);

/* Call it in each "stop" event, with the position at which that trace started. The first call
 * checks the layout. Without one, only the size and the link are known. */
struct trace vm_newest_trace(vm *self, lua_State *lua, int number, int function, unsigned position);

/* These two need a layout that is known. The first gives NULL unless that trace is finished. */
const struct trace *vm_trace(const vm *self, unsigned number);
struct place vm_exit_place(const vm *self, const struct trace *trace, unsigned exit,
                           const char **opcode);

bool vm_has_trace(const vm *self, lua_State *lua, int trace);
struct place vm_place(const vm *self, lua_State *lua, int function, unsigned position);
instruction vm_bytecode(const vm *self, lua_State *lua, int function, unsigned position);

/* Gives a number that differs between aborts that are worded differently. */
uint64_t vm_abort_key(const vm *self, lua_State *lua, int reason, int detail);

/* Words an abort as jit.dump does. `reason` and `detail` are the event's last two arguments. */
void vm_word_abort(const vm *self, lua_State *lua, int reason, int detail, char text[LABEL_SIZE]);

#endif
