/* How much each row of one table grew, and when. It is a list of slices of time that hold only
 * the rows that changed. Old slices merge, so memory is bounded by the table's size, however long
 * it is watched, and detail fades with age. */
#ifndef TUI_HISTORY_H
#define TUI_HISTORY_H

#include "base/memory.h"
#include "tui/base/pairs.h"

struct slice {
    uint64_t start, end;
    double total;
    size_t count;
    double *growths; /* one allocation with `rows` */
    uint32_t *rows;  /* ascending */
};

struct history {
    VECTOR(struct slice) slices;
    size_t entries;
};

struct slice slice_allocate(uint64_t start, uint64_t end, size_t count);

/* Takes over a slice that the caller has filled. */
void history_append(struct history *history, struct slice slice, size_t table_size);

/* Takes over a slice of any time whose rows are in any order. It joins the slice in which it ends.
 */
void history_insert(struct history *history, struct slice slice, size_t table_size);

/* The first moment from `time` on that cuts no slice; for the newest, its start. */
uint64_t history_align(const struct history *history, uint64_t time);

/* Adds each row's growth within the period to by_row[row]. A slice that is cut counts in part. */
void history_sum(const struct history *history, uint64_t from, uint64_t to, double *by_row);

/* A trend divides a period into equal steps, for a few series at once. */
struct trend {
    uint64_t from, to;
    size_t steps, series_count;
    const uint8_t *series_of_row; /* counted from 1, 0 for none; NULL: one series of all rows */
    double *growths;              /* [series - 1][step], to be added to */
};

enum { MOST_SERIES = UINT8_MAX };

void history_trend(const struct history *history, const struct trend *trend);
void history_free(struct history *history);

#endif
