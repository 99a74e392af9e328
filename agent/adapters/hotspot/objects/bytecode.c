#include "bytecode.h"

#include "agent/adapters/common/declare.h"
#include "names.h"

#include <fnmatch.h>

enum operand { NO_OPERAND, VARIABLE, TARGET, CLASS, FIELD, METHOD, ELEMENT_TYPE, RESULT };

/* The first match counts. A length of 0 varies. */
static const struct format {
    const char *pattern;
    int32_t length;
    enum operand operand;
} formats[] = {
    {"*switch", 0, NO_OPERAND},
    {"wide", 0, NO_OPERAND},
    {"invokedynamic", 5, NO_OPERAND},
    {"invokeinterface", 5, METHOD},
    {"invoke*", 3, METHOD},
    {"[gp][eu]t[fs]*", 3, FIELD},
    {"ldc*_w", 3, NO_OPERAND},
    {"*_w", 5, NO_OPERAND},
    {"if*", 3, TARGET},
    {"goto", 3, TARGET},
    {"jsr", 3, TARGET},
    {"multianewarray", 4, CLASS},
    {"newarray", 2, ELEMENT_TYPE},
    {"*new*", 3, CLASS},
    {"checkcast", 3, CLASS},
    {"instanceof", 3, CLASS},
    {"sipush", 3, NO_OPERAND},
    {"iinc", 3, VARIABLE},
    {"?load", 2, VARIABLE},
    {"?store", 2, VARIABLE},
    {"ret", 2, VARIABLE},
    {"bipush", 2, NO_OPERAND},
    {"ldc", 2, NO_OPERAND},
    {"*return", 1, RESULT},
    {"*", 1, NO_OPERAND},
};

const char *hotspot_opcode(const struct stubs *stubs, struct java_frame frame)
{
    if (!span_has(frame.method->bytecode, address_of(frame)))
        return NULL;
    const char *name = stubs->opcodes[target_u8(stubs->jvm->target, address_of(frame))];
    return name[0] ? name : NULL;
}

void hotspot_bytecode_open(struct stubs *stubs)
{
    for (size_t i = 0; i < COUNT_OF(stubs->formats); i++)
        while (fnmatch(formats[stubs->formats[i]].pattern, stubs->opcodes[i], 0) != 0)
            stubs->formats[i]++;
}

static const struct format *format_at(const struct stubs *stubs, struct java_frame frame)
{
    if (!hotspot_opcode(stubs, frame))
        return &formats[COUNT_OF(formats) - 1];
    return &formats[stubs->formats[target_u8(stubs->jvm->target, address_of(frame))]];
}

/* A switch is aligned to four bytes. Then come its default, and its range or its count of pairs. */
static int64_t varying_length(const struct stubs *stubs, struct java_frame frame,
                              const char *opcode)
{
    struct target *target = stubs->jvm->target;
    if (strcmp(opcode, "wide") == 0)
        return strcmp(stubs->opcodes[target_u8(target, address_of(frame) + 1)], "iinc") == 0 ? 6
                                                                                             : 4;
    int64_t header = 4 - frame.bci % 4 + 4;
    uint64_t counts = address_of(frame) + (uint64_t)header;
    int64_t first = (int32_t)__builtin_bswap32(target_u32(target, counts)),
            second = (int32_t)__builtin_bswap32(target_u32(target, counts + 4));
    return header + (opcode[0] == 't' ? 8 + 4 * (second - first + 1) : 4 + 8 * first);
}

int32_t hotspot_next_bci(const struct stubs *stubs, struct java_frame frame)
{
    const char *opcode = hotspot_opcode(stubs, frame);
    if (!opcode || strcmp(opcode, "breakpoint") == 0)
        return NO_BCI;
    int64_t length = format_at(stubs, frame)->length;
    length = length ? length : varying_length(stubs, frame, opcode);
    return length > 0 && span_has(frame.method->bytecode, address_of(frame) + (uint64_t)length)
               ? frame.bci + (int32_t)length
               : NO_BCI;
}

static uint16_t big_endian_operand(const struct jvm *jvm, struct java_frame frame)
{
    return __builtin_bswap16(target_u16(jvm->target, address_of(frame) + 1));
}

bool hotspot_ends_loop(const struct stubs *stubs, struct java_frame frame)
{
    return format_at(stubs, frame)->operand == TARGET &&
           (int16_t)big_endian_operand(stubs->jvm, frame) <= 0;
}

struct outline hotspot_outline(const struct stubs *stubs, const struct method *method)
{
    struct outline outline = {0};
    for (struct java_frame at = {method, 0}; at.bci != NO_BCI;
         at.bci = hotspot_next_bci(stubs, at)) {
        if (hotspot_ends_loop(stubs, at)) {
            outline.loops++;
            outline.loop_bci = at.bci;
        } else if (format_at(stubs, at)->operand == RESULT) {
            outline.returns++;
            outline.return_bci = at.bci;
        }
    }
    return outline;
}

/* ---- Operands ----------------------------------------------------------------------------- */

static uint64_t pooled(const struct jvm *jvm, uint64_t pool, uint64_t index)
{
    return target_u64(jvm->target, pool + jvm->at.pool_size + 8 * index);
}

/* A class's entry has the index of its name in its upper half. Before JDK 10 it is the class, or
 * while that is not resolved its name with the lowest bit set. */
static const char *pooled_class(const struct jvm *jvm, uint64_t pool, uint64_t index)
{
    char name[NAME_SIZE];
    uint64_t entry = pooled(jvm, pool, index);
    bool is_named = jvm->at.major >= FIRST_WITH_CLASS_INDEXES
                        ? hotspot_read_constant(jvm, pool, (uint16_t)(entry >> 16), name)
                    : entry & 1 ? hotspot_read_symbol(jvm, entry - 1, name)
                                : hotspot_class_name(jvm, entry, name);
    return is_named ? hotspot_simple_name(jvm->store, name) : NULL;
}

/* The operand has become an index into a cache, whose entry has the index into the pool. */
static uint16_t original_index(const struct jvm *jvm, struct java_frame frame, enum operand operand)
{
    const struct layout *at = &jvm->at;
    struct target *target = jvm->target;
    uint64_t cache = target_u64(target, frame.method->pool + at->pool_cache),
             index = target_u16(target, address_of(frame) + 1);
    if (operand == FIELD && at->cache_fields != ABSENT)
        return target_u16(target, target_u64(target, cache + at->cache_fields) + 8 +
                                      index * at->field_entry_size + at->field_entry_index);
    if (operand == METHOD && at->cache_methods != ABSENT)
        return target_u16(target, target_u64(target, cache + at->cache_methods) + 8 +
                                      index * at->method_entry_size + at->method_entry_index);
    return target_u16(target, cache + at->cache_size + index * at->cache_entry_size);
}

/* A member's entry has its class in the lower half. The upper leads to its name and its type. */
static const char *pooled_member(const struct jvm *jvm, uint64_t pool, uint64_t index)
{
    char name[NAME_SIZE];
    uint64_t entry = pooled(jvm, pool, index);
    if (!index || !hotspot_read_constant(
                      jvm, pool, (uint16_t)pooled(jvm, pool, (uint16_t)(entry >> 16)), name))
        return NULL;
    const char *class = pooled_class(jvm, pool, (uint16_t)entry);
    return store_format(jvm->store, "%s%s%s", class ? class : "", class ? "." : "", name);
}

const char *hotspot_operand_name(const struct stubs *stubs, struct java_frame frame)
{
    static const char *const element_types[] = {[4] = "boolean", "char",  "float", "double",
                                                "byte",          "short", "int",   "long"};
    const struct jvm *jvm = stubs->jvm;
    enum operand operand = format_at(stubs, frame)->operand;
    uint8_t type = target_u8(jvm->target, address_of(frame) + 1);
    if (operand == CLASS)
        return pooled_class(jvm, frame.method->pool, big_endian_operand(jvm, frame));
    if (operand == FIELD || operand == METHOD)
        return pooled_member(jvm, frame.method->pool, original_index(jvm, frame, operand));
    return operand == ELEMENT_TYPE && type < COUNT_OF(element_types) ? element_types[type] : NULL;
}

const char *hotspot_instruction_text(const struct stubs *stubs, struct java_frame frame)
{
    const struct jvm *jvm = stubs->jvm;
    const char *opcode = hotspot_opcode(stubs, frame), *name = hotspot_operand_name(stubs, frame);
    enum operand operand = format_at(stubs, frame)->operand;
    if (operand == TARGET)
        return store_format(jvm->store, "%s %d", opcode,
                            frame.bci + (int16_t)big_endian_operand(jvm, frame));
    if (operand == VARIABLE)
        return store_format(jvm->store, "%s %d", opcode,
                            target_u8(jvm->target, address_of(frame) + 1));
    return name ? store_format(jvm->store, "%s %s", opcode, name) : opcode;
}

/* ---- Profiles ----------------------------------------------------------------------------- */

/* A record begins with its tag, its flags and its bytecode's index. Records differ in length, so
 * each word is tried, and only what is a class counts. Counts come before and between the classes.
 */
size_t hotspot_profiled_classes(const struct jvm *jvm, struct java_frame frame, const char **names,
                                size_t room)
{
    enum { TAGS_WITH_CLASSES = 1 << 4 | 1 << 5 | 1 << 11, MOST_BYTES = 1 << 18, CELLS = 5 };
    const struct layout *at = &jvm->at;
    uint64_t profile = target_u64(jvm->target, frame.method->address + at->method_profile);
    if (!profile || target_u64(jvm->target, profile + at->profile_method) != frame.method->address)
        return 0;
    uint64_t start = profile + at->profile_records,
             end = start + smaller(target_u32(jvm->target, profile + at->profile_size), MOST_BYTES);
    size_t count = 0;
    for (uint64_t record = start; record < end && !count; record += 8) {
        uint32_t header = target_u32(jvm->target, record);
        if ((int32_t)(header >> 16) != frame.bci || (uint8_t)header > 11 ||
            !(TAGS_WITH_CLASSES >> (uint8_t)header & 1))
            continue;
        for (uint64_t cell = 2; cell <= CELLS && count < room; cell++) {
            char name[NAME_SIZE];
            if (hotspot_class_name(jvm, target_u64(jvm->target, record + 8 * cell), name) &&
                (names[count] = hotspot_simple_name(jvm->store, name)))
                count++;
        }
    }
    return count;
}
