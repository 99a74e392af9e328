/* The Lua threads that a native thread is running: a coroutine, the one that resumed it, and so on.
 * Their stacks are on the heap, so they are captured while the native thread stands still. */
#ifndef JITTOP_LUAJIT_THREADS_H
#define JITTOP_LUAJIT_THREADS_H

#include "interpreter.h"

enum { MOST_THREADS = 10 };

/* The pointers lead into a sample's copies. */
struct running {
    uint64_t global; /* 0 if nothing was captured */
    const struct global_state *state;
    const struct c_calls *calls;
    const struct compiler *compiler;
    const struct thread *threads[MOST_THREADS]; /* innermost first */
    size_t count;
    bool is_whole; /* No thread is missing beyond the last. */
};

void luajit_capture(const struct interpreter *interpreter, const struct sample *sample,
                    struct capture *capture);

/* Finds all of that again in what was captured. */
struct running luajit_running(const struct interpreter *interpreter, const struct sample *sample);

/* Gives the native frame by which a thread has last entered the VM, or 0 if it is not running. */
static inline uint64_t entry_of(const struct thread *thread)
{
    enum { FLAGS = 3 };
    return thread->entry & ~(uint64_t)FLAGS;
}

/* Tells whether a frame of the thread can begin at this address. */
static inline bool is_base_in(const struct thread *thread, uint64_t base)
{
    return base % SLOT == 0 && base >= thread->stack + 2 * SLOT &&
           base <= thread->stack + (uint64_t)thread->stack_slots * SLOT;
}

#endif
