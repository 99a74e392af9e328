/* The symbol tables of an image. They are read where they lie, since a VM can have 150,000 symbols.
 * Addresses here are the file's own. */
#ifndef PROBE_SYMBOLS_H
#define PROBE_SYMBOLS_H

#include "agent/probe/target/image.h"
#include "base/memory.h"

struct symbol_table {
    struct bytes entries, names;
};

struct symbols {
    const struct image *image;
    struct symbol_table dynamic, full;
    struct bytes gnu_hash;
    bool is_indexed;
    VECTOR(struct function_start) functions; /* by address, once one has been asked for */
};

struct symbol_entry {
    const char *name;
    uint64_t address, size;
};

void symbols_open(struct symbols *symbols, const struct image *image);
void symbols_close(struct symbols *symbols);

bool symbols_find_export(const struct symbols *symbols, const char *name,
                         struct symbol_entry *found);

/* Gives the next defined symbol whose name begins with these `length` bytes, of which the last may
 * be the NUL. The cursor starts at 0 and runs through .dynsym and then .symtab. */
bool symbols_next(const struct symbols *symbols, size_t *cursor, const char *prefix, size_t length,
                  struct symbol_entry *found);

uint64_t symbols_function_before(struct symbols *symbols, uint64_t address);
bool symbols_find_function(struct symbols *symbols, uint64_t address, struct symbol_entry *found);

#endif
