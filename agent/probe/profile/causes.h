/* Makes a rule of each cause that occurs, and keeps the table "jittop.evidence". */
#ifndef PROBE_CAUSES_H
#define PROBE_CAUSES_H

#include "agent/probe/kit/cause.h"
#include "agent/probe/kit/stack.h"
#include "agent/probe/reader.h"

struct causes {
    struct address_map declared; /* by the hash of an id */
    struct address_map places;   /* by the hash of a cause and a place */
    struct address_map rows;     /* by the hash of a place and a sentence */
};

struct causes causes_open(void);
void causes_close(struct causes *causes);

/* Has the reader classify a sample, and explain it if its place is hot. Gives the id, or NULL. */
const char *causes_classify(struct causes *causes, const struct vm_reader *reader, void *state,
                            const struct sample *sample, const struct stack *stack);

#endif
