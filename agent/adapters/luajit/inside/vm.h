/* Answers questions about one LuaJIT state: from its private structures once they have passed
 * their check, and otherwise through jit.util. Functions are given by their stack index. */
#ifndef JITTOP_LUAJIT_VM_H
#define JITTOP_LUAJIT_VM_H

#include "layout.h"
#include "places.h"

enum { OPCODE_NAME_SIZE = sizeof "opcode 255" };

typedef struct vm {
    /* References in the registry, which the program cannot change under us. */
    int funcbc, funcinfo, traceinfo, tracemc, tracesnap;
    /* These are copies, since each object on the program's heap is work for its collector. */
    char *abort_reasons[UINT8_MAX + 1], *builtin_names[UINT8_MAX + 1];
    char opcode_names[UINT8_MAX + 1][OPCODE_NAME_SIZE];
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

/* Call it in the first "stop" event, with the position at which that trace started. */
void vm_check_layout(vm *self, lua_State *lua, int trace, int function, unsigned position);

bool vm_has_trace(const vm *self, lua_State *lua, int trace);
trace_summary vm_newest_trace(const vm *self, lua_State *lua, int trace);
struct place vm_place(const vm *self, lua_State *lua, int function, unsigned position);
instruction vm_bytecode(const vm *self, lua_State *lua, int function, unsigned position);

/* Gives a number that differs between aborts that are worded differently. */
uint64_t vm_abort_key(const vm *self, lua_State *lua, int reason, int detail);

/* Words an abort as jit.dump does. `reason` and `detail` are the event's last two arguments. */
void vm_word_abort(const vm *self, lua_State *lua, int reason, int detail, char text[LABEL_SIZE]);

#endif
