/* Walks the native frames in a sample's copy of the stack, by the modules' .eh_frame. */
#ifndef PROBE_UNWIND_H
#define PROBE_UNWIND_H

#include "agent/probe/sampler/sample.h"
#include "agent/probe/target/target.h"
#include "proto/protocol.h"

/* A list of these ends with a NULL pattern. Patterns are the shell's, and the first match counts.
 * A function is matched by the name that native_function_at gives it. */
struct state_pattern {
    const char *pattern;
    enum cpu_state state;
};

/* Gives CPU_RUNTIME if nothing matches, or if the list or the name is NULL. */
enum cpu_state state_of_name(const struct state_pattern *patterns, const char *name);

/* All registers are known in the innermost frame. In a caller they are PC, SP, and those that
 * a function keeps for its caller, if they could be restored. One that is not known is 0. */
struct native_frame {
    uint64_t registers[REGISTERS];
    bool is_caller; /* PC is a return address, and not where the thread was interrupted. */
};

struct native_frame unwind_start(const struct sample *sample);

/* Moves to the caller. Where a module has no unwind data, its code is read. Generated code is taken
 * to keep a frame pointer, and its caller knows only PC, SP and FP. At the end of the stack or its
 * copy, it leaves the frame as it is and returns false. SP rises with each step, so a loop over
 * this ends. */
bool unwind_step(const struct sample *sample, struct native_frame *frame);

/* Does the same for a JIT whose frames are not known, by reading its code too. That is slower, but
 * is right in a prologue, an epilogue and a function without a frame. */
bool unwind_step_by_code(const struct sample *sample, struct native_frame *frame);

/* An address within the instruction that a frame is at. In a caller that is the call. */
static inline uint64_t frame_address(const struct native_frame *frame)
{
    return frame->registers[PC] - frame->is_caller;
}

struct native_function {
    uint64_t address;      /* the one that was asked about */
    struct module *module; /* or NULL */
    /* The name is demangled and has no parameters, as in "Heap::collect", and is a text of the
     * store. It is NULL unless a symbol covers the address. */
    const char *symbol;
    enum cpu_state state; /* by the reader's `symbol_states`, or CPU_RUNTIME */
};

/* The answer is cached, so this is cheap enough for every frame. */
struct native_function native_function_at(const struct sample *sample, uint64_t address);

enum { MOST_NATIVE_CALLS = 128 };

struct native_stack {
    struct native_function calls[MOST_NATIVE_CALLS]; /* innermost first, without the VM's frame */
    size_t count;                                    /* 0 if the sample is in the VM's own code */
    struct native_frame frame;                       /* the VM's frame, or the last one reached */
    bool is_at_root; /* The thread's first function was reached, with no frame of the VM on the way.
                      */

    /* The state is that of the innermost call that is not CPU_RUNTIME, if any. The symbol is that
     * of the outermost named call, which is the helper that the VM's code called. If no frame of
     * the VM was found, it is that of the innermost named call. */
    enum cpu_state state;
    const char *symbol;
};

/* Unwinds to the first frame that is in a generated mapping, or for whose frame_address `is_vm`
 * returns true, as it should for the interpreter. `is_vm` may be NULL. Returns whether it found
 * one. */
bool unwind_to_vm(const struct sample *sample, bool (*is_vm)(void *data, uint64_t address),
                  void *data, struct native_stack *stack);

/* Does the same from `start`, for a reader that has stepped over a frame by itself. */
bool unwind_from(const struct sample *sample, struct native_frame start,
                 bool (*is_vm)(void *data, uint64_t address), void *data,
                 struct native_stack *stack);

/* ---- For the probe's core ------------------------------------------------------------------ */

struct unwinder *unwinder_open(struct target *target, const struct state_pattern *symbol_states);
void unwinder_close(struct unwinder *unwinder);

#endif
