/* Puts into words what V8's own structures show at a line that is in trouble. */
#ifndef NODE_EVIDENCE_H
#define NODE_EVIDENCE_H

#include "agent/adapters/node/objects/protectors.h"
#include "agent/adapters/node/tables/flags.h"
#include "agent/adapters/node/troubles.h"
#include "agent/adapters/node/walk.h"

enum { MOST_SIGHTINGS = 16 };

/* The last few different objects that samples found in a register. Any may have gone since. */
struct sightings {
    size_t count;
    uint64_t objects[MOST_SIGHTINGS];
};

/* What the samples of one line have shown. A megamorphic cache keeps no record of its own. */
struct observations {
    uint32_t accesses, looks, dictionaries, stray_indexes; /* The last two count among `looks`. */
    uint64_t optimized_samples;
    bool has_stray_read;
    enum dictionary_reason reason;
    uint64_t dictionary; /* the last such object */
    const struct protector *protector;
    struct sightings shapes, targets;
};

/* `line` is NULL for the troubles that need no observations. */
void v8_explain(struct walker *walker, const struct settings *settings, const struct stack *stack,
                enum trouble trouble, const struct observations *line, struct evidence *evidence);

#endif
