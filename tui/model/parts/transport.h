/* The streams that a process comes on, and what is known of each in its own terms. */
#ifndef TUI_TRANSPORT_H
#define TUI_TRANSPORT_H

#include "tui/model/parts/table.h"

enum state {
    STATE_LIVE,
    STATE_ENDED,   /* it sent its last sample */
    STATE_LOST,    /* the stream ended without one */
    STATE_DETACHED /* the viewer left first */
};

/* A table as one stream has declared it. */
struct declared_table {
    struct table *table;
    size_t label_count, value_count;
    uint64_t taken;
    bool is_value_absent[COLUMN_LIMIT], overflowed;
};

/* One of a process's streams. */
struct source {
    uint64_t stream; /* 0 if the process has none of this kind */
    enum state state;
    bool is_seen_from_start, has_hello;
    uint64_t level;
    size_t row_count;
    uint64_t sample_count;
    uint64_t first_time;
    uint64_t time, taken;                 /* of the last sample, and of the VM's values in it */
    VECTOR(struct declared_table) tables; /* by their id in the stream */
    VECTOR(uint32_t) cells;               /* the process's, by their number in the stream */
    VECTOR(uint32_t) incoming;
    VECTOR(uint32_t) functions, frames, stacks; /* the process's, by their number less one */
    uint32_t open_listing; /* the id of the code whose lists are coming, or 0 */
};

struct transport {
    struct source sources[SOURCES];
    struct map completed,
        undercounted;       /* the text of a table's name, and the stream that said so */
    bool has_new_baselines; /* since the last sample */
};

/* Leaves it as zeros. */
void source_free(struct source *source);

void transport_free(struct transport *transport);

#endif
