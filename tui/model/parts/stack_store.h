/* The functions, frames and stacks of one process. Each is kept once, under a number that counts
 * from 1 and never changes. stacks.h adds to the store and reads it. */
#ifndef TUI_STACK_STORE_H
#define TUI_STACK_STORE_H

#include "proto/profile.h"
#include "tui/base/tuples.h"

/* The viewer ends a stack with frames of its own making, so that all time is in some frame. */
enum function_kind {
    FUNCTION_LIBRARY,
    FUNCTION_OWN,     /* the user can edit it */
    FUNCTION_BUILTIN, /* a part of the language, such as String#[] or a regular expression */
    FUNCTION_GAP,     /* callers that are unknown, or callees that the probe has folded */
    FUNCTION_STATE,   /* such as "(gc)", or a kind of waiting */
    FUNCTION_SYMBOL   /* a native function of the VM, or a system call */
};

struct function {
    const char *name, *file, *package; /* texts of the process; only the name is never NULL */
    uint32_t line;
    enum function_kind kind;
    const char *short_name; /* without its parameters and its Java package */
    uint32_t name_id, file_id, package_id, class_id; /* numbers of texts, or 0 */
};

struct stack_frame {
    uint32_t function;
    uint32_t line;    /* of the call, for a caller; 0 if it is not known */
    const char *tier; /* or NULL */
    bool is_inlined;
    bool is_near;  /* The VM has no line for the instruction, and this is the nearest. */
    uint32_t site; /* the same for all frames at one line of source, whatever their tier */
};

/* A stack is a frame and the stack of its callers, which has a lower number. Stack 0 is empty. */
struct stack {
    uint32_t parent, frame;
    uint32_t function, site; /* those of the frame */
    uint32_t first_child, next_sibling;
    uint16_t depth;
    bool is_recursive; /* a caller has the same function */

    /* Each of these is this stack or one of its parents, or 0 if it has no such frame. */
    uint32_t code;   /* ends at the innermost frame of the program, own or not */
    uint32_t own;    /* ends at the innermost frame of own code */
    uint32_t callee; /* ends at what that own frame spends its time in */

    uint32_t
        blamed_site; /* that of the own frame, or without one of the innermost of the program */
};

struct stack_store {
    VECTOR(struct function) functions;
    VECTOR(struct stack_frame) frames;
    VECTOR(struct stack) stacks;
    VECTOR(uint32_t)
    parents; /* those of the stacks again, close together for adding up their time */
    struct tuples function_keys, frame_keys, sites;
    struct map stack_keys;
    const char *const *own; /* more texts that mark a file or package as own, up to a NULL */
};

/* A label of the type "stack" holds this bit and a stack's number, in place of a text's. */
#define STACK_LABEL (UINT32_C(1) << 31)

/* Number 0 of each list stands for nothing, so that the empty stack reads like any other. */
void stack_store_init(struct stack_store *store);
void stack_store_free(struct stack_store *store);

#endif
