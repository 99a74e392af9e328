#include "agent/registry/cells.h"

#include "agent/registry/changed_lines.h"
#include "proto/pages.h"

#include <jittop.h>

/* A running timer holds this bit and, modulo 2^63, its total less the time at which it started.
 * One word says it all, so no reader can see half of a start or a stop. */
#define RUNNING (UINT64_C(1) << 63)

_Static_assert(BLOCK_CELLS <= LINE * MOST_LINES, "a block is searched in one call");

static uint64_t load(const uint64_t *word)
{
    return __atomic_load_n(word, __ATOMIC_RELAXED);
}

void jittop_timer_start(uint64_t *timer)
{
    uint64_t word = load(timer);
    if (!(word & RUNNING))
        jittop_set(timer, (int64_t)((word - clock_now()) | RUNNING));
}

void jittop_timer_stop(uint64_t *timer)
{
    uint64_t word = load(timer);
    if (word & RUNNING)
        jittop_set(timer, (int64_t)((word + clock_now()) & ~RUNNING));
}

static struct block *block_of(const struct cells *cells, size_t index)
{
    return cells->blocks[index / BLOCK_CELLS];
}

static uint64_t sum_at(const struct block *block, size_t slot)
{
    return load(&block->cells[slot]) + (block->has_offsets ? block->offsets[slot] : 0);
}

bool cells_reserve(struct cells *cells, size_t width)
{
    size_t last = (cells->count + width - 1) / BLOCK_CELLS;
    if (last >= MOST_BLOCKS)
        return false;
    cells->blocks[0] = &cells->first;
    struct block **block = &cells->blocks[last];
    if (!*block)
        *block = pages_resize(NULL, 0, sizeof **block);
    return *block != NULL;
}

void cells_add(struct cells *cells, enum behaviour behaviour)
{
    struct block *block = block_of(cells, cells->count);
    block->behaviours[cells->count++ % BLOCK_CELLS] = (uint8_t)behaviour;
    block->has_ledgers |= behaviour == CELL_TIMER;
}

uint64_t *cells_address(const struct cells *cells, size_t index)
{
    return &block_of(cells, index)->cells[index % BLOCK_CELLS];
}

enum behaviour cells_behaviour(const struct cells *cells, size_t index)
{
    return block_of(cells, index)->behaviours[index % BLOCK_CELLS];
}

bool cells_find(const struct cells *cells, const uint64_t *address, size_t *index)
{
    for (size_t first = 0; first < cells->count; first += BLOCK_CELLS) {
        size_t slot =
            ((uintptr_t)address - (uintptr_t)cells_address(cells, first)) / sizeof *address;
        *index = first + slot;
        if (slot < BLOCK_CELLS)
            return true;
    }
    return false;
}

void cells_adjust(struct cells *cells, size_t index, uint64_t change)
{
    struct block *block = block_of(cells, index);
    block->offsets[index % BLOCK_CELLS] += change;
    block->has_offsets = true;
}

void cells_expect_adjustment(const struct cells *cells, size_t index)
{
    if (index >= cells->count)
        return;
    const uint64_t *offset = &block_of(cells, index)->offsets[index % BLOCK_CELLS];
    __builtin_prefetch(offset);
    __builtin_prefetch((const void *)((uintptr_t)offset + (LINE - 1) * sizeof *offset));
}

void cells_raise(struct cells *cells, size_t index, int64_t peak)
{
    uint64_t present = sum_at(block_of(cells, index), index % BLOCK_CELLS);
    if (peak > (int64_t)present)
        cells_adjust(cells, index, (uint64_t)peak - present);
}

uint64_t cells_read_timer(struct cells *cells, size_t index, const uint64_t *word)
{
    uint64_t value = load(word);
    if (!(value & RUNNING))
        return value;
    block_of(cells, index)->behaviours[index % BLOCK_CELLS] = CELL_STOPWATCH;
    return (value + clock_now()) & ~RUNNING;
}

static uint64_t value_of(struct cells *cells, size_t index)
{
    struct block *block = block_of(cells, index);
    size_t slot = index % BLOCK_CELLS;
    const uint8_t *behaviour = &block->behaviours[slot];
    uint64_t value = *behaviour >= CELL_TIMER ? cells_read_timer(cells, index, &block->cells[slot])
                                              : load(&block->cells[slot]);
    value += block->offsets[slot];
    if (*behaviour == CELL_LEVEL)
        return value;

    struct cell_ledger *ledger = &block->ledgers[slot];
    if (value + ledger->origin < ledger->seen + ledger->origin) {
        /* A sample that raced with a stop counted a moment too much. That is no restart. */
        if (*behaviour == CELL_STOPWATCH)
            return ledger->seen;
        value += ledger->origin;
        block->offsets[slot] += ledger->origin;
        if (ledger->baseline)
            block->revision = ++cells->revision;
        *ledger = (struct cell_ledger){0};
    }
    return ledger->seen = value;
}

void cells_reset(struct cells *cells)
{
    cells->reset_time = clock_now();
    cells->revision++;
    for (size_t index = 0; index < cells->count; index++) {
        struct block *block = block_of(cells, index);
        if (cells_behaviour(cells, index) == CELL_LEVEL)
            continue;
        uint64_t value = value_of(cells, index);
        block->ledgers[index % BLOCK_CELLS].baseline = value;
        block->revision = cells->revision;
        block->has_ledgers = true;
    }
}

void cells_start_from_fork(struct cells *cells)
{
    cells->reset_time = 0;
    for (size_t index = 0; index < cells->count; index++) {
        struct block *block = block_of(cells, index);
        /* Most children only exec, so spare them the page faults for cells that are idle. */
        uint64_t sum = sum_at(block, index % BLOCK_CELLS);
        if (!block->has_ledgers && !block->has_inherited && sum == 0)
            continue;
        struct cell_ledger *ledger = &block->ledgers[index % BLOCK_CELLS];
        if (cells_behaviour(cells, index) < CELL_COUNTER && ledger->inherited != sum) {
            ledger->inherited = sum;
            block->has_inherited = true;
        }
        uint64_t inherited =
            cells_behaviour(cells, index) >= CELL_COUNTER ? value_of(cells, index) : 0;
        if (inherited) {
            *ledger = (struct cell_ledger){.origin = ledger->origin + inherited};
            block->has_ledgers = true;
            cells_adjust(cells, index, 0 - inherited);
        } else if (ledger->baseline) {
            ledger->baseline = 0;
        }
    }
}

static void tell(struct changes *changes, size_t index, uint64_t value, uint64_t *told)
{
    pack_uint(changes->out, index - changes->next);
    pack_int(changes->out, (int64_t)(value - *told));
    *told = value;
    changes->next = index + 1;
    changes->count++;
}

/* A bit for each cell of the line that seems to differ. */
static unsigned suspects_in(const struct block *block, const uint64_t *told, size_t slot,
                            size_t count)
{
    unsigned suspects = 0;
    for (size_t i = 0; i < smaller(LINE, count - slot); i++)
        suspects |= (unsigned)(sum_at(block, slot + i) != told[slot + i]) << i;
    return suspects;
}

/* Blocks lie apart, so the processor cannot guess where the next one begins. */
static void expect_scan(const struct block *block)
{
    __builtin_prefetch(&block->has_offsets);
    for (size_t slot = 0; slot < LINES_AHEAD * LINE; slot += LINE)
        __builtin_prefetch(&block->cells[slot]);
}

void cells_scan(struct cells *cells, size_t first, size_t end, uint64_t *shadow,
                struct changes *changes)
{
    const struct block *block = block_of(cells, first);
    uint64_t *told = shadow + first;
    uint8_t lines[MOST_LINES];
    /* Two calls, so that each gets a loop without the test for offsets. */
    size_t found = block->has_offsets
                       ? find_changed_lines(block->cells, block->offsets, told, end - first, lines)
                       : find_changed_lines(block->cells, NULL, told, end - first, lines);
    if (first + BLOCK_CELLS < cells->count)
        expect_scan(block_of(cells, first + BLOCK_CELLS));
    for (size_t i = 0; i < found; i++) {
        size_t start = (size_t)lines[i] * LINE;
        for (unsigned left = suspects_in(block, told, start, end - first); left; left &= left - 1) {
            size_t slot = start + (size_t)__builtin_ctz(left);
            uint64_t value =
                block->has_ledgers ? value_of(cells, first + slot) : sum_at(block, slot);
            if (value != told[slot])
                tell(changes, first + slot, value, &told[slot]);
        }
    }
}

/* Writes one field of each ledger in a range, which `field` gives as its offset. */
static void write_ledgers(const struct block *block, const char *type, size_t field, size_t first,
                          size_t end, struct buffer *out)
{
    frame_begin(out, type);
    put_uint(out, "first", first);
    put_key(out, "values");
    pack_array(out, end - first);
    for (size_t slot = 0; slot < end - first; slot++)
        pack_uint(out, *(const uint64_t *)((const char *)&block->ledgers[slot] + field));
    frame_end(out);
}

void cells_write_baselines(const struct cells *cells, size_t first, size_t end, uint64_t revision,
                           struct buffer *out)
{
    const struct block *block = block_of(cells, first);
    if (block->revision > revision)
        write_ledgers(block, "baselines", offsetof(struct cell_ledger, baseline), first, end, out);
}

void cells_write_inherited(const struct cells *cells, size_t first, size_t end, struct buffer *out)
{
    const struct block *block = block_of(cells, first);
    if (block->has_inherited)
        write_ledgers(block, "inherited", offsetof(struct cell_ledger, inherited), first, end, out);
}
