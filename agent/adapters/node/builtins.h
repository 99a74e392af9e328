/* Tells what one of V8's builtins or native functions is for, by its name. */
#ifndef NODE_BUILTINS_H
#define NODE_BUILTINS_H

#include "agent/adapters/node/objects/engine.h"
#include "agent/probe/kit/store.h"

enum role {
    HELPER,      /* does work that is worth naming */
    GATE,        /* passes a call on, so what it called is the better name */
    HANDLER,     /* carries out one bytecode */
    INTERPRETER, /* is some other part of Ignition */
};

struct routine {
    const char *name; /* without "Builtins_" */
    enum role role;
    const char *opcode;              /* of a handler */
    const struct function *function; /* by its name in JavaScript, if it has one */
};

struct builtins {
    const struct engine *engine;
    struct cache *by_name;
    const char *wanted;
    struct known_address {
        uint64_t address, era;
        const struct routine *builtin;
    } known[512];
};

void v8_builtins_open(struct builtins *builtins, const struct engine *engine);

/* Takes a symbol, which may be NULL. A helper without a name stands in for what is not known. */
const struct routine *v8_builtin_named(struct builtins *builtins, const char *symbol);

/* Gives the builtin that is at an address, or NULL. */
const struct routine *v8_builtin_at(struct builtins *builtins, const struct sample *sample,
                                    uint64_t address);

#endif
