/* Which functions of two sides are the same, though they have moved or were edited. */
#ifndef TUI_FUNCTION_MATCHING_H
#define TUI_FUNCTION_MATCHING_H

#include "tui/base/tuples.h"
#include "tui/reports/diff/file_matching.h"
#include "tui/reports/diff/side.h"

/* It begins as zeros. */
struct function_matching {
    struct file_matching files;
    struct texts texts;
    struct tuples keys; /* their numbers are those of `entries` */
    VECTOR(struct matched_function) entries;
};

/* Gives an allocated list of the entry for each function of a process, whose session the files have
 * taken. Of each stack, `times` has the time with callees. */
uint32_t *function_matching_add(struct function_matching *matching, const struct process *process,
                                enum side side, const double *times);

/* Once all are added, this gives an allocated list of a number for each entry, which is the same
 * for those that match. None is as high as the count of entries. */
uint32_t *function_matching_solve(struct function_matching *matching);

void function_matching_free(struct function_matching *matching);

#endif
