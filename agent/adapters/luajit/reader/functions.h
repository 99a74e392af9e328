/* Finds the Lua function around an instruction, and names it. Functions are read anew each time,
 * since the collector frees them and uses their memory again. */
#ifndef JITTOP_LUAJIT_FUNCTIONS_H
#define JITTOP_LUAJIT_FUNCTIONS_H

#include "../place.h"
#include "states.h"

/* An instruction of a Lua function. */
struct position {
    uint64_t function; /* the address of its prototype; 0 if there is no such instruction */
    unsigned index;
};

struct functions {
    const struct states *states;
    struct address_map chunks; /* by the address of a chunk's name */
};

void luajit_functions_open(struct functions *self, const struct states *states);
void luajit_functions_free(struct functions *self);

struct position luajit_position_of(const struct functions *self, uint64_t address);

/* Gives the start of the function whose constants are at this address. */
struct position luajit_position_by_constants(const struct functions *self, uint64_t constants);

/* Tells whether the prototype at this address is one of LuaJIT's own, such as table.remove. */
bool luajit_is_builtin(const struct functions *self, uint64_t address);

instruction luajit_instruction_at(const struct functions *self, struct position position);

/* Returns false if the function is gone. */
bool luajit_name_position(struct functions *self, struct position position,
                          struct place_names *names);

static inline uint64_t address_of(struct position position)
{
    return position.function + sizeof(struct prototype) + position.index * sizeof(instruction);
}

#endif
