/* The state of the reader for PHP. */
#ifndef PHP_PHP_H
#define PHP_PHP_H

#include "agent/adapters/php/objects/code.h"

#define TIER_INTERPRETER "interpreter"
#define TIER_ROOT_TRACE "root trace"
#define TIER_SIDE_TRACE "side trace"
#define TIER_FUNCTION "function JIT"

struct php {
    struct layout layout;
    struct functions functions;
    struct jit jit;
    struct codes codes;
    struct cache *loops; /* of a function, by the address of its first instruction */
    pid_t sharer;        /* the process that counts the code which this one shares, or 0 */
    char title[32];

    /* The last walk leaves here its innermost function that is no builtin. */
    struct {
        const struct php_function *function; /* or NULL */
        const struct php_function *compiled; /* that, or the caller whose trace it is running in */
        uint64_t instruction;                /* or 0 */
        bool is_interpreted;                 /* It is the interpreter that runs it. */
    } innermost;
};

#endif
