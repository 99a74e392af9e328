/* Decodes the table that gives each instruction of an iseq its line. */
#ifndef RUBY_LINES_H
#define RUBY_LINES_H

#include "../layout.h"

/* Gives the line of a word of the bytecode that `body` has, or 0. */
uint32_t ruby_read_line(const struct ruby *ruby, uint64_t body, uint64_t word);

#endif
