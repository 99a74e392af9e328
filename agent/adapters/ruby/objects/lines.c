#include "lines.h"

/* An iseq has an entry for each run of instructions that share a line, and an index that tells how
 * many entries begin at or before a word of bytecode. For the first words that count is stored
 * outright. Later ones have a bit each, in blocks that carry running totals. */
enum {
    ENTRY_SIZE = 12,
    FIRST_WORDS = 54,
    FIRST_COUNT_BITS = 7,
    FIRST_COUNTS_A_WORD = 9,
    TOTAL_BITS = 9,
    BLOCK_WORDS = 512
};

struct index_block {
    uint32_t total_before;
    uint64_t totals_within; /* before each word of `bits` but the first */
    uint64_t bits[BLOCK_WORDS / 64];
};

static uint64_t field(uint64_t packed, uint64_t index, unsigned bits)
{
    return (packed >> (index * bits)) & ((1U << bits) - 1);
}

static uint64_t entries_up_to(struct target *target, uint64_t index, uint64_t word)
{
    if (word < FIRST_WORDS)
        return field(target_u64(target, index + word / FIRST_COUNTS_A_WORD * 8),
                     word % FIRST_COUNTS_A_WORD, FIRST_COUNT_BITS);

    word -= FIRST_WORDS;
    struct index_block block;
    uint64_t blocks = index + (uint64_t)FIRST_WORDS / FIRST_COUNTS_A_WORD * 8;
    target_read(target, blocks + word / BLOCK_WORDS * sizeof block, &block, sizeof block);
    uint64_t part = word % BLOCK_WORDS / 64;
    return block.total_before + (part ? field(block.totals_within, part - 1, TOTAL_BITS) : 0) +
           (uint64_t)__builtin_popcountll(block.bits[part] << (63 - word % 64));
}

uint32_t ruby_read_line(const struct ruby *ruby, uint64_t body, uint64_t word)
{
    struct {
        uint64_t entries, unused;
        uint32_t count;
        uint64_t index;
    } lines;
    target_read(ruby->target, body + ruby->layout->body_lines, &lines, sizeof lines);

    uint64_t rank = lines.count == 1 ? 1 : entries_up_to(ruby->target, lines.index, word);
    if (rank == 0 || rank > lines.count)
        return 0;
    int32_t line = (int32_t)target_u32(ruby->target, lines.entries + (rank - 1) * ENTRY_SIZE);
    return line > 0 ? (uint32_t)line : 0;
}
