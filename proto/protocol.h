/* The numbers and words that both ends of a stream agree on. See docs/protocol.md. */
#ifndef PROTO_PROTOCOL_H
#define PROTO_PROTOCOL_H

#include <stddef.h>
#include <stdint.h>
#include <time.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define MILLISECOND UINT64_C(1000000)
#define SECOND (1000 * MILLISECOND)

/* For so long a forked child is sampled by its parent's probe, and gets none of its own. */
#define FORK_HANDOVER (500 * MILLISECOND)

/* Every socket folder is this and a user id, unless the variable names another. */
#define FOLDER_PREFIX "/tmp/jittop-"
#define FOLDER_VARIABLE "JITTOP_DIR"
#define RUN_VARIABLE "JITTOP_RUN"

enum {
    PROTOCOL_VERSION = 1,
    PROTOCOL_LEVEL = 3, /* rises with additions that older viewers skip */
    FRAME_LIMIT = 1 << 20,
    TEXT_LIMIT = 1024,
    COLUMN_LIMIT = 16, /* of labels, and of values */
    ROW_LIMIT = 1000000,
    TABLE_LIMIT = 1000,
    RULE_LIMIT = 256,
    DECLARATION_LIMIT = 100000,
    VIEWER_LIMIT = 16,
    DEFAULT_INTERVAL_MS = 1000,
    SHORTEST_INTERVAL_MS = 10,
    LONGEST_INTERVAL_MS = 3600 * 1000
};

enum kind { KIND_COUNTER, KIND_GAUGE, KIND_PEAK, KIND_RANKING, KIND_RATIO, KINDS };
enum unit { UNIT_COUNT, UNIT_BYTES, UNIT_NANOSECONDS, UNIT_PERCENT, UNITS };
enum label_type { LABEL_TEXT, LABEL_NUMBER, LABEL_ADDRESS, LABEL_FLAG, LABEL_STACK, LABEL_TYPES };
enum measure { MEASURE_GROWTH, MEASURE_RATE, MEASURE_VALUE, MEASURE_SHARE, MEASURES };

extern const char *const kind_names[KINDS];
extern const char *const unit_names[UNITS];
extern const char *const label_type_names[LABEL_TYPES];
extern const char *const measure_names[MEASURES];

/* The tables that mean the same for every VM. The first four are in every report. */
enum builtin {
    TABLE_COUNTERS,
    TABLE_CODE,
    TABLE_EXITS,
    TABLE_OPCODES,
    TABLE_TIMERS,
    TABLE_PROCESS,
    TABLE_RECOMPILATIONS,
    TABLE_OVERFLOW,
    TABLE_CPU,
    TABLE_THREADS,
    BUILTINS
};

enum { CODE_BYTES, CODE_COUNT, CODE_LIVE, CODE_VALUES };

enum {
    EXIT_OPCODE,
    EXIT_REASON,
    EXIT_ORIGIN,
    EXIT_FUNCTION,
    EXIT_TIER,
    EXIT_BYTECODE,
    EXIT_ID,
    EXIT_ADDRESS,
    EXIT_WATCHPOINT,
    EXIT_FILE,
    EXIT_LINE,
    EXIT_ACTION
};

enum {
    CPU_STATE,
    CPU_TIER,
    CPU_FUNCTION,
    CPU_FILE,
    CPU_LINE,
    CPU_SYMBOL,
    CPU_OPCODE,
    CPU_CAUSE,
    CPU_LABELS
};

/* The texts of the label "state". The first five are those of jittop_state. */
enum cpu_state {
    CPU_COMPILED,
    CPU_INTERPRETED,
    CPU_RUNTIME,
    CPU_COMPILER,
    CPU_GC,
    CPU_KERNEL,
    CPU_UNKNOWN,
    CPU_STATES
};

extern const char *const cpu_state_names[CPU_STATES];

struct label_column {
    const char *name;
    enum label_type type;
};

struct value_column {
    const char *name;
    enum kind kind;
    enum unit unit;
};

/* A table's columns. Each list ends at the first one without a name. */
struct shape {
    const char *name;
    struct label_column labels[COLUMN_LIMIT];
    struct value_column values[COLUMN_LIMIT];
};

size_t shape_label_count(const struct shape *shape);
size_t shape_value_count(const struct shape *shape);

extern const struct shape builtin_shapes[BUILTINS];

enum usage {
    USAGE_USER_TIME,
    USAGE_SYSTEM_TIME,
    USAGE_PEAK_MEMORY,
    USAGE_RECLAIMS,
    USAGE_FAULTS,
    USAGE_VOLUNTARY,
    USAGE_INVOLUNTARY,
    USAGE_MEMORY,
    USAGES
};

/* The rows of the table "process". */
extern const struct value_column usage_rows[USAGES];

uint32_t hash_bytes(const void *bytes, size_t size);

static inline uint64_t clock_read(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * SECOND + (uint64_t)now.tv_nsec;
}

static inline uint64_t clock_now(void)
{
    return clock_read(CLOCK_MONOTONIC);
}

static inline size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t larger(size_t a, size_t b)
{
    return a > b ? a : b;
}

#endif
