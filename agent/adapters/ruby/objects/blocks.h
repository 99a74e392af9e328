/* Reads YJIT's blocks, each of which is the machine code for a short run of an iseq's bytecode. */
#ifndef RUBY_BLOCKS_H
#define RUBY_BLOCKS_H

#include "functions.h"

struct block {
    struct span code, bytecode;
};

/* Shows `visit` each block of an iseq, until it returns false. `region` is where YJIT's code
 * starts. Each block costs reads, so those that start nearest to `pc` come first. Rust orders a
 * struct's fields as it likes, so a block that fails its checks is left out. */
void ruby_each_block(const struct ruby *ruby, const struct iseq *iseq, uint64_t region, uint64_t pc,
                     bool (*visit)(void *data, struct block block), void *data);

#endif
