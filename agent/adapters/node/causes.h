/* Gives a sample the reason why it was slow, and keeps what was seen at each line that has one. */
#ifndef NODE_CAUSES_H
#define NODE_CAUSES_H

#include "agent/adapters/node/evidence.h"
#include "agent/adapters/node/objects/protectors.h"
#include "agent/adapters/node/tables/flags.h"

struct causes {
    struct walker *walker;
    const struct settings *settings;
    struct cache *by_symbol, *by_line;
    const char *symbol; /* that is being looked up */

    /* These tell of the last sample. */
    enum trouble trouble;
    struct observations *line;
};

void v8_causes_open(struct causes *causes, struct walker *walker, const struct settings *settings);

/* Takes the sample that the walker has just walked. */
const struct cause *v8_classify(struct causes *causes, const struct sample *sample,
                                const struct stack *stack);

#endif
