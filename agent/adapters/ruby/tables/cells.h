/* Finds the cells that show one key of Ruby's statistics. */
#ifndef RUBY_CELLS_H
#define RUBY_CELLS_H

#include "jit.h"

/* What it takes to place a key, besides the key. */
struct ruby_facts {
    const struct jit *jit;
    int release; /* 304 for Ruby 3.4 */
    bool (*is_opcode)(const void *opcodes, const char *name);
    const void *opcodes;
    const char *folder; /* that relative paths start at */
};

enum { MOST_CELLS = 3 };

struct cells {
    uint64_t *items[MOST_CELLS];
    size_t count;
    bool is_level; /* They hold the key's value, and not its growth. */
};

/* `group` is as in ruby_statistics_set. An opcode or a reason gets no cell until it `has_occurred`,
 * since most never do. */
struct cells ruby_cells_for(const struct ruby_facts *ruby, const char *group, const char *key,
                            bool has_occurred);

/* Does what path_absolute does, but keeps a name that is no file's, such as "-e" or "(eval)".
 * It unwraps the "<internal:PATH>" by which RubyGems hides a file from warnings. */
const char *ruby_whole_path(char *buffer, size_t size, const char *folder, const char *path);

#endif
