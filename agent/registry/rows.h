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
    uint64_t taken; /* when its values were read, if the host has said so */
    bool has_total;
    bool overflowed;
    bool knows_live;
    char name[];
};

/* What to look for. The other fields matter only when the row is new. */
struct row_request {
    const char *labels[COLUMN_LIMIT];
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

    /* These hold the built-in tables, so that starting needs no allocation. */
    struct row *first_buckets[256];
    _Alignas(struct row) char first_chunk[4096];
    char scratch[(COLUMN_LIMIT + 2) * (TEXT_LIMIT + 8)];
};

void rows_init(struct rows *rows, struct cells *cells);

/* Whether a name is, or may one day be, that of a built-in table. */
bool table_name_is_reserved(const char *name);

/* Finds a table by the name that reports show, or gives NULL. */
struct table *rows_find_table(const struct rows *rows, const char *name);

/* Adds a table with a copy of this shape. Gives NULL past a limit. */
struct table *rows_add_table(struct rows *rows, struct cells *cells, const struct shape *shape);

/* Gets or creates a table of one label and one value; past a limit it gives the overflow table. */
struct table *rows_table(struct rows *rows, struct cells *cells, const char *name, enum kind kind);

/* Gets or creates a row; past a limit it gives the table's overflow row. */
const struct row *rows_row(struct rows *rows, struct cells *cells, struct table *table,
                           const struct row_request *request);

/* Sets one of a table's flags, so that viewers hear of it. */
void rows_mark(struct rows *rows, struct table *table, bool *flag);

void rows_write_table(const struct table *table, struct buffer *out);

#endif
