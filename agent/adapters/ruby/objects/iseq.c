#include "iseq.h"

enum { MOST_CODE_WORDS = 1 << 24 };

bool ruby_iseq_read(const struct ruby *ruby, uint64_t address, struct iseq *iseq)
{
    struct target *target = ruby->target;
    if (address % 8 || (target_u64(target, address) & ISEQ_FLAGS_MASK) != ISEQ_FLAGS)
        return false;

    uint64_t body = target_u64(target, address + ISEQ_BODY);
    uint64_t code = target_u64(target, body + BODY_CODE);
    uint64_t words = target_u32(target, body + BODY_CODE_WORDS);
    *iseq = (struct iseq){address, body, {code, code + 8 * words}};
    return code && words && words <= MOST_CODE_WORDS;
}

static bool is_a(const struct ruby *ruby, uint64_t object, uint64_t type)
{
    return object % 8 == 0 && (target_u64(ruby->target, object) & OBJECT_TYPE_MASK) == type;
}

/* A String that holds its bytes itself ends them with a NUL. Any other may share a longer one's. */
static bool read_string(const struct ruby *ruby, uint64_t string, char *text, size_t size)
{
    struct target *target = ruby->target;
    if (!is_a(ruby, string, OBJECT_STRING))
        return false;
    if (!(target_u64(target, string) & OBJECT_LAYOUT_FLAG))
        return target_string(target, string + ruby->layout->string_bytes, text, size);

    uint64_t length = target_u64(target, string + STRING_LENGTH);
    if (length >= size)
        length = size - 1;
    text[length] = '\0';
    return target_read(target, target_u64(target, string + STRING_POINTER), text, length);
}

/* The path is a String, or a pair of the path as it was given and the real one. Code from `eval` or
 * -e has no real one. The given one is what backtraces show, so it is taken where it is whole. */
static bool read_file(const struct ruby *ruby, uint64_t path, char *file, size_t size)
{
    struct target *target = ruby->target;
    if (!is_a(ruby, path, OBJECT_ARRAY))
        return read_string(ruby, path, file, size);

    uint64_t pair = target_u64(target, path) & OBJECT_LAYOUT_FLAG
                        ? path + ARRAY_ITEMS
                        : target_u64(target, path + ARRAY_POINTER);
    uint64_t real = target_u64(target, pair + 8);
    if (!read_string(ruby, target_u64(target, pair), file, size))
        return false;
    return file[0] == '/' || !is_a(ruby, real, OBJECT_STRING) ||
           read_string(ruby, real, file, size);
}

bool ruby_iseq_names(const struct ruby *ruby, const struct iseq *iseq, struct iseq_names *names)
{
    uint64_t label = target_u64(ruby->target, iseq->body + BODY_LABEL);
    uint64_t path = target_u64(ruby->target, iseq->body + BODY_PATH);
    return read_string(ruby, label, names->function, sizeof names->function) &&
           read_file(ruby, path, names->file, sizeof names->file);
}

struct iseq_history ruby_iseq_history(const struct ruby *ruby, const struct iseq *iseq)
{
    const struct ruby_layout *layout = ruby->layout;
    struct target *target = ruby->target;
    return (struct iseq_history){
        .calls = target_u64(target, iseq->body + layout->body_entry + 8),
        .has_entry = target_u64(target, iseq->body + layout->body_entry) != 0,
        .is_known_to_jit =
            target_u64(target, iseq->body + layout->body_yjit_data) ||
            (layout->body_zjit_data && target_u64(target, iseq->body + layout->body_zjit_data)),
    };
}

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

uint64_t ruby_iseq_line(const struct ruby *ruby, const struct iseq *iseq, uint64_t pc)
{
    struct {
        uint64_t entries, unused;
        uint32_t count;
        uint64_t index;
    } lines;
    target_read(ruby->target, iseq->body + ruby->layout->body_lines, &lines, sizeof lines);

    uint64_t word = (pc - iseq->code.start) / 8;
    uint64_t rank = lines.count == 1 ? 1 : entries_up_to(ruby->target, lines.index, word);
    if (rank == 0 || rank > lines.count)
        return 0;
    int32_t line = (int32_t)target_u32(ruby->target, lines.entries + (rank - 1) * ENTRY_SIZE);
    return line > 0 ? (uint64_t)line : 0;
}
