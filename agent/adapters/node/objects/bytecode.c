#include "agent/adapters/node/objects/bytecode.h"

#include "agent/adapters/common/javascript/names.h"
#include "agent/adapters/node/objects/text.h"
#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define TABLE(name) "_ZN2v88internal11interpreter9Bytecodes" name "E"
#define BUILTINS_TABLE "_ZN2v88internal12_GLOBAL__N_1L16builtin_metadataE"

/* The first four bytecodes are prefixes that widen the next one's operands. */
enum { LARGEST_ARRAY = 1 << 20, PREFIXES = 4, MOST_OPERANDS = 8 };

void v8_bytecodes_open(struct bytecodes *bytecodes, struct target *target, struct module *module)
{
    struct symbol table;
    bytecodes->target = target;
    bytecodes->module = module;
    if (module_symbol_with_prefix(module, TABLE("14kBytecodeSizes"), &table) &&
        table.size <= sizeof bytecodes->sizes &&
        target_read(target, table.address, bytecodes->sizes, table.size))
        bytecodes->count = table.size / 3;
}

/* Each entry of V8's table of builtins points to its name, and the handlers come last. */
static void look_for_names(struct bytecodes *bytecodes)
{
    struct symbol table;
    if (bytecodes->has_looked)
        return;
    bytecodes->has_looked = true;
    if (!module_symbol_with_prefix(bytecodes->module, BUILTINS_TABLE, &table))
        return;
    for (uint64_t at = 0; at < table.size && at < LARGEST_ARRAY; at += sizeof at) {
        char name[OPCODE_SIZE + sizeof "Handler"];
        uint64_t word = target_u64(bytecodes->target, table.address + at);
        if (span_has(bytecodes->module->span, word) &&
            target_string(bytecodes->target, word, name, sizeof name) &&
            (bytecodes->names.count ? strstr(name, "Handler") != NULL
                                    : strcmp(name, "WideHandler") == 0))
            v8_learn_opcode(&bytecodes->names, name, strlen(name));
    }
    bytecodes->operand_counts = module_symbol(bytecodes->module, TABLE("13kOperandCount"));
    bytecodes->operand_types = module_symbol(bytecodes->module, TABLE("13kOperandTypes"));
    bytecodes->operand_sizes = module_symbol(bytecodes->module, TABLE("13kOperandSizes"));
}

struct bytes v8_read_bytes(const struct heap *heap, uint64_t array, int64_t first)
{
    size_t size = v8_length(heap, array);
    struct bytes bytes = {xcalloc(size <= LARGEST_ARRAY ? size + 1 : 1, 1), 0, 0};
    if (size <= LARGEST_ARRAY &&
        heap->read(heap->data, field_address(array, first), bytes.data, size))
        bytes.size = size;
    return bytes;
}

uint64_t v8_next_number(struct bytes *bytes)
{
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64 && bytes->next < bytes->size; shift += 7) {
        uint8_t digit = bytes->data[bytes->next++];
        number |= (uint64_t)(digit & 0x7f) << shift;
        if (!(digit & 0x80))
            break;
    }
    return number;
}

struct instruction {
    uint8_t opcode;
    size_t scale; /* 0, 1 or 2, for operands of one, two or four bytes */
    const uint8_t *operands;
};

static struct instruction instruction_at(const struct bytes *code)
{
    const uint8_t *at = code->data + code->next;
    size_t prefix = *at < PREFIXES;
    return (struct instruction){at[prefix], prefix ? 1 + *at % 2U : 0, at + prefix + 1};
}

size_t v8_instruction_size(const struct bytecodes *bytecodes, const struct bytes *code)
{
    if (code->next >= code->size)
        return 0;
    struct instruction next = instruction_at(code);
    size_t size = next.opcode < bytecodes->count
                      ? (next.scale > 0U) +
                            (size_t)bytecodes->sizes[next.scale * bytecodes->count + next.opcode]
                      : 0;
    return size > (next.scale > 0U) && size <= code->size - code->next ? size : 0;
}

const char *v8_opcode_at(struct bytecodes *bytecodes, const struct heap *heap, uint64_t array,
                         int32_t offset)
{
    struct bytes code = v8_read_bytes(heap, array, heap->layout.bytecode_start);
    size_t size;
    while ((size = v8_instruction_size(bytecodes, &code)) && (int64_t)code.next < offset)
        code.next += size;
    look_for_names(bytecodes);
    const char *name = size && (int64_t)code.next == offset
                           ? bytecodes->names.of[instruction_at(&code).opcode]
                           : "";
    free(code.data);
    return *name ? name : NULL;
}

static uint8_t operand_fact(const struct bytecodes *bytecodes, uint64_t table, size_t row,
                            size_t operand)
{
    return target_u8(bytecodes->target, target_u64(bytecodes->target, table + 8 * row) + operand);
}

/* The types of operands have other numbers in each release, so a known instruction tells one. */
static uint8_t first_operand_type(const struct bytecodes *bytecodes, const char *opcode)
{
    for (size_t i = 0; i < bytecodes->count; i++)
        if (strcmp(bytecodes->names.of[i], opcode) == 0)
            return operand_fact(bytecodes, bytecodes->operand_types, i, 0);
    return UINT8_MAX;
}

/* A register is a slot of the frame, counted in words from the frame pointer. */
static void write_register(const struct layout *layout, int32_t slot, char *text, size_t size)
{
    enum { CONTEXT = -1, CLOSURE = -2, RECEIVER = 2 };
    if (slot <= layout->first_register)
        snprintf(text, size, "r%ld", (long)layout->first_register - slot);
    else if (slot > RECEIVER)
        snprintf(text, size, "a%d", slot - RECEIVER - 1);
    else
        snprintf(text, size, "<%s>",
                 slot == RECEIVER  ? "this"
                 : slot == CONTEXT ? "context"
                 : slot == CLOSURE ? "closure"
                                   : "none");
}

/* A wide number may be the program's data, and so may any constant but a property's name. */
static void write_operand(const struct bytecodes *bytecodes, const struct heap *heap, uint64_t pool,
                          uint8_t type, const uint8_t *bytes, size_t width, char *text, size_t size)
{
    uint32_t value = 0;
    memcpy(&value, bytes, width);
    int32_t number = width == 1 ? (int8_t)value : width == 2 ? (int16_t)value : (int32_t)value;
    char name[48];
    v8_string_text(heap, v8_item(heap, pool, (int32_t)value), name, sizeof name);
    if (type >= first_operand_type(bytecodes, "Ldar"))
        write_register(&heap->layout, number, text, size);
    else if (type == first_operand_type(bytecodes, "LdaSmi"))
        snprintf(text, size, width == 1 ? "#%d" : "#...", number);
    else
        snprintf(text, size, "[%u]%s%s", value, *name ? " " : "", js_shown_name(name));
}

bool v8_write_instruction(struct bytecodes *bytecodes, const struct heap *heap, uint64_t array,
                          const struct bytes *code, char text[INSTRUCTION_TEXT])
{
    look_for_names(bytecodes);
    struct instruction next = instruction_at(code);
    const char *name = bytecodes->names.of[next.opcode];
    const uint8_t *end = code->data + code->next + v8_instruction_size(bytecodes, code);
    uint32_t count = target_u32(bytecodes->target, bytecodes->operand_counts + 4U * next.opcode);
    size_t naming = strstr(name, "Named") ? 1 : strstr(name, "aGlobal") ? 0 : MOST_OPERANDS;
    size_t length = (size_t)snprintf(text, INSTRUCTION_TEXT, "%s", name);
    if (strcmp(name, "Star") == 0 && count == 0) /* The last ones stand for r15 down to r0. */
        snprintf(text, INSTRUCTION_TEXT, "Star r%zu", bytecodes->names.last - next.opcode);

    for (size_t i = 0; i < count && i < MOST_OPERANDS && length < INSTRUCTION_TEXT; i++) {
        char operand[64];
        size_t width = operand_fact(bytecodes, bytecodes->operand_sizes,
                                    next.scale * bytecodes->count + next.opcode, i);
        if (width > sizeof(uint32_t) || next.operands + width > end)
            break;
        write_operand(bytecodes, heap,
                      i == naming ? v8_word(heap, array, heap->layout.bytecode_constants) : 0,
                      operand_fact(bytecodes, bytecodes->operand_types, next.opcode, i),
                      next.operands, width, operand, sizeof operand);
        next.operands += width;
        length += (size_t)snprintf(text + length, INSTRUCTION_TEXT - length, "%s %s", i ? "," : "",
                                   operand);
    }
    return *name != '\0';
}

int32_t v8_bytecode_with_slot(const struct bytecodes *bytecodes, const struct heap *heap,
                              uint64_t array, uint32_t slot)
{
    struct bytes code = v8_read_bytes(heap, array, heap->layout.bytecode_start);
    size_t found = 0, matches = 0;
    for (size_t size; (size = v8_instruction_size(bytecodes, &code)); code.next += size) {
        struct instruction next = instruction_at(&code);
        size_t width = (size_t)1 << next.scale;
        if (next.operands + 2 * width == code.data + code.next + size &&
            memcmp(next.operands + width, &slot, width) == 0 && (uint64_t)slot >> 8 * width == 0) {
            found = code.next;
            matches++;
        }
    }
    free(code.data);
    return matches == 1 ? (int32_t)found : -1;
}
