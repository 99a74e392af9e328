/* Tables and their rows. A row is kept as the bytes that define it on the wire, which serve as
 * its key too. Nothing here is ever moved or freed. */
#ifndef AGENT_ROWS_H
#define AGENT_ROWS_H

#include "agent/registry/cells.h"

struct row {
    struct row *next;      /* in order of creation */
    struct row *collision; /* in its hash bucket */
    uint32_t hash;
    uint32_t cell; /* the index of its first */
    uint16_t size;
    uint8_t width; /* how many cells it has */
    char encoded[];
};

struct table {
    const struct shape *shape;
    uint32_t id;
    uint32_t hash;     /* of the name that the host gave */
    uint64_t revision; /* when what its frame says last changed */
    const struct row *overflow;
    bool overflowed;
    bool knows_live;
    char name[];
};

/* What to look for. The other fields matter only when the row is new. */
struct row_request {
    const char *labels[MOST_LABELS];
    enum kind kind;
    enum unit unit;
    const char *within;
};

struct rows {
    struct table *tables[BUILTINS + TABLE_LIMIT];
    size_t table_count;
    uint64_t revision;

    struct row *first, *last;
    size_t count; /* of those that the host asked for */
    struct row **buckets;
    size_t bucket_count;

    char *spare; /* the unused end of the newest chunk */
    size_t spare_size;

    /* Enough to get going without an allocation. */
    struct row *first_buckets[256];
    _Alignas(struct row) char first_chunk[4096];
    char scratch[(MOST_LABELS + 2) * (TEXT_LIMIT + 8)];
};

void rows_init(struct rows *rows, struct cells *cells);

/* Gets or creates a table of the host's own; past a limit it gives the overflow table. */
struct table *rows_table(struct rows *rows, struct cells *cells, const char *name, enum kind kind);

/* Gets or creates a row; past a limit it gives the table's overflow row. */
const struct row *rows_row(struct rows *rows, struct cells *cells, struct table *table,
                           const struct row_request *request);

/* Sets one of a table's flags, so that viewers hear of it. */
void rows_mark(struct rows *rows, struct table *table, bool *flag);

void rows_write_table(const struct table *table, struct buffer *out);

#endif
