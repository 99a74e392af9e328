/* Declares a VM's help and rules, which adapters and readers keep as arrays. */
#ifndef JITTOP_ADAPTERS_DECLARE_H
#define JITTOP_ADAPTERS_DECLARE_H

#include <jittop.h>

/* The protocol's header has this too, but an adapter needs only the public one. */
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

struct help {
    const char *name; /* the text of a label, or NULL for the table itself */
    const char *text;
};

/* Describes rows that count things. Call jittop_describe for one that has another unit. */
void declare_help(const char *table, const struct help *rows, size_t count);

void declare_rules(const jittop_rule *rules, size_t count);

#define DECLARE_HELP(table, array) declare_help(table, array, COUNT_OF(array))
#define DECLARE_RULES(array) declare_rules(array, COUNT_OF(array))

#endif
