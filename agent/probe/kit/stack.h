/* What a reader makes of a sample: the frames of its thread, and what the innermost was doing. */
#ifndef PROBE_STACK_H
#define PROBE_STACK_H

#include "agent/probe/kit/store.h"
#include "agent/probe/native/unwind.h"
#include "proto/profile.h"

struct stack_frame {
    const struct function *function;
    const char
        *tier;     /* a literal or a text of the store, or NULL; an inlined frame has its host's */
    uint32_t line; /* that it is at, which in a caller is that of the call, or 0 */
    bool is_inlined; /* into the next frame */
    bool is_near;    /* The VM records no line for this instruction, and `line` is the nearest. */
};

struct stack {
    size_t count;

    /* No caller is missing beyond the last frame. A frame is never left out in the middle: where
     * one cannot be told, the walk ends, and the stack is shown as cut. */
    bool is_whole;

    enum cpu_state state; /* of the innermost work, so CPU_RUNTIME in a helper */
    const char *symbol;   /* the native helper that the innermost frame called */
    const char *tier;   /* only for code that is no frame, such as a stub that belongs to nobody */
    const char *opcode; /* that the interpreter is carrying out */

    uint64_t collection; /* For CPU_GC, it differs from one collection to the next, or is 0. */

    /* If the innermost frame that is no builtin runs compiled code, this is within the instruction
     * that it is at. The time of instructions comes from it, and `list_code` is asked about it. */
    uint64_t code_address;

    struct native_stack native; /* the calls within the innermost frame, for `classify` */
    struct stack_frame frames[MOST_FRAMES]; /* innermost first */
};

/* Makes a stack empty, cut and CPU_UNKNOWN. */
void stack_clear(struct stack *stack);

/* Appends a caller. If it has no function or there is no room, this returns false, and the walk
 * must end without calling the stack whole. */
static inline bool stack_push(struct stack *stack, struct stack_frame frame)
{
    if (!frame.function || stack->count == MOST_FRAMES)
        return false;
    stack->frames[stack->count++] = frame;
    return true;
}

/* Begins a walk: unwinds to the VM's innermost frame as unwind_to_vm does, into `native`. It takes
 * the symbol from there, and the state too unless the sample is in the VM's own code. Without such
 * a frame it returns false, and the stack is whole if the native one was. */
bool stack_unwind_to_vm(struct stack *stack, const struct sample *sample,
                        bool (*is_vm)(void *data, uint64_t address), void *data);

/* Gives the innermost frame that is no builtin, which is the place of the sample, or NULL. */
const struct stack_frame *stack_place(const struct stack *stack);

#endif
