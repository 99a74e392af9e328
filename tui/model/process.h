/* One process as its frames describe it. Screens, reports, diffs and exports all read this. */
#ifndef TUI_PROCESS_H
#define TUI_PROCESS_H

#include "tui/base/paths.h"
#include "tui/model/parts/code_store.h"
#include "tui/model/parts/findings.h"
#include "tui/model/parts/remarks.h"
#include "tui/model/parts/stack_store.h"
#include "tui/model/parts/transport.h"

struct ratio {
    uint32_t numerator, denominator; /* names, as texts */
};

/* Where the agent and the probe differ, a process's state, names and `taken` are the agent's. */
struct process {
    uint64_t stream; /* the first that it had */
    struct transport transport;
    enum state state;
    bool is_cut;       /* it is lost because its recording ends */
    bool was_replaced; /* by an exec, after which its pid had a new stream */
    char *error;       /* why the stream was given up */

    const char *vm, *command; /* NULL until the hello */
    const char *jit_options;  /* patterns for the VM's options that are no secret, or NULL */
    uint64_t pid, parent;
    uint64_t started, wall;
    size_t member_count; /* how many processes it is the sum of; 0 for a real one */

    uint64_t sample_count;
    uint64_t time, taken; /* of the last sample, and of the VM's values in it */
    uint64_t reset_time;
    bool is_marked;
    VECTOR(uint64_t) resets; /* the latest few of both kinds, for graphs */

    struct texts texts;
    struct arena arena;
    VECTOR(struct table *) tables;
    VECTOR(struct cell) cells;
    struct map rows_by_name; /* table and text; only where something asks by name */
    VECTOR(struct ratio) ratios;
    struct table *profile[PROFILE_TABLES]; /* each is NULL until a probe declares it */

    /* These give, by cell, what it held when the process was forked, and when watching
     * began if that was later than its start. */
    VECTOR(uint64_t) inherited, unwatched;

    struct paths files;
    struct stack_store store;
    struct code_store code;
    struct remarks remarks;
    struct findings findings;
};

struct process *process_create(uint64_t stream);
void process_destroy(struct process *process);

/* Returns the process's own copy of a text, which lasts as long as it does; NULL for NULL. */
const char *process_keep_text(struct process *process, const char *text);

/* The shape's names must last as long as the process. */
struct table *process_add_table(struct process *process, const struct shape *shape, bool has_total);

/* Appends a row with these texts, and cells for it unless it is a ratio. */
void process_add_row(struct process *process, struct table *table, struct row row,
                     const uint32_t *labels);

/* These find a table and a row by name, or give NULL. */
struct table *process_table(const struct process *process, const char *name);
const struct row *process_row(const struct process *process, enum builtin table, const char *name);

/* An allocated list of the tables that are shown, in their order. It ends at NULL. */
const struct table **process_tables_in_order(const struct process *process);

static inline const char *process_note(const struct process *process, const char *table)
{
    return remarks_note(&process->remarks, table);
}

/* How far the VM's values lag behind the last sample, or 0 if too little to matter. */
uint64_t process_staleness(const struct process *process);
uint64_t table_staleness(const struct process *process, const struct table *table);

static inline enum source_kind process_main_source(const struct process *process)
{
    return process->transport.sources[SOURCE_AGENT].stream ||
                   !process->transport.sources[SOURCE_PROBE].stream
               ? SOURCE_AGENT
               : SOURCE_PROBE;
}

/* A process that the viewer has left was running then. */
static inline bool process_is_running(const struct process *process)
{
    return process->state == STATE_LIVE || process->state == STATE_DETACHED;
}

static inline bool process_is_complete(const struct process *process)
{
    return process->state != STATE_LOST;
}

static inline const char *row_label(const struct process *process, const struct row *row,
                                    size_t column)
{
    return texts_get(&process->texts, row_label_id(row, column));
}

/* An overflow row is there from the start, and a ranking keeps the rows that have left it. */
static inline bool row_exists(const struct process *process, const struct table *table,
                              const struct row *row)
{
    if (row->source != table->source)
        return false;
    if (row->kind == KIND_RANKING)
        return process->cells.items[row->cell].value > 0;
    return !row->is_overflow || table->overflowed;
}

/* Returns the cell of one of a row's values, or NULL where that is absent. */
const struct cell *row_cell(const struct process *process, const struct table *table,
                            const struct row *row, size_t column);

/* These give the unit of one of a table's values, and of a row's first value. */
enum unit table_unit(const struct process *process, const struct table *table, size_t value);
enum unit row_unit(const struct process *process, const struct table *table, const struct row *row);

/* Whether the host has described a table. */
bool process_explains(const struct process *process, const struct table *table);

/* Help for a label's text, or with 0 for the table; NULL if there is none. */
const char *table_help(const struct process *process, const struct table *table, uint32_t label);

/* When counting began: at the start, at attaching, or at a reset. */
uint64_t table_since(const struct process *process, const struct table *table);

/* The length of the last window in seconds, or NaN if there is no rate to give. */
double table_window(const struct process *process, const struct table *table);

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
