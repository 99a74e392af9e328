/* Finds the frame of Lua's stack at which a walk begins, from the VM's innermost native frame. */
#ifndef JITTOP_LUAJIT_INNERMOST_H
#define JITTOP_LUAJIT_INNERMOST_H

#include "cursor.h"

enum { NEAREST_SITES = 4 };

/* What a walk has found beside the frames. It lasts as long as its sample. */
struct activity {
    uint64_t global; /* or 0 */
    struct running running;

    bool is_in_trace;
    struct trace trace;
    const struct helper *helper; /* that the innermost frame has called, or NULL */

    const char *callee;    /* the name of the builtin that is running, or NULL */
    bool is_in_c_function; /* which would take as long if its caller were compiled */
    bool is_stitched;      /* A trace was left for the call of that builtin. */

    /* Where the innermost frames are, without builtins, for as long as each is known. */
    const struct site *sites[NEAREST_SITES];
    size_t site_count;
};

struct walk {
    struct luajit *vm;
    const struct sample *sample;
    struct stack *stack;
    struct activity *found;
    struct native_frame frame; /* the VM's */
    struct cursor at;
};

/* Each of these puts the cursor at the innermost Lua frame, and pushes the builtin that this has
 * called. `code` is an address within the trace, or 0 if that is not known. */
void luajit_begin_in_trace(struct walk *walk, uint64_t code);
void luajit_begin_at_exit(struct walk *walk);
void luajit_begin_in_interpreter(struct walk *walk);
void luajit_begin_at_callback(struct walk *walk);

/* Does the same for a running thread whose native frames could not be unwound. */
void luajit_begin_in_c_code(struct walk *walk);

/* The name may be NULL. */
static inline void push_builtin(struct walk *walk, const char *name)
{
    struct function function = {.name = name, .is_builtin = true};
    stack_push(walk->stack,
               (struct stack_frame){
                   .function = store_function(target_store(walk->vm->states.target), function)});
    walk->found->callee = name;
    walk->stack->symbol = name ? name : walk->stack->symbol;
}

/* Tells whether a sample is in C code that is not LuaJIT's own, as it is when that copies memory.
 */
static inline bool is_outside_vm(const struct luajit *vm, const struct stack *stack)
{
    return stack->native.count && stack->native.calls[0].module != vm->interpreter.module;
}

#endif
