/* Finds, or makes, what a member's texts, stacks, tables and rows are in a sum of processes.
 * Numbers never change on either side, so each answer is worked out once. */
#ifndef TUI_TRANSLATION_H
#define TUI_TRANSLATION_H

#include "tui/model/process.h"

/* The rows of a sum, by their table and labels. It begins as zeros. */
struct row_index {
    struct tuples keys;
    VECTOR(uint32_t) rows; /* by key: the row within its table */
};

/* The sum's numbers plus one, by the member's; 0 where none has been needed yet. */
typedef VECTOR(uint32_t) dictionary;

/* It begins as zeros. */
struct translation {
    uint64_t stream; /* of the member */
    const struct process *member;
    struct process *sum;
    struct row_index *index;
    dictionary texts, frames, stacks, tables;
    dictionary rows; /* by a row's first cell */
};

/* Must come before each use, since a replay that goes back makes the member anew. */
void translation_begin(struct translation *translation, const struct process *member,
                       struct process *sum, struct row_index *index);

uint32_t translate_text(struct translation *translation, uint32_t text);
struct table *translate_table(struct translation *translation, const struct table *table);

/* Gives NONE for a row that does not exist in the member. */
uint32_t translate_row(struct translation *translation, const struct table *table, uint32_t row);

/* Returns an allocated slice of the table's history, whose rows may be in any order. */
struct slice translate_slice(struct translation *translation, const struct table *table,
                             const struct slice *slice);

/* Gives SIZE_MAX if the sum has too many rules. */
size_t translate_rule(struct translation *translation, size_t rule);

/* Makes a copy without a share, or returns false if the sum has no room for its rule. */
bool translate_finding(struct translation *translation, const struct finding *finding,
                       struct finding *copy);

/* These give the sum all of the member's help and compiled code that it lacks. */
void translate_explanations(struct translation *translation);
void translate_code(struct translation *translation);

/* Gives a sum the pid, the names and the start of its first member. */
void process_take_identity(struct process *sum, const struct process *first);

/* Notes in a sum's table what holds for one of its members'. */
void table_add_flags(struct table *sum, const struct table *member);

void translation_free(struct translation *translation);
void row_index_free(struct row_index *index);

#endif
