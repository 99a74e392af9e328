/* Tells the probe which JIT is on, and fills the tables of its code size and statistics. */
#ifndef RUBY_OUTSIDE_H
#define RUBY_OUTSIDE_H

#include "../objects/interpreter.h"
#include "memory.h"

struct jit_state {
    const struct jit *jit; /* NULL until one is on, which may happen at any time */
    uint64_t call_threshold;
    struct span generated;     /* All of its code lies within this. */
    uint64_t code_collections; /* It changes when code has been freed. */
    uint64_t any_iseq;         /* A TracePoint leaves its mark in all of them. */
    uint32_t traced_events;
    bool are_constants_changing;
    uint64_t constant_changes, constants_read_at;

    /* These are addresses of variables, or 0 in a Ruby without symbols. */
    uint64_t yjit_flag, zjit_flag, threshold, exits, constant_counter;

    struct jit_memory memory;
    struct statistics statistics;
    bool is_explained, is_worker;
};

void ruby_jit_open(struct jit_state *state, const struct ruby *ruby,
                   const struct interpreter *interpreter);
void ruby_jit_close(struct jit_state *state);

/* Tells whether tracing or a lack of memory keeps all code from running compiled. */
bool ruby_jit_is_ruined(const struct jit_state *state);

void ruby_jit_poll(struct jit_state *state, const struct ruby *ruby);
void ruby_jit_refresh(struct jit_state *state, const struct ruby *ruby,
                      const struct interpreter *interpreter);

#endif
