/* One process as its frames describe it. Screens, reports, diffs and exports all read this. */
#ifndef TUI_PROCESS_H
#define TUI_PROCESS_H

#include "tui/base/quantity.h"
#include "tui/base/text.h"
#include "tui/model/findings.h"
#include "tui/model/history.h"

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
    uint8_t label_count, width, kind, unit;
    bool is_overflow, is_pending;
};

struct table {
    const char *name;
    uint32_t index; /* in the process; the built-in ones come first, in their order */
    size_t label_count, value_count;
    struct label_column labels[COLUMN_LIMIT];
    struct value_column values[COLUMN_LIMIT];
    bool is_label_used[COLUMN_LIMIT], is_value_absent[COLUMN_LIMIT];
    bool is_declared, overflowed;

    VECTOR(struct row) rows;
    size_t row_count; /* those that a whole sample has given values to */

    uint64_t time;        /* at which the values were taken */
    uint64_t span;        /* of the window that ended then; 0 if there has been none */
    uint64_t first_time;  /* from which the history is known */
    uint64_t marked_time; /* of the viewer's own reset */
    VECTOR(uint32_t) pending_rows, grown_rows;
    struct history history;
};

/* Help, and for "counters" and the host's own tables the unit. */
struct description {
    char *help;
    enum unit unit;
};

struct ratio {
    uint32_t numerator, denominator; /* names, as texts */
};

struct note {
    const char *table; /* NULL: about the whole process */
    char *text;        /* NULL: taken back */
};

enum state {
    STATE_LIVE,
    STATE_ENDED,   /* it sent its last sample */
    STATE_LOST,    /* the stream ended without one */
    STATE_DETACHED /* the viewer left first */
};

struct process {
    uint64_t stream;
    bool is_seen_from_start;
    enum state state;
    bool is_cut;       /* it is lost because its recording ends */
    bool was_replaced; /* by an exec, after which its pid had a new stream */
    char *error;       /* why the stream was given up */

    const char *vm, *command; /* NULL until the hello */
    uint64_t pid, parent;
    uint64_t started, wall;

    uint64_t sample_count;
    uint64_t time, taken; /* of the last sample, and of the VM's values in it */
    uint64_t reset_time;
    bool is_marked;
    bool has_new_baselines;
    VECTOR(uint64_t) resets; /* the latest few of both kinds, for graphs */

    struct texts texts;
    struct arena arena;
    VECTOR(struct table *) tables;
    VECTOR(struct table *) declared; /* by their id in the stream */
    size_t row_count;
    VECTOR(struct cell) cells;
    VECTOR(uint32_t) incoming;
    struct map rows_by_name; /* table and text; only where something asks by name */

    VECTOR(struct description) descriptions;
    struct map described; /* the texts of a table's name and a label */
    VECTOR(struct ratio) ratios;
    VECTOR(struct note) notes;
    struct findings findings;
};

struct process *process_create(uint64_t stream);
void process_destroy(struct process *process);
struct table *process_add_table(struct process *process, const char *name);

/* NULL if there is none. */
struct table *process_table(const struct process *process, const char *name);
const struct row *process_row(const struct process *process, enum builtin table, const char *name);

/* The host's note on a table, or with NULL on the process; NULL if there is none. */
const char *process_note(const struct process *process, const char *table);

/* How far the VM's values lag behind the last sample, or 0 if too little to matter. */
uint64_t process_staleness(const struct process *process);

/* From its command line: "luacheck" for "luajit -O3 /usr/bin/luacheck src". */
struct short_text process_name(const struct process *process);

static inline bool process_is_complete(const struct process *process)
{
    return process->state != STATE_LOST;
}

static inline uint32_t row_label_id(const struct row *row, size_t column)
{
    return column < row->label_count ? row->labels[column] : 0;
}

static inline const char *row_label(const struct process *process, const struct row *row,
                                    size_t column)
{
    return texts_get(&process->texts, row_label_id(row, column));
}

/* What is shown for a cell: a counter since the last reset, anything else as it is. */
static inline wide cell_shown(const struct cell *cell)
{
    if (cell->kind == KIND_GAUGE || cell->kind == KIND_PEAK)
        return (int64_t)cell->value;
    return cell->value - cell->origin;
}

/* The same as if there had been no reset. */
static inline wide cell_lifetime(const struct cell *cell)
{
    return cell_shown(cell) + cell->origin;
}

/* An overflow row is there from the start, and a ranking keeps the rows that have left it. */
static inline bool row_exists(const struct process *process, const struct table *table,
                              const struct row *row)
{
    if (row->kind == KIND_RANKING)
        return process->cells.items[row->cell].value > 0;
    return !row->is_overflow || table->overflowed;
}

/* NULL where the value is absent. */
const struct cell *row_cell(const struct process *process, const struct table *table,
                            const struct row *row, size_t column);

/* Its name for people. */
const char *table_title(const struct table *table);

enum unit table_unit(const struct process *process, const struct table *table);
enum unit row_unit(const struct process *process, const struct table *table, const struct row *row);

/* Help for a label's text, or with 0 for the table; NULL if there is none. */
const char *table_help(const struct process *process, const struct table *table, uint32_t label);

/* An allocated phrase such as "op_add at f.js:3 (Overflow)". */
char *row_phrase(const struct process *process, const struct table *table, const struct row *row);

/* When counting began: at the start, or at a reset. */
uint64_t table_since(const struct process *process, const struct table *table);

/* The length of the last window in seconds, or NaN if there is no rate to give. */
double table_window(const struct process *process, const struct table *table);

/* Whether the rows are parts of one whole, and so have shares and a total. */
bool table_adds_up(const struct table *table);

bool table_is_empty(const struct process *process, const struct table *table);

struct sum {
    bool is_known;
    wide value;
    double rate; /* NaN if not known */
};

struct sum table_sum(const struct process *process, const struct table *table, size_t column);

/* The two rows of "counters" that a ratio divides, as indices; false if one is missing. */
bool ratio_operands(const struct process *process, const struct row *ratio, uint32_t operands[2]);

/* These give NaN where it is undefined. A gauge counts with its present value in both. */
double ratio_overall(const struct process *process, const struct row *ratio);
double ratio_lately(const struct process *process, const struct row *ratio);

#endif
