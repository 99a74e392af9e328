/* Steps through the frames of a Lua thread, and through those that a trace has inlined. */
#ifndef JITTOP_LUAJIT_CURSOR_H
#define JITTOP_LUAJIT_CURSOR_H

#include "../objects/vm.h"
#include "agent/probe/kit/stack.h"

/* A cursor is at one frame. */
struct cursor {
    struct luajit *vm;
    const struct sample *sample; /* or NULL */
    const struct thread *thread; /* or NULL, and then only a trace's frames are known */
    uint64_t time;

    uint64_t base;
    const struct site *site; /* or NULL, and then the frame's closure tells what it is */
    const char *builtin;     /* or its link has told that */
    bool is_near;            /* The site only stands for several lines. */
    bool is_stitched;        /* The frame that was left was called from the end of a trace. */

    /* The frames above `trace_base` exist only in a snapshot. */
    const struct trace *trace; /* or NULL */
    struct snapshot snapshot;
    uint64_t trace_base;
    bool is_leaving_trace; /* so that its frames have no tier any more */
};

/* Puts a cursor at a checkpoint's innermost frame. Without a thread any base will do. */
void luajit_enter_trace(struct cursor *at, const struct trace *trace, struct checkpoint checkpoint,
                        uint64_t trace_base);

/* Gives the word that is, or after an exit would be, at an address of the stack, or 0. */
uint64_t luajit_slot_at(const struct cursor *at, uint64_t address);

/* Reads the closure of the frame with this base. */
bool luajit_closure_at(const struct cursor *at, uint64_t base, struct closure *closure);

/* Tells whether the frame with this base is of the function that has the site, if any. */
bool luajit_is_frame_of(const struct cursor *at, uint64_t base, const struct site *site);

/* Moves to the caller. Returns false if that cannot be told. */
bool luajit_step_out(struct cursor *at);

/* Tells whether the cursor has left the thread's outermost frame. */
bool luajit_is_at_bottom(const struct cursor *at);

/* Describes the frame. A C function that no module names has no function, like any native frame.
 * Returns false if the frame cannot be told. */
bool luajit_describe_frame(const struct cursor *at, struct stack_frame *frame);

#endif
