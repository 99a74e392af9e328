#include "lines.h"

/* An iseq has an entry for each run of instructions that share a line, and an index that tells how
 * many entries begin at or before a word of bytecode. For the first words that count is stored
 * outright. Later ones have a bit each, in blocks that carry running totals. */
enum {
    FIRST_WORDS = 54,
    FIRST_COUNT_BITS = 7,
    FIRST_COUNTS_A_WORD = 9,
    TOTAL_BITS = 9,
    BLOCK_WORDS = 512,
    MOST_ENTRIES = 1 << 17
};

struct line_entry {
    int32_t line, node, events;
};

struct line_index {
    uint64_t first_counts[FIRST_WORDS / FIRST_COUNTS_A_WORD];
    struct index_block {
        uint32_t total_before;
        uint64_t totals_within; /* before each word of `bits` but the first */
        uint64_t bits[BLOCK_WORDS / 64];
    } blocks[];
};

static uint64_t field(uint64_t packed, uint64_t index, unsigned bits)
{
    return (packed >> (index * bits)) & ((1U << bits) - 1);
}

static uint64_t entries_up_to(const struct line_index *index, uint64_t word)
{
    if (word < FIRST_WORDS)
        return field(index->first_counts[word / FIRST_COUNTS_A_WORD], word % FIRST_COUNTS_A_WORD,
                     FIRST_COUNT_BITS);

    word -= FIRST_WORDS;
    const struct index_block *block = &index->blocks[word / BLOCK_WORDS];
    uint64_t part = word % BLOCK_WORDS / 64;
    return block->total_before + (part ? field(block->totals_within, part - 1, TOTAL_BITS) : 0) +
           (uint64_t)__builtin_popcountll(block->bits[part] << (63 - word % 64));
}

static const void *copy_of(const struct ruby *ruby, uint64_t address, size_t size)
{
    void *copy = store_allocate(ruby->store, 1, size);
    return copy && target_read(ruby->target, address, copy, size) ? copy : NULL;
}

struct lines ruby_read_lines(const struct ruby *ruby, uint64_t body, uint64_t words)
{
    struct {
        uint64_t entries, unused;
        uint32_t count;
        uint64_t index;
    } table;
    target_read(ruby->target, body + ruby->layout->body_lines, &table, sizeof table);
    if (table.count > smaller(words, MOST_ENTRIES))
        return (struct lines){0};
    size_t size = words <= FIRST_WORDS ? 8 * ((words - 1) / FIRST_COUNTS_A_WORD + 1)
                                       : sizeof(struct line_index) +
                                             sizeof(struct index_block) *
                                                 ((words - 1 - FIRST_WORDS) / BLOCK_WORDS + 1);
    return (struct lines){copy_of(ruby, table.entries, table.count * sizeof(struct line_entry)),
                          table.count > 1 ? copy_of(ruby, table.index, size) : NULL, table.count};
}

uint32_t ruby_line_at(struct lines lines, uint64_t word)
{
    uint64_t rank = lines.index ? entries_up_to(lines.index, word) : lines.count == 1;
    int32_t line = lines.entries && rank - 1 < lines.count ? lines.entries[rank - 1].line : 0;
    return line > 0 ? (uint32_t)line : 0;
}
