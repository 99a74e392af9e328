/* Turns what happened to optimised code into rows, alike from inside the process and from outside.
 */
#ifndef NODE_ROWS_H
#define NODE_ROWS_H

#include "agent/adapters/node/objects/catalog.h"
#include "agent/adapters/node/objects/code.h"

enum { MOST_INLINED = 8 };

struct resumption {
    int32_t opcode, offset; /* of the bytecode at which the interpreter goes on, or -1 */
};

/* Sites are compared byte by byte, so there is no padding. */
struct site {
    enum { EAGER_EXIT, LAZY_EXIT, INVALIDATION, REOPTIMIZATION } event;
    enum tier tier;
    struct resumption resumption;
    const struct js_function *function; /* that the code was compiled for, or NULL */
    struct {
        const struct js_function *function;
        int64_t offset;
    } frames[MOST_INLINED]; /* innermost first */
    char reason[REASON_SIZE];
};

/* Fills in the frames of a position in the code. */
void v8_site_locate(struct site *site, struct catalog *catalog, const struct code *code,
                    struct position position);

/* These give a row's count. The opcode and the function may be NULL. */
uint64_t *v8_exit_counter(const struct site *site, struct map_loader *maps, const char *opcode);
uint64_t *v8_function_counter(const char *table, const struct js_function *function,
                              struct map_loader *maps, const char *reason);

#endif
