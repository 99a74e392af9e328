/* Help, ratios, notes and rules. The agent only passes them on, so each is kept as its frame. */
#ifndef AGENT_DECLARATIONS_H
#define AGENT_DECLARATIONS_H

#include "proto/writer.h"

struct declaration {
    struct declaration *older, *newer;
    uint64_t revision;
    struct buffer frame;
    size_t subject_end; /* the frame's fields up to here say what it is about */
};

struct declarations {
    void *tree;                 /* by subject, for tsearch */
    struct declaration *newest; /* the list runs back from here, by revision */
    uint64_t revision;
    size_t count, rule_count;
};

/* Takes the draft's frame, and leaves in its place the one that is no longer needed. Returns 0,
 * -ENOSPC or -ENOMEM. */
int declarations_store(struct declarations *all, struct declaration *draft, bool is_rule);

/* Writes a piece of what is newer than `*revision`, and moves that on. */
void declarations_write(const struct declarations *declarations, uint64_t *revision, size_t piece,
                        struct buffer *out);

#endif
