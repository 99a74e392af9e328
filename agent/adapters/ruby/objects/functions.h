/* Names what a frame runs: an iseq, which is the bytecode of one method, block or file, or else a
 * method that is written in C. The names are those of Ruby 3.4's backtraces. */
#ifndef RUBY_FUNCTIONS_H
#define RUBY_FUNCTIONS_H

#include "agent/probe/kit/ranges.h"
#include "frames.h"
#include "lines.h"

#include <limits.h>

enum iseq_type {
    ISEQ_FILE,
    ISEQ_METHOD,
    ISEQ_BLOCK,
    ISEQ_CLASS,
    ISEQ_RESCUE,
    ISEQ_ENSURE,
    ISEQ_EVAL
};

/* A deep stack has too many functions to read each of them again in every drain. So one that has
 * lasted is trusted for a part of its age, unless it is the innermost iseq. */
struct age {
    uint64_t stamp;
    uint64_t first_seen, checked;
};

struct iseq {
    struct age age;
    uint64_t address, body;
    struct span code;
    enum iseq_type type;
    const struct function *function;
    bool lacks_class; /* No frame has shown its method yet. */
    unsigned searches;
    struct lines lines;
};

struct functions {
    const struct ruby *ruby;
    struct cache *iseqs, *methods;
    struct ranges by_code; /* the addresses of the iseqs that were met, by their bytecode */
    char launchers[PATH_MAX];
};

void ruby_functions_open(struct functions *functions, const struct ruby *ruby);

/* Gives the iseq of a frame, or NULL if it has been freed since. It is read anew unless `pc` lies
 * in it or just past it, so 0 makes sure. */
struct iseq *ruby_iseq_of(struct functions *functions, struct view view, const struct frame *frame,
                          uint64_t pc);

/* Gives the iseq that `pc` lies in, among those that frames have shown, or NULL. */
struct iseq *ruby_iseq_around(struct functions *functions, struct view view, uint64_t pc);

static inline bool ruby_iseq_has(const struct iseq *iseq, uint64_t pc)
{
    return iseq && pc && pc >= iseq->code.start && pc <= iseq->code.end;
}

/* Gives the line of the instruction that `pc` lies in, or 0. */
uint32_t ruby_iseq_line(const struct iseq *iseq, uint64_t pc);

/* What the JIT has made of an iseq. */
struct iseq_history {
    uint64_t calls; /* from the interpreter, while it had no entry */
    bool has_entry;
    bool is_known_to_jit; /* It may be compiled only for calls from other compiled code. */
};

struct iseq_history ruby_iseq_history(const struct ruby *ruby, const struct iseq *iseq);

bool ruby_is_c_method(const struct ruby *ruby, uint64_t method);

/* Gives the function of a method entry that has C code, or NULL. */
const struct function *ruby_c_method(struct functions *functions, uint64_t address);

/* Gives the method entry that an environment has, or 0. */
uint64_t ruby_method_in(struct view view, uint64_t env);

#endif
