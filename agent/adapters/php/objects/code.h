/* Tells which instruction of PHP a piece of machine code is of.
 *
 * The JIT keeps no table for that. But its code holds the address of an instruction wherever it may
 * call a helper, and each exit names the instruction at which it leaves. These are the marks. */
#ifndef PHP_CODE_H
#define PHP_CODE_H

#include "agent/adapters/php/objects/jit.h"

struct mark {
    uint64_t address;
    uint64_t instruction; /* or any other constant, so a mark counts only within a function */
    uint64_t exit;        /* where it jumps to if it is an exit, or 0 */
    struct span call;     /* that a constant was set for, or whose result an exit tests, if any */
    uint64_t end;         /* of the first jump after it that goes far away, or 0 */
};

struct code {
    struct span span;
    struct mark *marks; /* in the order of their addresses */
    size_t mark_count;
};

struct codes {
    const struct jit *jit;
    struct cache *traces;                /* by their address */
    struct cache *functions;             /* by the address of their first instruction */
    const struct php_function *function; /* that is being looked up */
};

void php_codes_open(struct codes *codes, const struct jit *jit);

/* Gives the trace around an address, or else this function's compiled code if that is. */
const struct code *php_code_at(struct codes *codes, uint64_t address,
                               const struct php_function *function);

/* Gives an instruction of the function that is on the line of the code at an address, or 0 if the
 * marks around that address leave the line open. */
uint64_t code_instruction(const struct codes *codes, const struct code *code, uint64_t address,
                          const struct php_function *function);

#endif
