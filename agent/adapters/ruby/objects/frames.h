/* Ruby's frames, which are on a stack of its own, and the threads and fibers that have them. */
#ifndef RUBY_FRAMES_H
#define RUBY_FRAMES_H

#include "../layout.h"

#include <stdatomic.h>

/* This is how a frame begins in every release. A C method's has no iseq. */
struct frame {
    uint64_t pc, sp, iseq, self, env;
};

struct context {
    uint64_t address, thread;
    struct span values; /* all of its stack */
    struct span frames; /* from the innermost on */
    struct span native; /* the stack that its C functions use */
    uint64_t fiber, resumer, resumed;
};

/* Reads what changes from a sample's copies. A thread that waits is also read as it is. */
struct view {
    const struct ruby *ruby;
    const struct sample *sample;
};

bool ruby_view_read(struct view view, uint64_t address, void *bytes, size_t size);

/* Reads a word of a frame's environment, which may have moved to the heap, where it stays put. */
uint64_t ruby_view_word(struct view view, uint64_t address);

bool ruby_view_context(struct view view, uint64_t address, struct context *context);

enum { THREAD_HINTS = 2048, MOST_RACTORS = 12 };

struct threads {
    /* Only these are read while a stack is captured. */
    const struct ruby_layout *layout;
    _Atomic uint64_t running[MOST_RACTORS]; /* the variables that have the contexts with a GVL */
    _Atomic uint64_t hints[THREAD_HINTS];   /* the last context of a tid with this remainder */

    struct address_map by_tid;
    uint32_t growth; /* of the scheduler's fields, in later patches of Ruby 4.0 */
};

/* Sets the VM's address once Ruby has made its first thread. */
void ruby_threads_open(struct threads *threads, struct ruby *ruby);
void ruby_threads_close(struct threads *threads);

/* Copies the frames and values of the sampled fiber, and of those that have resumed it. */
void ruby_capture(const struct threads *threads, const struct sample *sample,
                  struct capture *capture);

/* Finds the context that a sample ran in. If it was not captured, this still learns its thread. */
bool ruby_context_of(struct threads *threads, struct view view, struct context *context);

/* These go from the probe's id of a thread to Ruby's record of it and back, or give 0. */
uint64_t ruby_thread_with(struct threads *threads, const struct ruby *ruby, pid_t tid);
pid_t ruby_tid_of(const struct threads *threads, const struct ruby *ruby, uint64_t thread);

#endif
