/* Follows a sample from its innermost frame to the JavaScript that the work was for. */
#ifndef NODE_WALK_H
#define NODE_WALK_H

#include "agent/adapters/node/reader/resolver.h"
#include "agent/probe/reader.h"

struct walker {
    struct target *target;
    struct module *module; /* the one that holds V8 */
    bool has_names;        /* for its builtins */
    struct resolver resolver;
};

enum { MOST_ARGUMENTS = 3 };

/* What a sample was doing, and for whom. */
struct activity {
    enum cpu_state state;
    const char *symbol; /* the builtin or native function that JavaScript called */
    bool is_in_builtin; /* and not in anything that one called */
    char opcode[64];
    enum tier tier; /* TIERS if it is not known */
    struct location location;
    struct code code;                   /* that of the function's frame, unless it is interpreted */
    uint64_t closure;                   /* that of the frame, if it is optimised */
    uint64_t arguments[MOST_ARGUMENTS]; /* the last ones, last first, of a call into C++ */
};

/* Without a layout it tells only the state and the symbol. */
void v8_walk(struct walker *walker, const struct sample *sample, bool has_layout,
             struct activity *activity);

#endif
