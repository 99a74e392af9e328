/* A table, its rows and their cells. What needs the process around them is in process.h. */
#ifndef TUI_TABLE_H
#define TUI_TABLE_H

#include "tui/base/quantity.h"
#include "tui/model/parts/description.h"
#include "tui/model/parts/history.h"

#include <string.h>

/* A process may have a stream of each. Where both know a table, the agent's rows are shown. */
enum source_kind { SOURCE_AGENT, SOURCE_PROBE, SOURCES };

struct cell {
    uint64_t value;
    uint64_t origin;   /* where counting starts: the baseline, or the viewer's own reset */
    uint64_t baseline; /* the value at the host's reset */
    uint64_t incoming; /* the value in the sample that is being received */
    uint32_t row;
    uint16_t table;
    uint8_t kind;
    bool is_incoming;
};

struct row {
    const uint32_t *labels; /* numbers of texts */
    uint32_t cell;          /* the first of `width`; for a ratio, its place among the ratios */
    uint32_t within;        /* a nested timer's outer one, as a text */
    double growth;          /* of the first value, in the last window; NaN if not known */
    double pending;         /* the same for the window that is still open */
    uint8_t label_count, width, kind, unit, source;
    bool is_overflow, is_pending;
};

/* What the viewer itself has to say about a table that overflowed. */
#define OVERFLOW_NOTE                                                                              \
    "Past the limit of 1,000,000 rows, or out of memory: new rows count as (overflow)."

#define LOWER_BOUND_NOTE "These counts are a lower bound."

struct table {
    struct shape shape;
    const struct description *description;
    uint32_t index; /* in the process; the built-in ones come first, in their order */
    size_t label_count, value_count;
    int file_label, line_label; /* of a place, or NO_LABEL */

    enum source_kind source; /* whose rows are shown */
    bool is_claimed;         /* that source has rows in it, or has called it complete */
    bool is_complete;        /* no rows means zero, not unknown */
    bool overflowed;
    bool is_lower_bound;  /* its source has left some events uncounted, to spare the VM */
    bool has_levels;      /* a row that may fall */
    bool has_nested_rows; /* one that runs within another */
    label_set used_labels, stack_labels;
    label_set unknown_labels; /* those that were added after its source was built */
    size_t widest;            /* the most values that a row has */
    bool is_value_absent[COLUMN_LIMIT];

    VECTOR(struct row) rows;
    size_t row_count; /* those that a whole sample has given values to */

    uint64_t taken;       /* when the host says that it read this table, or 0 */
    uint64_t time;        /* at which the values were taken */
    uint64_t span;        /* of the window that ended then; 0 if there has been none */
    uint64_t first_time;  /* from which the history is known */
    uint64_t marked_time; /* of the viewer's own reset */
    bool counts_from_attaching;
    VECTOR(uint32_t) pending_rows, grown_rows;
    struct history history;
};

static inline bool table_has(const struct table *table, enum trait trait)
{
    return table->description->traits & trait;
}

/* The position of a label, or NO_LABEL. A label that is only called "name" goes by its heading too.
 */
static inline int table_label(const struct table *table, const char *name)
{
    bool is_heading = table->label_count == 1 && !table_has(table, TRAIT_HOSTS_UNIT) &&
                      strcmp(table->description->row_heading, name) == 0;
    return is_heading ? 0 : shape_label(&table->shape, name);
}

static inline uint32_t row_label_id(const struct row *row, size_t column)
{
    return column < row->label_count ? row->labels[column] : 0;
}

/* Writes the row's texts in the labels of a set, and 0 for the table's other labels. */
static inline const uint32_t *row_key(const struct table *table, const struct row *row,
                                      label_set labels, uint32_t key[COLUMN_LIMIT])
{
    for (size_t i = 0; i < table->label_count; i++)
        key[i] = labels & LABEL(i) ? row_label_id(row, i) : 0;
    return key;
}

static inline bool rows_agree(const struct row *a, const struct row *b, label_set labels)
{
    for (size_t i = 0; i < COLUMN_LIMIT; i++)
        if (labels & LABEL(i) && row_label_id(a, i) != row_label_id(b, i))
            return false;
    return true;
}

/* What is shown for a cell: a counter since the last reset, anything else as it is. */
static inline wide cell_shown(const struct cell *cell)
{
    if (cell->kind == KIND_GAUGE || cell->kind == KIND_PEAK)
        return (int64_t)cell->value;
    return cell->value - cell->origin;
}

/* Returns what would be shown for a cell if there had been no reset. */
static inline wide cell_lifetime(const struct cell *cell)
{
    return cell_shown(cell) + cell->origin;
}

#endif
