/* The state of OPcache's JIT: whether it is on, its buffer, its traces and its blacklist. */
#ifndef PHP_JIT_H
#define PHP_JIT_H

#include "agent/adapters/php/objects/functions.h"

enum jit_mode {
    JIT_UNKNOWN,
    JIT_TRACING,
    JIT_FUNCTIONS,
    /* It is off, because: */
    JIT_WITHOUT_OPCACHE,
    JIT_OPCACHE_DISABLED,
    JIT_DISABLED_IN_CLI,
    JIT_SETTING_OFF,
    JIT_WITHOUT_BUFFER,
    JIT_EXECUTOR_REPLACED,
    JIT_MODES
};

struct trace {
    uint32_t id, parent, exit_count;
    struct span code;
    uint64_t function, first_instruction; /* of a root trace */
    uint64_t exits;
};

struct jit {
    const struct layout *layout;
    enum jit_mode mode;
    const char *replacer; /* the module that has replaced the executor */
    struct span buffer;
    uint64_t next_free;          /* in the buffer */
    uint64_t records, exit_size; /* These are 0 until there is a trace to tell them by. */
    uint64_t largest_trace;
    VECTOR(struct trace) traces; /* in the order of their addresses */
};

/* The settings seldom change, so a poll reads them only until they are known. */
void php_jit_read_mode(struct jit *jit);
void php_jit_poll(struct jit *jit);
void php_jit_close(struct jit *jit);

static inline bool jit_is_off(const struct jit *jit)
{
    return jit->mode > JIT_FUNCTIONS;
}

/* Says whether the buffer lacks room for code of a size that the program needs. */
bool php_jit_is_full(const struct jit *jit);

/* Gives the value of an entry of php.ini, or NULL. */
const char *php_jit_setting(const struct jit *jit, const char *name);

const struct trace *php_jit_trace_at(const struct jit *jit, uint64_t address);

/* Gives the instruction at which the interpreter goes on after an exit, or 0. */
uint64_t trace_exit_instruction(const struct jit *jit, const struct trace *trace, uint32_t number);

/* Gives the number of the first exit from `number` on that leads to a side trace, or the count. */
uint32_t trace_next_linked_exit(const struct jit *jit, const struct trace *trace, uint32_t number);

/* Says whether the JIT has given up on starting a trace at an instruction. */
bool php_jit_has_blacklisted(const struct jit *jit, const struct php_function *function,
                             uint64_t instruction);

#endif
