/* jittop: top for JITs. This is the agent that a VM links. MIT licence.
 *
 * Cells. Every statistic is a 64-bit cell. A look-up gets or creates one: it is thread-safe,
 * copies its strings and works before jittop_start. The address is never NULL and never moves,
 * so keep it, or bake it into machine code. Past 1,000,000 rows or 1,000 tables, or out of
 * memory, a look-up gives its table's overflow row. A label is cut at 1 KiB.
 *
 * Threads. The agent's threads block every signal and keep their descriptors in a table of their
 * own, so the host may fork, exec, close any descriptor and exit from any thread.
 *
 * Address space. The threads take about 10 MB, most of it the stack on which callbacks run. With
 * the first viewer, libuv's loop adds a malloc arena of 64 MB and a second such stack, and from
 * libuv 1.45 on it calls io_uring. So the agent does without that loop and without malloc under
 * `jittop run`, under a limit on address space, and under a seccomp filter with such a libuv. It
 * decides this when the first viewer comes, so set any limit or filter before that. A callback that
 * calls malloc gets an arena in any case.
 *
 * What a host must not do:
 *  - Call anything but the inline cell operations from a signal handler, or fork from a handler
 *    that interrupted a jittop call.
 *  - End main with pthread_exit, or unload a module that links the static library, before
 *    jittop_stop.
 *  - Between jittop_start and jittop_stop, do what needs a process with one thread: unshare a user
 *    namespace, or change user with the help of capset. A seccomp or Landlock rule that it sets for
 *    its own thread does not bind the agent's.
 *  - Call jittop while holding a lock that a fork handler takes, if that handler was added before
 *    this library was loaded. The agent's own handler takes the look-ups' lock.
 *  - Free or leave the scope of bound memory before jittop_unbind or jittop_stop.
 *  - Close descriptors that it does not own and afterwards use libuv's signals or child processes.
 *    When the first viewer connects, libuv opens one pipe for the whole process in the host's
 *    table. The agent keeps libuv from closing files that reuse the pipe's two numbers, at fork
 *    and at exit, but it cannot give libuv a new pipe. Setting the pipe up takes some 100
 *    microseconds, once, and another thread must not close it meanwhile.
 *  - Once a viewer has come, fork with a hard limit on descriptors that leaves fewer than three
 *    free. libuv opens its pipe anew in the child, and aborts if it cannot.
 *
 * Compatibility. Functions keep their meaning. A struct that you fill in only gains fields at its
 * end, and zero always means absent. Define JITTOP_DISABLE to compile every call out.
 */
#ifndef JITTOP_H
#define JITTOP_H

#include <stddef.h>
#include <stdint.h>

/* Rises when this header gains something. */
#define JITTOP_API_LEVEL 3

#ifdef __cplusplus
extern "C" {
#endif

#ifdef JITTOP_DISABLE
#define JITTOP_API static inline
#define JITTOP_ENABLED 0
#else
#define JITTOP_API __attribute__((visibility("default")))
#define JITTOP_ENABLED 1
#endif

/* ---- Starting and stopping ---------------------------------------------------------------- */

/* Listens on PID.sock in $JITTOP_DIR, by default /tmp/jittop-UID. Returns 0, also when already
 * started, or a negative errno: -EADDRINUSE if another copy of the library serves this process.
 * A forked child is silent until it calls this again; its counters start from the fork.
 * If the child sets them to zero itself, it calls jittop_reset next. */
JITTOP_API int jittop_start(const char *vm_name);

/* Sends viewers the final values, removes the socket, and drops every binding and callback as
 * jittop_unbind does. Viewers get the final values at exit too. One that makes no progress is given
 * up after 250 ms, and one that is slow after 5 s. */
JITTOP_API void jittop_stop(void);

/* Counts from now, for all viewers and reports. It writes no cell, runs no callback, and leaves
 * gauges, peaks and live code alone. A host that also zeroes its counters does that first. */
JITTOP_API void jittop_reset(void);

/* ---- Writing a cell ----------------------------------------------------------------------- */

/* These four compile to a load and a store, so a cell has one writer at a time. */
static inline void jittop_add(uint64_t *cell, uint64_t n)
{
    if (JITTOP_ENABLED)
        __atomic_store_n(cell, __atomic_load_n(cell, __ATOMIC_RELAXED) + n, __ATOMIC_RELAXED);
}

static inline void jittop_subtract(uint64_t *gauge, uint64_t n)
{
    jittop_add(gauge, 0 - n);
}

/* Setting a counter lower restarts it: it shows the new value, and no negative rate. */
static inline void jittop_set(uint64_t *cell, int64_t value)
{
    if (JITTOP_ENABLED)
        __atomic_store_n(cell, (uint64_t)value, __ATOMIC_RELAXED);
}

static inline void jittop_raise(uint64_t *peak, int64_t value)
{
    if (JITTOP_ENABLED && value > (int64_t)__atomic_load_n(peak, __ATOMIC_RELAXED))
        jittop_set(peak, value);
}

/* Exact from any number of threads, at the price of a locked instruction. */
static inline void jittop_add_atomic(uint64_t *cell, uint64_t n)
{
    if (JITTOP_ENABLED)
        __atomic_fetch_add(cell, n, __ATOMIC_RELAXED);
}

/* The calling thread's own part of a counter, gauge or timer: exact and free of contention.
 * Keep it in thread-local storage. It passes to a later thread when this one ends. */
JITTOP_API uint64_t *jittop_thread_cell(uint64_t *cell);

/* ---- Looking a cell up -------------------------------------------------------------------- */

/* Rows of the table "counters". A name keeps the kind that it was first looked up with. */
JITTOP_API uint64_t *jittop_counter(const char *name); /* only grows */
JITTOP_API uint64_t *jittop_gauge(const char *name);   /* signed; rises and falls */
JITTOP_API uint64_t *jittop_peak(const char *name);    /* a high-water mark */

/* A counter under a key, in a table of your own. A built-in table's name becomes user.NAME. */
JITTOP_API uint64_t *jittop_tally(const char *table, const char *key);

/* A tally of which the VM tells only the top few keys. Set a key's running count, and 0 once it
 * has left the list. It has a rate only between two listed counts, and resets leave it alone. */
JITTOP_API uint64_t *jittop_ranking(const char *table, const char *key);

/* A gauge in a table of your own that is shown in numeric order. */
JITTOP_API uint64_t *jittop_bucket(const char *histogram, int64_t bucket);

/* ---- Tables with several columns ----------------------------------------------------------- */

typedef enum jittop_unit {
    JITTOP_COUNT,
    JITTOP_BYTES,
    JITTOP_NANOSECONDS,
    JITTOP_PERCENT /* for ratios */
} jittop_unit;

enum { JITTOP_MOST_COLUMNS = 16 };

enum {
    JITTOP_GAUGE = 1,  /* a value that is signed, and rises and falls; otherwise it only grows */
    JITTOP_PEAK = 2,   /* a value that is a high-water mark */
    JITTOP_RANKING = 4 /* a value that is set as jittop_ranking says */
};

typedef struct jittop_value {
    const char *name;
    uint32_t unit; /* a jittop_unit */
    uint32_t flags;
} jittop_value;

enum { JITTOP_NO_TOTAL = 1 /* the rows are not parts of one whole, so they have no shares */ };

/* Labels identify a row, and viewers group by them in this order. The labels "file" and "line"
 * are a place in the source: a whole path, absolute if you know it, and a number. */
typedef struct jittop_table {
    const char *name;
    const char *labels[JITTOP_MOST_COLUMNS];
    jittop_value values[JITTOP_MOST_COLUMNS]; /* rules, shares and graphs use the first */
    uint64_t flags;
} jittop_table;

JITTOP_API int jittop_add_table_sized(const jittop_table *table, size_t size);

/* Returns 0, also for the same table again; -EEXIST if the name has other columns or is a built-in
 * table's; -ENOSPC past 1,000 tables; -ENOMEM; or -EINVAL unless it has a name, a label and a
 * value, and no two columns are named alike. A tally of that name is the first label and value. */
static inline int jittop_add_table(const jittop_table *table)
{
    return jittop_add_table_sized(table, sizeof *table);
}

/* The cell of the column `value` in the row with these first `count` labels, of which any may be
 * NULL. For a table or value that was not added, it gives an overflow row. */
JITTOP_API uint64_t *jittop_cell(const char *table, const char *value, const char *const *labels,
                                 size_t count);

/* Says that any table, built in or your own, holds all that there was to count, so that no rows
 * means zero and not unknown. `taken` is the CLOCK_MONOTONIC nanosecond as of which it does, for
 * this table's rates and age; with 0 it is as fresh as each sample. */
JITTOP_API void jittop_complete(const char *table, uint64_t taken);

/* Says that from now on a table misses some of what there is to count, as when counting was
 * stopped because it got costly. Viewers mark its figures, and no check takes them as exact. */
JITTOP_API void jittop_lower_bound(const char *table);

/* ---- Time --------------------------------------------------------------------------------- */

/* Nanoseconds in a phase. One that runs `within` another (else NULL) stays out of the total.
 * Either start and stop it, or add time that you measured. "compile" shows in the header. */
JITTOP_API uint64_t *jittop_timer(const char *phase, const char *within);

/* A running timer counts its open interval. Starting or stopping it twice does nothing. */
JITTOP_API void jittop_timer_start(uint64_t *timer);
JITTOP_API void jittop_timer_stop(uint64_t *timer);

/* ---- Machine code ------------------------------------------------------------------------- */

/* Counts one piece of code, exactly from any thread. 0 bytes only lists the profile. */
JITTOP_API void jittop_code_add(const char *profile, size_t bytes);

/* From the first call on, even of 0 bytes, every profile shows its live size too. */
JITTOP_API void jittop_code_free(const char *profile, size_t bytes);

/* For a VM that keeps a profile's running totals itself. */
JITTOP_API void jittop_code_set(const char *profile, uint64_t bytes, uint64_t count);

/* For a VM that knows only a profile's present size. The profile has no count. */
JITTOP_API uint64_t *jittop_code_gauge(const char *profile);

typedef enum jittop_state {
    JITTOP_COMPILED,
    JITTOP_INTERPRETED,
    JITTOP_RUNTIME,
    JITTOP_COMPILER,
    JITTOP_GC
} jittop_state;

/* What the machine code at some addresses is. Any field but the first two may be absent. */
typedef struct jittop_code_range {
    const void *start;
    size_t size;
    uint64_t state; /* a jittop_state */
    const char *tier;
    const char *function;
    const char *file;
    uint64_t line;
    const char *opcode; /* that this part of an interpreter carries out */
} jittop_code_range;

JITTOP_API int jittop_name_code_sized(const jittop_code_range *range, size_t size);

/* Names generated code or the interpreter, so that CPU time in it, and in the native code that it
 * calls, is shown under that name. It replaces the ranges that it overlaps, so a range with no
 * other field forgets code that was freed. Returns 0, -EINVAL, -ENOSPC or -ENOMEM. */
static inline int jittop_name_code(const jittop_code_range *range)
{
    return jittop_name_code_sized(range, sizeof *range);
}

/* ---- Exits -------------------------------------------------------------------------------- */

enum {
    JITTOP_HAS_BYTECODE = 1, /* a `bytecode` of 0 is an index, not absent */
    JITTOP_HAS_ID = 2,       /* likewise for `id` */
    JITTOP_WATCHPOINT = 4,   /* the site is a watchpoint */
    JITTOP_NO_WATCHPOINT = 8 /* it is known not to be one */
};

/* Any field may be absent. Together they identify the site. */
typedef struct jittop_exit_site {
    const char *opcode;
    const char *reason;
    const char *origin;   /* the inline stack, innermost first, joined by " <- " */
    const char *function; /* the compiled function that holds the site */
    const char *tier;
    uint64_t bytecode; /* the index within `function` */
    uint64_t id;
    uint64_t address;
    uint64_t flags;
    const char *file; /* of the innermost frame: a whole path, absolute if you know it */
    uint64_t line;
    const char *action; /* what the VM then does with the code, such as "recompile" */
} jittop_exit_site;

JITTOP_API uint64_t *jittop_exit_counter_sized(const jittop_exit_site *site, size_t size);

static inline uint64_t *jittop_exit_counter(const jittop_exit_site *site)
{
    return jittop_exit_counter_sized(site, sizeof *site);
}

/* How often a function was compiled again. Shown beside the exits of the same `function`. */
JITTOP_API uint64_t *jittop_recompilations(const char *function);

/* ---- Statistics that the VM already keeps -------------------------------------------------- */

typedef enum jittop_bind_as {
    JITTOP_AS_COUNTERS,
    JITTOP_AS_GAUGES,
    JITTOP_AS_PEAKS,
    JITTOP_AS_OPCODES,  /* executions; the names are opcodes */
    JITTOP_AS_EXITS,    /* the names are opcodes */
    JITTOP_AS_CODE,     /* present sizes; the names are profiles */
    JITTOP_AS_TALLY,    /* the names are keys of `table` */
    JITTOP_AS_HISTOGRAM /* item i is bucket i of `table`; needs no names */
} jittop_bind_as;

typedef struct jittop_binding {
    const void *base;         /* the first item, aligned to its width */
    const char *const *names; /* one an item; an item with a NULL name is skipped */
    size_t count;
    size_t stride; /* bytes from one item to the next; absent: the width */
    size_t width;  /* 4 or 8 bytes; absent: 8 */
    const char *table;
    uint64_t as; /* a jittop_bind_as */
} jittop_binding;

JITTOP_API int jittop_bind_sized(const jittop_binding *binding, size_t size);

/* Reads the items in place at each sample, until jittop_unbind or jittop_stop, otherwise through
 * exit. Returns 0, -EINVAL or -ENOMEM.
 *  - Items of one name add up; of peaks, the highest counts.
 *  - A 4-byte counter may wrap once a second. Gauges, peaks, sizes and buckets are signed.
 *  - Binding the same items again, even after an unbind, does not count them twice. Their address
 *    is what tells, so bind memory that may have had an earlier use before it starts counting. */
static inline int jittop_bind(const jittop_binding *binding)
{
    return jittop_bind_sized(binding, sizeof *binding);
}

JITTOP_API void jittop_bind_opcodes(const uint64_t *counts, const char *const *names, size_t n);

/* Calls `refresh` before each sample, on a thread of the agent, to bring cells up to date. It
 * returns 0, or for values that are not fresh the CLOCK_MONOTONIC nanosecond at which they were
 * taken: all of the VM's rates then use that time, and viewers show the age. A sample waits 200 ms
 * for it at most. It may use any function here but jittop_start and jittop_stop.
 *
 * It also runs for the last sample, at exit: unbind it before you tear down what it reads. It does
 * not run for a reset or a fork, so bring its cells up to date before those; and a lock that it
 * takes needs a fork handler, like any other thread's. Returns 0, -EINVAL or -ENOMEM. */
JITTOP_API int jittop_on_sample(uint64_t (*refresh)(void *data), void *data);

/* Ends the bindings with this `base` and the callbacks with this `data`, waiting for a read or a
 * call in progress. The memory may then be freed; the counts stay. */
JITTOP_API void jittop_unbind(const void *counts);

/* ---- Explaining the numbers ----------------------------------------------------------------
 * These refer to tables and rows by the names that reports show, in any order with the look-ups.
 * Saying a thing again replaces it. */

/* Gives a line of help to the rows that have the label `name`, or with NULL to the table. The
 * unit applies to a row of "counters", and to a whole table of your own. */
JITTOP_API void jittop_describe(const char *table, const char *name, jittop_unit unit,
                                const char *help);

/* A row of "counters" that divides two others: over all time, and over each window. */
JITTOP_API void jittop_ratio(const char *name, const char *numerator, const char *denominator);

/* Says why a table lacks data and what to do, or with a NULL table something about the whole
 * process, such as a mode that slows it. A NULL text takes the note back. */
JITTOP_API void jittop_note(const char *table, const char *text);

/* Says that a mode of the VM changes where its CPU time goes, and how to do without it. Viewers
 * then mark that time, and rest no finding or check on it. A NULL text takes this back. */
JITTOP_API void jittop_note_distortion(const char *text);

typedef enum jittop_measure {
    JITTOP_GROWTH, /* the increase within the window */
    JITTOP_RATE,   /* the increase a second, kept up through every quarter of the window */
    JITTOP_VALUE,  /* the value now; for a ratio, over the window (0.5 is 50%) */
    JITTOP_SHARE   /* the increase within the window, as a fraction of the whole table's */
} jittop_measure;

enum {
    JITTOP_BELOW = 1, /* a finding is a measure under the limit, not one that reaches it */
    JITTOP_TOTAL = 2  /* judge the sum of the rows, not each of them */
};

/* Viewers raise a finding while the measure of a row reaches the limit.
 *
 * A selector picks rows by their labels, as in "state=runtime & symbol=get_*|put_* & tier!=top".
 * Its patterns are the shell's, and an absent label is the empty text. `cost` and `blame` pick
 * from "jittop.cpu", whose labels are state, tier, function, file, line, symbol and opcode.
 *
 * In the message and the advice, {value}, {row}, {window} and {place} are filled in. So are
 * {LABEL}, for a label of the largest row, and {LABEL.help}, for the help that its text has.
 * Findings rank by their share of CPU, which viewers put before the message. Of those in one
 * function, only that of the rule which was added first is shown. */
typedef struct jittop_rule {
    const char *id; /* stable, such as "cache-flushes" */
    const char *table;
    const char *row; /* only the rows that have this label; absent: all */
    const char *message;
    const char *advice; /* what to try */
    double limit;
    double window;  /* seconds; absent: 10 */
    double warm_up; /* seconds at the start of the process that are not judged */
    /* A ratio or share is judged once its denominator grew this much. For a share of CPU time it
     * is at least half a second. */
    double min_denominator;
    uint64_t measure; /* a jittop_measure */
    uint64_t flags;

    const char *where; /* a selector: only these rows */
    const char *by;    /* labels, as in "function file": judge the sum of rows that share them */
    /* A selector: the CPU time that the trouble costs, among the rows that agree with the finding
     * in the labels of `by`. A rule on "jittop.cpu" costs the time that it judges. */
    const char *cost;
    double min_share;  /* no finding while CPU time is known and the cost is under this fraction */
    const char *blame; /* a selector: if the finding has no place, the costliest of these rows' */
    const char *hides; /* ids of the rules that follow from this trouble, as in "flush-*|storm" */
} jittop_rule;

JITTOP_API int jittop_add_rule_sized(const jittop_rule *rule, size_t size);

/* Returns 0, -ENOMEM, -ENOSPC past 256 rules, or -EINVAL without an id, a table and a message. */
static inline int jittop_add_rule(const jittop_rule *rule)
{
    return jittop_add_rule_sized(rule, sizeof *rule);
}

#ifdef JITTOP_DISABLE
/* clang-format off */
/* NOLINTBEGIN(misc-unused-parameters) */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
static inline uint64_t *jittop_nowhere_(void) { static uint64_t cell; return &cell; }
JITTOP_API int jittop_start(const char *vm_name) { return 0; }
JITTOP_API void jittop_stop(void) {}
JITTOP_API void jittop_reset(void) {}
JITTOP_API uint64_t *jittop_thread_cell(uint64_t *cell) { return cell; }
JITTOP_API uint64_t *jittop_counter(const char *name) { return jittop_nowhere_(); }
JITTOP_API uint64_t *jittop_gauge(const char *name) { return jittop_nowhere_(); }
JITTOP_API uint64_t *jittop_peak(const char *name) { return jittop_nowhere_(); }
JITTOP_API uint64_t *jittop_tally(const char *table, const char *key) { return jittop_nowhere_(); }
JITTOP_API uint64_t *jittop_ranking(const char *table, const char *key) { return jittop_nowhere_(); }
JITTOP_API uint64_t *jittop_bucket(const char *histogram, int64_t bucket) { return jittop_nowhere_(); }
JITTOP_API int jittop_add_table_sized(const jittop_table *table, size_t size) { return 0; }
JITTOP_API uint64_t *jittop_cell(const char *table, const char *value, const char *const *labels, size_t count) { return jittop_nowhere_(); }
JITTOP_API void jittop_complete(const char *table, uint64_t taken) {}
JITTOP_API void jittop_lower_bound(const char *table) {}
JITTOP_API uint64_t *jittop_timer(const char *phase, const char *within) { return jittop_nowhere_(); }
JITTOP_API void jittop_timer_start(uint64_t *timer) {}
JITTOP_API void jittop_timer_stop(uint64_t *timer) {}
JITTOP_API void jittop_code_add(const char *profile, size_t bytes) {}
JITTOP_API void jittop_code_free(const char *profile, size_t bytes) {}
JITTOP_API void jittop_code_set(const char *profile, uint64_t bytes, uint64_t count) {}
JITTOP_API uint64_t *jittop_code_gauge(const char *profile) { return jittop_nowhere_(); }
JITTOP_API int jittop_name_code_sized(const jittop_code_range *range, size_t size) { return 0; }
JITTOP_API uint64_t *jittop_exit_counter_sized(const jittop_exit_site *site, size_t size) { return jittop_nowhere_(); }
JITTOP_API uint64_t *jittop_recompilations(const char *function) { return jittop_nowhere_(); }
JITTOP_API int jittop_bind_sized(const jittop_binding *binding, size_t size) { return 0; }
JITTOP_API void jittop_bind_opcodes(const uint64_t *counts, const char *const *names, size_t n) {}
JITTOP_API int jittop_on_sample(uint64_t (*refresh)(void *data), void *data) { return 0; }
JITTOP_API void jittop_unbind(const void *counts) {}
JITTOP_API void jittop_describe(const char *table, const char *name, jittop_unit unit, const char *help) {}
JITTOP_API void jittop_ratio(const char *name, const char *numerator, const char *denominator) {}
JITTOP_API void jittop_note(const char *table, const char *text) {}
JITTOP_API void jittop_note_distortion(const char *text) {}
JITTOP_API int jittop_add_rule_sized(const jittop_rule *rule, size_t size) { return 0; }
#pragma GCC diagnostic pop
/* NOLINTEND(misc-unused-parameters) */
/* clang-format on */
#endif

#undef JITTOP_API
#undef JITTOP_ENABLED

#ifdef __cplusplus
}
#endif
#endif
