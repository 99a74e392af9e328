#include "agent/adapters/node/objects/exits.h"

#include "agent/adapters/node/x86_64.h"

#include <endian.h>
#include <stdlib.h>

/* These items of the deoptimisation data are counted from that of the inlined calls. */
enum { FIRST_EXIT = 1, EAGER_COUNT, LAZY_COUNT, ENTRIES };
enum { ENTRY_BYTECODE, ENTRY_TRANSLATION, ENTRY_SIZE = 3 };
enum { TRANSLATIONS = 0, MOST_EXITS = 1 << 16 };

static int32_t number_at(const struct heap *heap, const struct code *code, size_t item)
{
    return smi_value(v8_item(heap, code->data, heap->layout.inlinings_index + (int32_t)item));
}

/* Relocations are written backwards. Each exit has four in a row, of consecutive kinds and at one
 * address: its offset in the script, its inlined call, its reason and its index. */
static void read_relocations(const struct heap *heap, const struct code *code, struct exits *exits)
{
    struct __attribute__((packed)) {
        uint32_t index;
        uint8_t index_step, index_kind, reason, reason_step, reason_kind;
        uint32_t inlining;
        uint8_t inlining_step, inlining_kind;
        uint32_t offset;
        uint8_t step, kind;
    } four;
    enum { NEXT_KIND = 4, LONG_FORM = 3 };
    struct bytes bytes = v8_read_bytes(heap, code->relocations, ARRAY_ITEMS);
    for (; bytes.next + sizeof four <= bytes.size; bytes.next++) {
        memcpy(&four, bytes.data + bytes.next, sizeof four);
        if (four.kind % NEXT_KIND == LONG_FORM && four.inlining_kind == four.kind + NEXT_KIND &&
            four.reason_kind == four.kind + 2 * NEXT_KIND &&
            four.index_kind == four.kind + 3 * NEXT_KIND && !four.inlining_step &&
            !four.reason_step && !four.index_step && be32toh(four.index) < exits->all.count)
            exits->all.items[be32toh(four.index)] =
                (struct exit){true,
                              four.reason,
                              {(int32_t)be32toh(four.offset), (int32_t)be32toh(four.inlining)}};
    }
    free(bytes.data);
}

struct exits v8_read_exits(const struct heap *heap, const struct code *code)
{
    uint64_t first = (uint32_t)number_at(heap, code, FIRST_EXIT),
             eager = (uint32_t)number_at(heap, code, EAGER_COUNT),
             count = eager + (uint32_t)number_at(heap, code, LAZY_COUNT);
    struct exits exits = {.first = code->start + first, .eager_count = eager};
    if (!is_optimized(code->tier) || count > MOST_EXITS || first + count * EXIT_SIZE > code->size)
        return exits;
    for (size_t i = 0; i < count; i++)
        PUSH(exits.all) = (struct exit){.position = {-1, -1}};
    read_relocations(heap, code, &exits);
    return exits;
}

/* A translation begins with these numbers, of which a signed one has its sign in the lowest bit.
 * One kind of beginning is followed by a step about feedback, and then comes the outermost frame.
 */
enum { BEGIN, DISTANCE, SIGNED_FRAMES, SIGNED_JS_FRAMES, FIRST_STEP };
enum { FEEDBACK_NUMBERS = 3, HEAD_NUMBERS = 9, LAST_FRAME_STEP = 1 };

static void read_head(const struct heap *heap, const struct code *code, uint64_t start,
                      uint64_t head[HEAD_NUMBERS])
{
    uint8_t data[40];
    struct bytes bytes = {data, sizeof data, 0};
    uint64_t translations = v8_item(heap, code->data, TRANSLATIONS);
    heap->read(heap->data, field_address(translations, ARRAY_ITEMS) + start, data, sizeof data);
    for (size_t i = 0; i < HEAD_NUMBERS; i++)
        head[i] = v8_next_number(&bytes);
}

/* Gives the outermost frame's bytecode offset, or -1. Steps that the translation at DISTANCE has
 * too are replaced by a mark, and that one has no marks. */
static int32_t outermost_offset(const struct heap *heap, const struct code *code, uint64_t start,
                                const uint64_t head[HEAD_NUMBERS])
{
    uint64_t model[HEAD_NUMBERS];
    read_head(heap, code, start - head[DISTANCE], model);
    bool is_alike = head[BEGIN] == model[BEGIN];
    bool has_feedback = (model[FIRST_STEP] > LAST_FRAME_STEP) == is_alike;
    bool is_marked =
        is_alike && head[FIRST_STEP] > LAST_FRAME_STEP && head[FIRST_STEP] != model[FIRST_STEP];
    const uint64_t *frame =
        (is_marked ? model : head) + FIRST_STEP + (has_feedback ? FEEDBACK_NUMBERS : 0);
    return frame[0] <= LAST_FRAME_STEP && !(frame[1] & 1) ? (int32_t)(frame[1] >> 1) : -1;
}

/* The interpreter gets as many frames as the translation has, from the outermost inwards. The
 * exit's own offset is that of the very last frame, which may be a builtin's. */
struct resumption_point v8_exit_resumption(const struct heap *heap, const struct code *code,
                                           size_t index, struct position position)
{
    size_t entry = ENTRIES + ENTRY_SIZE * index, depth = 0;
    uint64_t start = (uint32_t)number_at(heap, code, entry + ENTRY_TRANSLATION), head[HEAD_NUMBERS];
    read_head(heap, code, start, head);
    uint64_t functions[MOST_INLININGS], frames = head[SIGNED_JS_FRAMES] >> 1;
    for (bool is_inlined = true; is_inlined && depth < MOST_INLININGS; depth++) {
        is_inlined = position.inlining >= 0;
        functions[depth] = v8_function_at(heap, code, position.inlining, &position);
    }
    if (frames >= 1 && frames <= depth && head[SIGNED_FRAMES] == head[SIGNED_JS_FRAMES])
        return (struct resumption_point){functions[depth - frames],
                                         number_at(heap, code, entry + ENTRY_BYTECODE), frames > 1};
    int32_t offset = frames == 1 ? outermost_offset(heap, code, start, head) : -1;
    return (struct resumption_point){offset >= 0 ? functions[depth - 1] : 0, offset, false};
}

struct symbol v8_find_reasons(struct module *module)
{
    struct symbol reasons;
    return module_symbol_with_prefix(module,
                                     "_ZZN2v88internal24DeoptimizeReasonToString"
                                     "ENS0_16DeoptimizeReasonEE24kDeoptimizeReasonStrings",
                                     &reasons)
               ? reasons
               : (struct symbol){0};
}

void v8_write_reason(struct target *target, struct symbol reasons, struct exit exit,
                     char text[REASON_SIZE])
{
    uint64_t offset = sizeof(uint64_t) * exit.reason;
    *text = '\0';
    if (exit.is_known && offset < reasons.size)
        target_string(target, target_u64(target, reasons.address + offset), text, REASON_SIZE);
}
