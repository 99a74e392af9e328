/* Counts deoptimisations from outside, by a breakpoint, and the recompilations that it can see. */
#ifndef NODE_EXIT_TABLES_H
#define NODE_EXIT_TABLES_H

#include "agent/adapters/node/objects/units.h"
#include "agent/adapters/node/x86_64.h"

enum { EXIT_REGISTERS = 1 << EXIT_KIND_REGISTER | 1 << EXIT_ADDRESS_REGISTER };

struct exit_tables {
    struct units *units;
    uint64_t breakpoint; /* the function through which every deoptimisation goes, or 0 */
    struct symbol reasons;

    uint64_t look;       /* counts the samples and the searches of the code */
    struct cache *known; /* the id of optimised code that was met, by its start */
    struct cache *jobs;  /* by function and job */
    struct cache *last;  /* the reason of a function's last exit */
    struct cache *rows;  /* by code and exit */
};

void v8_exit_tables_open(struct exit_tables *tables, struct units *units);

void v8_count_exit(struct exit_tables *tables, const struct sample *hit);

/* Takes a piece of code that was met, for the tables in `data`. Add to `look` before each search or
 * sample, since code that is found together is of no known order. */
void v8_count_code(void *data, const struct code *code);

#endif
