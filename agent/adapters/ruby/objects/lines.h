/* Decodes the table that gives each instruction of an iseq its line. */
#ifndef RUBY_LINES_H
#define RUBY_LINES_H

#include "../layout.h"

/* A copy of that table, in the store. It is empty if it could not be read. */
struct lines {
    const struct line_entry *entries;
    const struct line_index *index;
    uint32_t count;
};

/* `words` is the length of the bytecode that `body` has. */
struct lines ruby_read_lines(const struct ruby *ruby, uint64_t body, uint64_t words);

/* Gives the line of one of those words, or 0. */
uint32_t ruby_line_at(struct lines lines, uint64_t word);

#endif
