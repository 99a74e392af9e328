/* Answers questions about one LuaJIT state: from its private structures once they have passed
 * their check, and otherwise through jit.util. Functions are given by their stack index. */
#ifndef JITTOP_LUAJIT_VM_H
#define JITTOP_LUAJIT_VM_H

#include "layout.h"

enum { OPCODE_NAME_SIZE = sizeof "opcode 255" };

typedef struct vm {
    /* References in the registry, which the program cannot change under us. */
    int funcbc, funcinfo, traceinfo, tracemc, tracesnap, abort_reasons, builtin_names;
    char opcode_names[UINT8_MAX + 1][OPCODE_NAME_SIZE];
    unsigned first_header; /* FUNCF */
    bool has_names;        /* jit.vmdef was found */
    bool layout_checked, layout_known;
    layout layout;
    const struct compiler *compiler; /* or NULL */
    char folder[LABEL_SIZE];         /* the working folder when the module was loaded, or "" */
} vm;

/* Raises a Lua error if the state has no trace compiler. */
void vm_open(vm *self, lua_State *lua);

/* Call it in the first "stop" event, with the position at which that trace started. */
void vm_check_layout(vm *self, lua_State *lua, int trace, int function, unsigned position);

bool vm_has_trace(const vm *self, lua_State *lua, int trace);
trace_summary vm_newest_trace(const vm *self, lua_State *lua, int trace);
struct place vm_place(const vm *self, lua_State *lua, int function, unsigned position);
instruction vm_bytecode(const vm *self, lua_State *lua, int function, unsigned position);

void vm_name_place(const vm *self, struct place_names *names, struct place where);

/* A hash of all that the names of a place depend on, and of its position. */
uint64_t vm_hash_place(const vm *self, struct place where);

/* Words an abort as jit.dump does. `reason` and `detail` are the event's last two arguments. */
void vm_word_abort(const vm *self, lua_State *lua, int reason, int detail, char text[LABEL_SIZE]);

#endif
