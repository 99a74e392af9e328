/* An ExpressionInfo lists the expressions that can throw, in the order of their bytecode. Each
 * entry is some 32-bit words of differences from the one before, in six fields, of which we need
 * two. The top six bits of a word say what it is:
 *
 *   111111   a jump forwards, to words that were added later
 *   111110   a restart from zero at a bytecode offset, which begins a chapter
 *   111101   two fields of 10 bits, or with the field number 7, a list of fields of a word each
 *   111100   one field of 23 bits, or with the field number 7, the return from a jump
 *   others   small differences of all fields, which end the entry and return from any jump
 */
#include "lines.h"

enum { ONE_FIELD = 0x3c, TWO_FIELDS, RESTART, JUMP };
enum { OFFSET_FIELD = 0, LINE_FIELD = 4, NO_FIELD = 7, FIELDS = 6 };
enum { WORD = 4, CHAPTER = 8, LINE_BIAS = 4 };
enum { MOST_CHAPTERS = 4096, MOST_WORDS = 32768 }; /* A chapter has about 10,000 words. */

struct entry {
    uint32_t offset, line;
};

struct decoder {
    struct jsc_cursor cursor;
    struct entry entry;
    uint64_t return_to; /* or 0 outside a jump */
};

static uint32_t bits(uint32_t word, unsigned lowest, unsigned count)
{
    return (uint32_t)(word >> lowest & ((UINT64_C(1) << count) - 1));
}

static uint32_t take_word(struct decoder *decoder)
{
    return (uint32_t)jsc_cursor_take(&decoder->cursor, WORD);
}

/* A difference of lines has a sign, and one of offsets has none. */
static void add_field(struct entry *entry, uint32_t field, uint32_t value, unsigned width)
{
    uint32_t sign = UINT32_C(1) << (width - 1);
    if (field == OFFSET_FIELD)
        entry->offset += value;
    else if (field == LINE_FIELD)
        entry->line += (value ^ sign) - sign;
}

static void return_from_jump(struct decoder *decoder)
{
    if (decoder->return_to)
        decoder->cursor.next = decoder->return_to;
    decoder->return_to = 0;
}

/* Returns whether the word ended an entry. */
static bool decode_word(struct decoder *decoder)
{
    struct entry *entry = &decoder->entry;
    uint32_t word = take_word(decoder), kind = bits(word, 26, 6), field = bits(word, 23, 3);
    if (kind == JUMP) {
        decoder->return_to = decoder->cursor.next;
        decoder->cursor.next += ((uint64_t)bits(word, 0, 26) - 1) * WORD;
    } else if (kind == RESTART) {
        *entry = (struct entry){.offset = bits(word, 0, 26)};
    } else if (kind == TWO_FIELDS && field == NO_FIELD) {
        for (unsigned i = 0; i < bits(word, 18, 5) && i < FIELDS; i++)
            add_field(entry, bits(word, 15 - 3 * i, 3), take_word(decoder), 32);
    } else if (kind == TWO_FIELDS) {
        add_field(entry, field, bits(word, 13, 10), 10);
        add_field(entry, bits(word, 10, 3), bits(word, 0, 10), 10);
    } else if (kind == ONE_FIELD && field == NO_FIELD) {
        return_from_jump(decoder);
    } else if (kind == ONE_FIELD) {
        add_field(entry, field, bits(word, 0, 23), 23);
    } else {
        entry->offset += bits(word, 27, 5);
        entry->line += bits(word, 5, 3) - LINE_BIAS;
        return_from_jump(decoder);
        return true;
    }
    return false;
}

/* Each chapter but the first is listed as its first offset and the index of its first word. */
static uint64_t first_word_for(const struct jsc_memory *memory, uint64_t chapters, uint64_t count,
                               uint64_t bytecode)
{
    struct jsc_cursor cursor = {
        .memory = memory, .next = chapters, .end = chapters + count * CHAPTER};
    uint64_t index = 0;
    for (uint64_t i = 0; i < count && jsc_cursor_take(&cursor, WORD) <= bytecode; i++)
        index = jsc_cursor_take(&cursor, WORD);
    return index;
}

uint64_t jsc_line_at(const struct jsc_memory *memory, const struct jsc_function *function,
                     uint64_t bytecode, bool *is_near)
{
    *is_near = false;
    if (bytecode == 0)
        return function->first_line; /* That is op_enter, which checks the arguments. */
    uint64_t table = jsc_u64(memory, function->block.unlinked + UNLINKED_EXPRESSIONS);
    uint64_t chapter_count = jsc_u32(memory, table + EXPRESSIONS_CHAPTERS);
    if (!table || chapter_count > MOST_CHAPTERS || bytecode >= function->bytecode_size)
        return 0;
    uint64_t chapters = table + EXPRESSIONS_SIZE, words = chapters + chapter_count * CHAPTER;
    uint64_t end = words + (uint64_t)jsc_u32(memory, table + EXPRESSIONS_WORDS) * WORD;
    struct decoder decoder = {
        .cursor = {.memory = memory,
                   .next = words + first_word_for(memory, chapters, chapter_count, bytecode) * WORD,
                   .end = end + (uint64_t)jsc_u32(memory, table + EXPRESSIONS_EXTRA_WORDS) * WORD}};

    /* The answer is the last entry at or before the offset, or else the very first. */
    uint64_t lines_in = 0;
    bool has_entry = false;
    for (unsigned count = 0; decoder.return_to || decoder.cursor.next < end; count++) {
        bool is_whole = decode_word(&decoder);
        if (decoder.cursor.has_failed || count == MOST_WORDS)
            return 0;
        if (is_whole && has_entry && decoder.entry.offset > bytecode) {
            *is_near &= decoder.entry.line != lines_in;
            break;
        }
        if (is_whole) {
            lines_in = decoder.entry.line;
            *is_near = decoder.entry.offset != bytecode;
            has_entry = true;
        }
    }
    uint64_t line = function->first_line + lines_in;
    return line <= function->last_line ? line : 0;
}
