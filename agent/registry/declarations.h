/* Help, ratios, notes and rules. The agent only passes them on, so each is kept as its frame. */
#ifndef AGENT_DECLARATIONS_H
#define AGENT_DECLARATIONS_H

#include "proto/writer.h"

struct declaration;

struct declarations {
    void *tree;                 /* by subject, for tsearch */
    struct declaration *newest; /* the list runs back from here, by revision */
    uint64_t revision;
    size_t count, rule_count;
};

/* Says that no rows in this table means zero. */
void declare_complete(const char *table);

/* Writes a piece of what is newer than `*revision`, and moves that on. */
void declarations_write(const struct declarations *declarations, uint64_t *revision, size_t piece,
                        struct buffer *out);

#endif
