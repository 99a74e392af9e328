/* How to get from the registers at one instruction to those of the caller. It is what .eh_frame
 * says there, in a form that is small enough to cache and quick to follow. */
#ifndef PROBE_RECIPE_H
#define PROBE_RECIPE_H

#include "agent/probe/sampler/sample.h"
#include "agent/probe/target/module.h"

enum { BASE_CFA = REGISTERS, BASE_UNKNOWN };

/* A value is a base and an offset, or the word of the stack at that sum. */
struct recipe_value {
    int32_t offset;
    uint8_t base; /* a register, or one of those above */
    bool is_on_stack;
};

struct recipe {
    bool is_known;
    bool is_root;                      /* The function has no caller. */
    struct recipe_value stack_pointer; /* the caller's, which DWARF calls the CFA */
    struct recipe_value restored[RESTORED_REGISTERS];
};

/* The recipe is not known if the module, which may be NULL, has no unwind data for the address. */
struct recipe recipe_at(struct module *module, uint64_t address);

/* Gives the recipe of a function that keeps a frame pointer. */
struct recipe recipe_for_frame_pointer(void);

/* Fills in the caller's registers, with 0 for those that it cannot tell. */
void recipe_follow(const struct recipe *recipe, const struct sample *sample,
                   const uint64_t registers[REGISTERS], uint64_t caller[REGISTERS]);

#endif
