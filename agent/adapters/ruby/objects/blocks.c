#include "blocks.h"

enum { MOST_WORDS = 1 << 14, MOST_VERSIONS = 32, MOST_BLOCKS = 1 << 12, LARGEST_BLOCK = 1 << 16 };

struct list {
    uint64_t items, count;
};

/* Ruby 3.1 points to a count that the items follow. Rust has a capacity and an address, in either
 * order, and then the count. */
static struct list list_at(const struct ruby *ruby, uint64_t address)
{
    uint64_t words[3];
    target_read(ruby->target, address, words, ruby->layout->release == 301 ? 8 : sizeof words);
    if (ruby->layout->release == 301)
        return (struct list){words[0] + 8, words[0] ? target_u32(ruby->target, words[0]) : 0};
    return (struct list){larger(words[0], words[1]), words[2]};
}

static struct block read_c_block(const struct ruby *ruby, uint64_t address, uint64_t *iseq)
{
    struct {
        uint64_t iseq;
        uint32_t first, unused;
        uint64_t context[4];
        struct span code;
        uint64_t lists[5];
        uint32_t end;
    } block;
    target_read(ruby->target, address, &block, sizeof block);
    *iseq = block.iseq;
    return (struct block){block.code, {block.first, block.end}};
}

/* The iseq is among the pointers, and from Ruby 3.4 on a context precedes the code's offsets. */
static struct block read_rust_block(const struct ruby *ruby, uint64_t address, uint64_t region,
                                    uint64_t *iseq)
{
    struct {
        uint64_t pointers[9];
        uint16_t first, end;
        uint32_t numbers[3];
    } block;
    target_read(ruby->target, address, &block, sizeof block);
    if (!memmem(block.pointers, sizeof block.pointers, iseq, sizeof *iseq))
        *iseq = 0;
    const uint32_t *offsets = &block.numbers[ruby->layout->release >= 304];
    return (struct block){{region + offsets[0], region + offsets[1]}, {block.first, block.end}};
}

static bool read_block(const struct ruby *ruby, const struct iseq *iseq, uint64_t region,
                       uint64_t address, uint64_t word, struct block *block)
{
    uint64_t owner = iseq->address;
    *block = ruby->layout->release == 301 ? read_c_block(ruby, address, &owner)
                                          : read_rust_block(ruby, address, region, &owner);
    bool starts_there = block->bytecode.start == word;
    block->bytecode = (struct span){iseq->code.start + 8 * word,
                                    iseq->code.start + 8 * larger(block->bytecode.end, word + 1)};
    return owner == iseq->address && starts_there && block->bytecode.end <= iseq->code.end &&
           block->code.start < block->code.end &&
           block->code.end - block->code.start < LARGEST_BLOCK;
}

/* An iseq has a list of versions for each word of its bytecode. Ruby 3.2 has another shape. */
void ruby_each_block(const struct ruby *ruby, const struct iseq *iseq, uint64_t region, uint64_t pc,
                     bool (*visit)(void *data, struct block block), void *data)
{
    bool is_c = ruby->layout->release == 301;
    uint64_t field = iseq->body + ruby->layout->body_yjit_data, tries = 0;
    if (ruby->layout->release == 302 || !target_u64(ruby->target, field) || !(is_c || region))
        return;
    struct list words = list_at(ruby, is_c ? field : target_u64(ruby->target, field));
    uint64_t near = span_has(iseq->code, pc) ? (pc - iseq->code.start) / 8 : 0;
    for (uint64_t turn = 0; turn < 2 * smaller(larger(words.count, near + 1), MOST_WORDS); turn++) {
        uint64_t word = turn % 2 ? near + 1 + turn / 2 : near - turn / 2;
        if (word >= words.count)
            continue;
        struct list versions = list_at(ruby, words.items + word * (is_c ? 8 : 24));
        for (uint64_t i = 0; i < smaller(versions.count, MOST_VERSIONS); i++) {
            struct block block;
            uint64_t address = target_u64(ruby->target, versions.items + 8 * i);
            if (tries++ == MOST_BLOCKS ||
                (read_block(ruby, iseq, region, address, word, &block) && !visit(data, block)))
                return;
        }
    }
}
