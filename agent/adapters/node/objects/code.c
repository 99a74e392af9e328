#include "agent/adapters/node/objects/code.h"

#include <stdio.h>
#include <string.h>

const char *const v8_tier_names[TIERS] = {"Ignition", "Sparkplug", "Maglev", "TurboFan",
                                          "RegExp",   "Wasm",      "Stub"};

enum { KIND_MASK = 15, LARGEST_CODE = 256 << 20 };

/* The kinds of Maglev and TurboFan follow that of Sparkplug. */
static enum tier tier_of_flags(const struct layout *layout, uint32_t flags)
{
    int32_t kind = (int32_t)(flags & KIND_MASK);
    if (kind >= layout->baseline_kind && kind <= layout->baseline_kind + TURBOFAN - SPARKPLUG)
        return (enum tier)(SPARKPLUG + kind - layout->baseline_kind);
    return kind == layout->baseline_kind - layout->kinds_from_regexp ? REGEXP : STUB;
}

/* The Code of a stream must point back to it, which that of a freed stream no longer does. */
bool v8_read_header(const struct heap *heap, uint64_t start, const uint64_t words[2],
                    struct code *code)
{
    enum { CODE_STREAM = 32 };
    const struct layout *layout = &heap->layout;
    uint64_t stream = start - (uint64_t)layout->stream_header + HEAP_TAG;
    uint64_t object = layout->stream_type == layout->code_type ? stream : words[1];
    if (!is_pointer(words[1]) || v8_map_type(heap, words[0]) != layout->stream_type ||
        (object != stream && (v8_type(heap, object) != layout->code_type ||
                              v8_word(heap, object, CODE_STREAM) != stream)))
        return false;
    *code = (struct code){.start = start,
                          .size = v8_u32(heap, object, layout->code_size),
                          .tier = tier_of_flags(layout, v8_u32(heap, object, layout->code_flags)),
                          .object = object};
    return code->size > 0 && code->size <= LARGEST_CODE;
}

bool v8_read_code(const struct heap *heap, uint64_t start, struct code *code)
{
    const struct layout *layout = &heap->layout;
    uint64_t header = start - (uint64_t)layout->stream_header, words[2];
    if (!heap->read(heap->data, header, words, sizeof words) ||
        !v8_read_header(heap, start, words, code))
        return false;
    code->relocations = layout->stream_relocations
                            ? v8_word(heap, header + HEAP_TAG, layout->stream_relocations)
                            : v8_word(heap, code->object, CODE_RELOCATIONS);
    code->data = v8_word(heap, code->object, layout->code_data);
    code->positions = v8_word(heap, code->object, layout->code_positions);
    if (code->tier == SPARKPLUG && v8_type(heap, code->data) == layout->interpreter_data_type)
        code->data = v8_word(heap, code->data, WRAPPED_OBJECT);
    if (is_optimized(code->tier))
        code->id = smi_value(v8_item(heap, code->data, layout->id_index));
    return true;
}

int32_t v8_code_loop(const struct heap *heap, const struct code *code)
{
    return smi_value(v8_item(heap, code->data, heap->layout.id_index - 2));
}

uint32_t v8_code_job(const struct heap *heap, const struct code *code)
{
    return (uint32_t)v8_code_loop(heap, code) << 1 | (code->tier == TURBOFAN);
}

struct position v8_unpack_position(uint64_t packed)
{
    enum { IS_OUTSIDE_JAVASCRIPT = 1, OFFSET_BITS = 30, INLINING_BITS = 16 };
    int32_t offset = (int32_t)(packed >> 1 & ((1 << OFFSET_BITS) - 1));
    int32_t inlining = (int32_t)(packed >> (1 + OFFSET_BITS) & ((1 << INLINING_BITS) - 1));
    return (struct position){packed & IS_OUTSIDE_JAVASCRIPT ? -1 : offset - 1, inlining - 1};
}

uint64_t v8_function_at(const struct heap *heap, const struct code *code, int32_t inlining,
                        struct position *caller)
{
    const struct layout *layout = &heap->layout;
    struct {
        uint64_t position;
        int32_t literal; /* -1 for the function itself */
    } call = {.literal = -1};

    if (inlining >= 0) {
        uint64_t calls = v8_item(heap, code->data, layout->inlinings_index);
        uint64_t offset = (uint64_t)inlining * sizeof call;
        if (offset >= v8_length(heap, calls) ||
            !heap->read(heap->data, field_address(calls, ARRAY_ITEMS) + offset, &call, sizeof call))
            return 0;
    }
    *caller = v8_unpack_position(call.position);
    if (call.literal >= 0)
        return v8_item(heap, v8_item(heap, code->data, layout->literals_index), call.literal);

    uint64_t function = v8_item(heap, code->data, layout->function_index);
    return v8_type(heap, function) == layout->wrapper_type ? v8_word(heap, function, WRAPPED_OBJECT)
                                                           : function;
}

uint64_t v8_bytecode_of(const struct heap *heap, uint64_t function)
{
    const struct layout *layout = &heap->layout;
    if (v8_type(heap, function) != layout->function_type)
        return 0;
    uint64_t data = v8_word(heap, function, FUNCTION_DATA);
    if (v8_type(heap, data) == layout->code_type)
        data = v8_word(heap, data, layout->code_data);
    if (v8_type(heap, data) == layout->interpreter_data_type)
        data = v8_word(heap, data, WRAPPED_OBJECT);
    return v8_type(heap, data) == layout->bytecode_type ? data : 0;
}

static size_t without_ending(const char *text, size_t length, const char *ending)
{
    size_t size = strlen(ending);
    return length > size && !memcmp(text + length - size, ending, size) ? length - size : length;
}

void v8_opcode_of_handler(const char *handler, size_t length, char *opcode, size_t size)
{
    static const char short_star[] = "ShortStar", extra_wide[] = "ExtraWide";
    length = without_ending(handler, length, "Handler");
    if (length != strlen(extra_wide) || memcmp(handler, extra_wide, length) != 0)
        length = without_ending(handler, without_ending(handler, length, extra_wide), "Wide");
    if (length == strlen(short_star) && !memcmp(handler, short_star, length))
        snprintf(opcode, size, "Star");
    else
        snprintf(opcode, size, "%.*s", (int)length, handler);
}

/* The last sixteen opcodes but one share the handler ShortStar. The wide handlers follow. */
void v8_learn_opcode(struct opcode_names *names, const char *handler, size_t length)
{
    enum { SHORT_STARS = 16 };
    bool is_last =
        length >= strlen("ShortStar") && !memcmp(handler, "ShortStar", strlen("ShortStar"));
    for (size_t i = 0; i < (is_last ? SHORT_STARS : 1) && names->count < OPCODES; i++) {
        names->last = names->count++;
        v8_opcode_of_handler(handler, length, names->of[names->last], OPCODE_SIZE);
    }
    if (is_last)
        names->count = OPCODES;
}
