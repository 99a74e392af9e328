#include "values.h"

#include "agent/probe/kit/text.h"

#include <stdlib.h>

enum { TYPE_MASK = 0x1f, INTERNAL_TYPE_MASK = 0xf01f, MOST_VARIABLES = 512 };

uint32_t ruby_type_of(const struct ruby *ruby, uint64_t value)
{
    uint32_t flags = value % 8 || !value ? 0 : target_u32(ruby->target, value);
    return flags & ((flags & TYPE_MASK) == TYPE_INTERNAL ? INTERNAL_TYPE_MASK : TYPE_MASK);
}

struct span ruby_string_bytes(const struct ruby *ruby, uint64_t string)
{
    enum { SHORT_LENGTH_SHIFT = 14, SHORT_LENGTH_MASK = 0x1f };
    if (ruby_type_of(ruby, string) != TYPE_STRING)
        return (struct span){0};
    uint64_t flags = target_u64(ruby->target, string), start = string + ruby->layout->string_bytes;
    uint64_t length = target_u64(ruby->target, string + STRING_LENGTH);
    if (flags & OBJECT_LAYOUT_FLAG)
        start = target_u64(ruby->target, string + STRING_POINTER);
    else if (ruby->layout->string_bytes == STRING_LENGTH)
        length = flags >> SHORT_LENGTH_SHIFT & SHORT_LENGTH_MASK;
    return (struct span){start, start + length};
}

const char *ruby_string(const struct ruby *ruby, uint64_t string)
{
    struct span bytes = ruby_string_bytes(ruby, string);
    return target_stored_text(ruby->target, bytes.start, bytes.end - bytes.start, ENCODING_UTF8);
}

uint64_t ruby_array_item(const struct ruby *ruby, uint64_t array, uint64_t index)
{
    enum { SHORT_LENGTH_SHIFT = 15 };
    if (ruby_type_of(ruby, array) != TYPE_ARRAY)
        return 0;
    uint64_t flags = target_u64(ruby->target, array), items = array + ARRAY_ITEMS;
    uint64_t length = flags >> SHORT_LENGTH_SHIFT & (ruby->layout->release == 301 ? 0x3 : 0x7f);
    if (!(flags & OBJECT_LAYOUT_FLAG)) {
        items = target_u64(ruby->target, array + ARRAY_POINTER);
        length = target_u64(ruby->target, array + ARRAY_LENGTH);
    }
    return index < length ? target_u64(ruby->target, items + 8 * index) : 0;
}

/* ---- Ids ----------------------------------------------------------------------------------- */

/* The table is an Array of Arrays, which hold a String and a Symbol for each of 512 ids. */
const char *ruby_id_name(const struct ruby *ruby, uint64_t id)
{
    enum { SCOPE_BITS = 4, IDS_A_PART = 512 };
    uint64_t serial = id > ruby->layout->last_operator ? id >> SCOPE_BITS : id;
    uint64_t part =
        ruby_array_item(ruby, target_u64(ruby->target, ruby->symbols), serial / IDS_A_PART);
    return ruby_string(ruby, ruby_array_item(ruby, part, serial % IDS_A_PART * 2));
}

/* The table stands two words after the count of ids, and in it each operator names itself. */
void ruby_find_symbols(struct ruby *ruby)
{
    enum { FEWEST_IDS = 200, MOST_IDS = 1 << 28 };
    size_t size;
    /* The variables follow the constants, and their own section is unknown after an upgrade. */
    struct span data = {module_section(ruby->module, ".data.rel.ro").start, ruby->module->span.end};
    uint64_t *words = ruby_read_span(ruby, data, &size), found = 0;
    for (size_t i = 0; i + 2 < size / 8 && !found; i++) {
        if (words[i] < FEWEST_IDS || words[i] > MOST_IDS || !words[i + 1] ||
            span_has(ruby->module->span, words[i + 2]) || words[i + 2] <= LOWEST_OBJECT ||
            ruby_type_of(ruby, words[i + 2]) != TYPE_ARRAY)
            continue;
        ruby->symbols = data.start + 8 * (i + 2);
        const char *name = ruby_id_name(ruby, '+');
        found = name && strcmp(name, "+") == 0 ? ruby->symbols : 0;
    }
    ruby->symbols = found;
    free(words);
}

/* ---- Classes ------------------------------------------------------------------------------- */

static bool is_named(const struct ruby *ruby, uint64_t id, const char *name)
{
    const char *text = ruby_id_name(ruby, id);
    return text && strcmp(text, name) == 0;
}

/* Ruby 3.1 keeps the variables of a class in a hash table. */
static uint64_t variable_in_table(const struct ruby *ruby, uint64_t class, const char *name)
{
    enum { CLASS_EXTENSION = 0x18, VARIABLES = 0x08, COUNT = 0x28, ENTRIES = 0x30, ENTRY = 24 };
    struct target *target = ruby->target;
    uint64_t table = target_u64(target, target_u64(target, class + CLASS_EXTENSION) + VARIABLES);
    uint64_t count = table ? smaller(target_u64(target, table + COUNT), MOST_VARIABLES) : 0;
    for (uint64_t i = 0; i < count; i++) {
        uint64_t entry = target_u64(target, table + ENTRIES) + i * ENTRY;
        if (is_named(ruby, target_u64(target, entry + 8), name))
            return target_u64(target, entry + 16);
    }
    return 0;
}

/* Ruby 3.2 keeps them in an array, and their names in a chain of shapes. */
static uint64_t variable_by_shape(const struct ruby *ruby, uint64_t class, const char *name)
{
    enum { VM_SHAPES = 0x178, CLASS_VARIABLES = 0x20 };
    struct {
        uint64_t edges, name;
        uint32_t count, capacity, kind, parent;
    } shape = {.parent = (uint32_t)(target_u64(ruby->target, class) >> 32)};
    uint64_t shapes = target_u64(ruby->target, ruby->vm + VM_SHAPES);
    for (int i = 0; i < MOST_VARIABLES; i++) {
        if (!target_read(ruby->target, shapes + shape.parent * sizeof shape, &shape,
                         sizeof shape) ||
            !shape.count)
            break;
        if (is_named(ruby, shape.name, name))
            return target_u64(ruby->target, target_u64(ruby->target, class + CLASS_VARIABLES) +
                                                8 * (uint64_t)(shape.count - 1));
    }
    return 0;
}

static uint64_t class_field(const struct ruby *ruby, uint64_t class, uint32_t offset,
                            const char *variable)
{
    if (offset)
        return target_u64(ruby->target, class + offset);
    return (ruby->layout->release == 301 ? variable_in_table : variable_by_shape)(ruby, class,
                                                                                  variable);
}

bool ruby_is_singleton(const struct ruby *ruby, uint64_t class)
{
    return ruby_type_of(ruby, class) == TYPE_CLASS &&
           target_u64(ruby->target, class) & ruby->layout->singleton_flag;
}

/* A class within an anonymous one has an address in its name, which no two processes share. */
const char *ruby_class_name(const struct ruby *ruby, uint64_t class)
{
    uint32_t type = ruby_type_of(ruby, class);
    if (type != TYPE_CLASS && type != TYPE_MODULE)
        return NULL;
    const char *name =
        ruby_string(ruby, class_field(ruby, class, ruby->layout->class_name, "__classpath__"));
    return name && name[0] != '#' ? name : NULL;
}

const char *ruby_method_prefix(const struct ruby *ruby, uint64_t class)
{
    if (ruby_type_of(ruby, class) == TYPE_INCLUDED_MODULE)
        class = target_u64(ruby->target, class + OBJECT_CLASS);
    bool is_singleton = ruby_is_singleton(ruby, class);
    if (is_singleton)
        class = class_field(ruby, class, ruby->layout->class_attached, "__attached__");
    const char *name = ruby_class_name(ruby, class);
    return name ? store_format(ruby->store, "%s%c", name, is_singleton ? '.' : '#') : "";
}
