/* Tells which JIT is on, and reads its code size and statistics from memory. */
#ifndef RUBY_JIT_STATE_H
#define RUBY_JIT_STATE_H

#include "../jits/memory.h"
#include "../objects/interpreter.h"

struct jit_state {
    const struct jit *jit; /* NULL until one is on, which may happen at any time */
    uint64_t call_threshold;
    uint32_t traced_events;
    bool are_constants_changing;
    uint64_t constant_changes, constants_read_at;

    /* These are addresses of variables, or 0 in a Ruby without symbols. */
    uint64_t yjit_flag, zjit_flag, threshold, exits, constant_counter;

    struct jit_memory memory;
    struct statistics statistics;
    bool is_explained;
};

void ruby_jit_open(struct jit_state *state, const struct ruby *ruby,
                   const struct interpreter *interpreter);
void ruby_jit_close(struct jit_state *state);

void ruby_jit_poll(struct jit_state *state, const struct ruby *ruby);
void ruby_jit_refresh(struct jit_state *state, const struct ruby *ruby,
                      const struct interpreter *interpreter);

#endif
