/* A program or library that the target has mapped, read from the very file that it mapped. All
 * addresses are the target's. A module whose file cannot be read has no symbols and no functions,
 * and the same goes for a NULL module. */
#ifndef PROBE_MODULE_H
#define PROBE_MODULE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The addresses from `start` up to but not including `end`. */
struct span {
    uint64_t start, end;
};

static inline bool span_has(struct span span, uint64_t address)
{
    return address >= span.start && address < span.end;
}

/* A module, and the names of its symbols, stay valid for as long as the target is open. */
struct module {
    char *path;       /* as the target sees it, without " (deleted)" */
    const char *name; /* the last part of the path */
    struct span span; /* all that it takes up, with its zeroed data */
    struct span text; /* its executable part */
    uint64_t bias;    /* an address of the target, less the same address in the file */
    struct module_file *file;
};

struct symbol {
    const char *name; /* as it is in the file, so perhaps mangled */
    uint64_t address, size;
};

/* Looks in .dynsym by its hash table, or in .symtab if the program is linked statically. Returns 0
 * if the module does not define the name. */
uint64_t module_export(struct module *module, const char *name);

/* Looks in .dynsym and then through all of .symtab, which can take milliseconds. */
uint64_t module_symbol(struct module *module, const char *name);

/* Gives the first symbol whose name has this prefix, in .dynsym and then .symtab. */
bool module_symbol_with_prefix(struct module *module, const char *prefix, struct symbol *symbol);

/* Gives the function symbol that covers an address, and never one that is merely near it. */
bool module_symbol_at(struct module *module, uint64_t address, struct symbol *symbol);

bool module_has_symtab(struct module *module);

/* Gives the addresses of a section such as ".rodata", or an empty span. Once the file has been
 * replaced, only ".rodata" and ".data.rel.ro" may be known, as the whole segment around them. */
struct span module_section(struct module *module, const char *name);

/* These give the functions that have an entry in .eh_frame, which stripping keeps. They are
 * numbered in the order of their addresses, and one that cannot be read is an empty span. */
size_t module_function_count(struct module *module);
struct span module_function(struct module *module, size_t index);

/* Gives true and the function around an address, or false and the gap between two functions. */
bool module_function_at(struct module *module, uint64_t address, struct span *span);

/* Gives the address of what an ELF note with this owner holds, or 0. */
uint64_t module_note(struct module *module, const char *owner);

/* ---- For the probe's core ------------------------------------------------------------------ */

struct image;

/* Takes over the image. */
struct module *module_open(const char *path, const struct image *image);
void module_close(struct module *module);

/* Gives back the memory that look-ups have taken up since the last call. */
void module_release(struct module *module);

/* Gives the address in the module of an offset in its file, or 0. */
uint64_t module_address_of_offset(const struct module *module, uint64_t offset);

/* Gives the last address up to this one at which a function symbol starts, or else the module's
 * bias. It touches no page of the file, so it makes a cheap key for a cache. */
uint64_t module_symbol_before(struct module *module, uint64_t address);

/* Gives libdw's view of the unwind data, or NULL. Its addresses are the file's own. */
struct Dwarf_CFI_s *module_unwind_data(struct module *module);

#endif
