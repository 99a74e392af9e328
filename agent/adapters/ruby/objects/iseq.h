/* Reads an iseq, which is the bytecode of one method, block or file, with its names and lines. */
#ifndef RUBY_ISEQ_H
#define RUBY_ISEQ_H

#include "layout.h"

#include <limits.h>

struct iseq {
    uint64_t address, body;
    struct span code;
};

struct iseq_names {
    char function[256];
    char file[PATH_MAX];
};

/* Returns false unless an iseq with bytecode is at the address now. */
bool ruby_iseq_read(const struct ruby *ruby, uint64_t address, struct iseq *iseq);

/* Returns false unless both names can be read. The file is absolute if the code came from one. */
bool ruby_iseq_names(const struct ruby *ruby, const struct iseq *iseq, struct iseq_names *names);

/* Gives the line of the instruction that `pc` lies in, or 0. */
uint64_t ruby_iseq_line(const struct ruby *ruby, const struct iseq *iseq, uint64_t pc);

/* What the JIT has made of an iseq. */
struct iseq_history {
    uint64_t calls; /* from the interpreter, while it had no entry */
    bool has_entry;
    bool is_known_to_jit; /* It may be compiled only for calls from other compiled code. */
};

struct iseq_history ruby_iseq_history(const struct ruby *ruby, const struct iseq *iseq);

#endif
