/* Tells what one of V8's builtins or native functions is for, by its name. */
#ifndef NODE_BUILTINS_H
#define NODE_BUILTINS_H

#include "agent/probe/kit/store.h"
#include "agent/adapters/node/objects/engine.h"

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
    struct store *store;
    struct cache *by_name;
    const char *wanted;
};

void v8_builtins_open(struct builtins *builtins, struct store *store);

/* Takes a symbol, which may be NULL. A helper without a name stands in for what is not known. */
const struct routine *v8_builtin_named(struct builtins *builtins, const char *symbol);

bool v8_is_builtin(const struct engine *engine, const struct sample *sample, uint64_t address);

#endif
