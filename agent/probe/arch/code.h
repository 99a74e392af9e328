/* What the probe learns from machine code itself: how to leave a function that has no unwind data,
 * and the text of an instruction. */
#ifndef PROBE_CODE_H
#define PROBE_CODE_H

#include "agent/probe/arch/recipe.h"
#include "agent/probe/target/target.h"

struct callees {
    bool (*never_returns)(void *data, uint64_t function);
    void *data;
};

/* Follows the code from an address to a return, and notes what happens to the stack on the way. The
 * recipe is not known if it finds none, and is a root's if there can be none. */
struct recipe code_recipe(struct target *target, uint64_t address, const struct callees *callees);

/* For a function that keeps a frame pointer, gives how far above SP that points at its first call.
 */
bool code_frame_size(struct target *target, uint64_t function, uint64_t *size);

/* Says whether an address follows a call, as a return address must. */
bool code_follows_call(struct target *target, uint64_t address);

enum { LONGEST_INSTRUCTION = 15 };

struct instruction_facts {
    size_t size;
    uint64_t destination; /* of a direct call or jump, or 0 */
    uint64_t constant;    /* that it holds, or the address that it names relative to itself, or 0 */
    bool is_call, ends_path; /* After the second, the next instruction is not run. */
};

/* Decodes the target's instruction at an address, or gives false. */
bool code_facts(struct target *target, uint64_t address, struct instruction_facts *facts);

struct instruction_text {
    size_t size;
    char bytes[2 * LONGEST_INSTRUCTION + 1]; /* in hexadecimal */
    char text[128];
    uint64_t destination; /* of a direct call or jump, or 0 */
};

/* Decodes the instruction at the start of `code`, which the target has at `address`. A constant may
 * be the program's data, so one that is neither small nor an address becomes question marks. What
 * is no instruction becomes one byte of question marks. */
struct instruction_text code_text(struct target *target, uint64_t address, const uint8_t *code,
                                  size_t size);

#endif
