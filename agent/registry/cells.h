/* The cells that the host writes, and what turns them into the values that viewers see.
 *
 * The agent never writes a host's cell. What bindings, threads and a fork add or take away goes
 * into an offset beside it, and a reset into a baseline. */
#ifndef AGENT_CELLS_H
#define AGENT_CELLS_H

#include "proto/protocol.h"
#include "proto/writer.h"

enum {
    BLOCK_CELLS = 1024,
    MOST_BLOCKS = CODE_VALUES * (ROW_LIMIT + 2 * TABLE_LIMIT) / BLOCK_CELLS + 1
};

enum behaviour {
    CELL_LEVEL,    /* no reset or fork touches it */
    CELL_CODE,     /* counts from a reset, but carries over a fork */
    CELL_COUNTER,  /* counts from either */
    CELL_TIMER,    /* a counter that may be running */
    CELL_STOPWATCH /* a timer that has been seen running */
};

struct cell_ledger {
    uint64_t origin;    /* what the parent had counted at the fork; part of the offset */
    uint64_t baseline;  /* the value at the last reset */
    uint64_t inherited; /* of a level or of code, the value at the fork, which the child keeps */
    uint64_t seen;      /* the latest value, to notice a restart */
};

/* One array for each field, so that pages which nobody needs are never touched. */
struct block {
    _Alignas(64) uint64_t cells[BLOCK_CELLS];
    bool has_offsets;
    bool has_ledgers; /* or timers: without any, a value is just its cell and its offset */
    bool has_inherited;
    uint64_t revision; /* of its baselines */
    uint8_t behaviours[BLOCK_CELLS];
    _Alignas(64) uint64_t offsets[BLOCK_CELLS];
    struct cell_ledger ledgers[BLOCK_CELLS];
};

struct cells {
    size_t count;
    uint64_t revision;
    uint64_t reset_time;
    struct block *blocks[MOST_BLOCKS];
    struct block first;
};

/* Makes room for the cells of one more row. The first block needs no allocation. */
bool cells_reserve(struct cells *cells, size_t width);
void cells_add(struct cells *cells, enum behaviour behaviour);

uint64_t *cells_address(const struct cells *cells, size_t index);
enum behaviour cells_behaviour(const struct cells *cells, size_t index);

/* Finds a cell's index by its address. Returns false if the address is no cell. */
bool cells_find(const struct cells *cells, const uint64_t *address, size_t *index);

void cells_adjust(struct cells *cells, size_t index, uint64_t change);
void cells_expect_adjustment(const struct cells *cells, size_t index);
void cells_raise(struct cells *cells, size_t index, int64_t peak);

/* Reads a word that is part of the timer at `index`, with its open interval. */
uint64_t cells_read_timer(struct cells *cells, size_t index, const uint64_t *word);

void cells_reset(struct cells *cells);
void cells_start_from_fork(struct cells *cells);

/* A list of [gap, delta] pairs in the making. */
struct changes {
    struct buffer *out;
    size_t next; /* the index that a gap of 0 would mean */
    size_t count;
};

/* Lists the cells of one block, from `first` up to `end`, that differ from `shadow`, which holds
 * what a viewer has been told, and updates it. */
void cells_scan(struct cells *cells, size_t first, size_t end, uint64_t *shadow,
                struct changes *changes);

/* Writes the baselines of the same range as a frame, if they are newer than `revision`. */
void cells_write_baselines(const struct cells *cells, size_t first, size_t end, uint64_t revision,
                           struct buffer *out);

/* Writes what the same range held at the fork as a frame, if this process was forked. */
void cells_write_inherited(const struct cells *cells, size_t first, size_t end, struct buffer *out);

#endif
