/* Finds the Lua function around an instruction, and names it. */
#ifndef JITTOP_LUAJIT_FUNCTIONS_H
#define JITTOP_LUAJIT_FUNCTIONS_H

#include "../tables/place.h"
#include "builtins.h"

/* This and a site are the store's, and so last for a drain. */
struct lua_function {
    uint64_t address; /* of its prototype */
    struct prototype prototype;
    const struct chunk *chunk;
    const struct function *function;
    bool has_file;
    unsigned checks; /* how often it was found to be still there */
};

/* An instruction of a Lua function. */
struct site {
    const struct lua_function *in;
    unsigned index;
    uint32_t line;        /* or 0 */
    instruction bytecode; /* as it was first seen, so a loop may have been patched since */
};

struct functions {
    const struct states *states;
    struct builtins *builtins;
    struct cache *chunks, *prototypes, *sites;
    uint64_t source_key; /* a hash of the name of the file that was read last, and its text */
    char *source;
};

void luajit_functions_open(struct functions *self, const struct states *states,
                           struct builtins *builtins);
void luajit_functions_free(struct functions *self);

/* These give NULL if no such thing is at the address, or may not have been there at `time`. */
const struct lua_function *luajit_function_at(const struct functions *self, uint64_t prototype,
                                              uint64_t time);
const struct site *luajit_site_at(const struct functions *self, uint64_t address, uint64_t time);

/* Gives the site at this index of a function, or NULL. */
const struct site *luajit_site_in(const struct functions *self, const struct lua_function *function,
                                  unsigned index);

/* Gives an instruction as it is now, or 0 past the function's end. */
instruction luajit_instruction_in(const struct functions *self, const struct lua_function *function,
                                  unsigned index);

uint32_t luajit_line_in(const struct functions *self, const struct lua_function *function,
                        unsigned index);

/* Tells whether a function is under jit.off. */
static inline bool luajit_is_excluded(const struct functions *self,
                                      const struct lua_function *function)
{
    return target_u8(self->states->target, function->address + offsetof(struct prototype, flags)) &
           JIT_IS_OFF_HERE;
}

/* Gives the name of the field or the global that an instruction uses, or false. */
bool luajit_key_in(const struct functions *self, const struct lua_function *function,
                   instruction bytecode, char *key, size_t size);

/* Spells a site as the module does, for the tables that both fill. */
void luajit_name_site(const struct site *site, struct place_names *names);

/* A cache of this type holds zeroed notes on the site at each address, until that is freed. Its
 * data is a `struct functions`. */
#define NOTES_ON_SITES(type)                                                                       \
    {                                                                                              \
        sizeof(type), luajit_stamp_notes, luajit_fill_notes                                        \
    }
uint64_t luajit_stamp_notes(void *functions, uint64_t address);
bool luajit_fill_notes(void *functions, uint64_t address, void *notes);

static inline uint64_t address_in(const struct lua_function *function, unsigned index)
{
    return function->address + sizeof(struct prototype) + index * sizeof(instruction);
}

#endif
