/* Counts the JVM's machine code: by profile, by heap, and how often a method was compiled again. */
#ifndef HOTSPOT_CODE_H
#define HOTSPOT_CODE_H

#include "agent/adapters/hotspot/objects/steps.h"

struct amount {
    uint64_t count, bytes;
};

struct code_table {
    struct code_index *index;
    struct amount seen;   /* all compiled methods that were found */
    struct amount unseen; /* those that the JVM counts besides */
    struct address_map versions;
    bool is_following; /* The first walk is over, so what appears is new. */
};

/* Opens the index's cache as its observer, and counts what that holds. */
void hotspot_code_open(struct code_table *table, struct code_index *index);
void hotspot_code_close(struct code_table *table);
void hotspot_code_refresh(struct code_table *table);

#endif
