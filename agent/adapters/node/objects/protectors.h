/* Reads an isolate's protectors. Each says that some part of the language has not been tampered
 * with, so that builtins may take a fast path. Once it has been, the protector is off for good. */
#ifndef NODE_PROTECTORS_H
#define NODE_PROTECTORS_H

#include "agent/adapters/node/objects/engine.h"

struct protector {
    const char *root;     /* its name among the isolate's roots */
    const char *builtins; /* the patterns of those that are slow without it, as users know them */
    const char *breach;   /* what a program does to turn it off */
};

enum { PROTECTORS = 7 };

extern const struct protector v8_protectors[PROTECTORS];

bool v8_protector_is_off(struct engine *engine, uint64_t isolate,
                         const struct protector *protector);

#endif
