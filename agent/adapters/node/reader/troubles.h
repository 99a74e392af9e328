/* Lists what can be seen of a function from outside, but that a sample's labels cannot say. */
#ifndef NODE_TROUBLES_H
#define NODE_TROUBLES_H

#include "agent/adapters/node/reader/walk.h"

struct troubles {
    struct resolver *resolver;
    struct map_loader *maps;
    uint32_t bytecode_limit;

    uint64_t look;              /* counts the samples and the searches of the code */
    struct address_map known;   /* the id of optimised code that was met, by its start */
    struct address_map jobs;    /* by function and job */
    struct address_map lookups; /* by function and line */
    struct address_map heat;    /* samples in optimised code, by function and line, 0 for all */
};

void v8_troubles_init(struct troubles *troubles, struct resolver *resolver,
                      struct map_loader *maps);

/* Forgets what it knows of the catalog's records. */
void v8_troubles_clear(struct troubles *troubles);

/* Takes a piece of code that a search has found, for the troubles in `data`. Add to `look`
 * before each search. */
void v8_troubles_see_code(void *data, const struct code *code);

/* Takes a sample that has a function, and the line that it is at. */
void v8_troubles_see_sample(struct troubles *troubles, const struct sample *sample,
                            const struct activity *activity, uint32_t line);

#endif
