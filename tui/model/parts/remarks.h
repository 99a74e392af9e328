/* What the host has said in words: help for its tables, and notes on how to read them. */
#ifndef TUI_REMARKS_H
#define TUI_REMARKS_H

#include "tui/model/parts/table.h"

/* What the host has said of a table or of a label's text. */
struct explanation {
    uint32_t table,
        label; /* the texts of a table's name and of a label, or 0 for the table itself */
    char *help;
    enum unit unit;
};

struct note {
    const char *table; /* NULL: about the whole process */
    enum source_kind source;
    char *said;       /* NULL: taken back */
    const char *text; /* the same, or NULL while the other source speaks for that table */
};

struct remarks {
    VECTOR(struct explanation) explanations;
    struct map explained; /* the texts of a table's name and a label */
    VECTOR(struct note) notes;
    char *distortion; /* why its CPU time is not what it would be unwatched, or NULL */
};

/* Takes over the help, in place of what was said of the same thing. */
void remarks_explain(struct remarks *remarks, struct explanation explanation);

/* What has been said of a table and a label, by their texts; NULL if nothing. */
const struct explanation *remarks_explanation(const struct remarks *remarks, uint32_t table,
                                              uint32_t label);

/* The note on a table, or with NULL the first on the process; NULL if there is none. */
const char *remarks_note(const struct remarks *remarks, const char *table);

/* Gives each distinct note in turn, that on distortion first, and then NULL. `next` starts at 0. */
const char *remarks_next_note(const struct remarks *remarks, size_t *next);

void remarks_free(struct remarks *remarks);

#endif
