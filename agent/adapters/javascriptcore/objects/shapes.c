#include "shapes.h"

#include "agent/adapters/common/javascript/names.h"
#include "block.h"
#include "text.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_PROPERTIES = 4096, LONGEST_HISTORY = 128, MOST_SHOWN = 6, CONFIG_SEARCHED = 8192 };

/* The structure of all structures has its own id in its header. */
static bool is_structure(const struct jsc_vm *vm, uint64_t base, uint64_t address)
{
    uint32_t id = jsc_u32(&vm->memory, address + CELL_STRUCTURE);
    return id && address - base <= UINT32_MAX && jsc_u32(&vm->memory, base + id) == id;
}

/* Ids count from a multiple of 4 GB, which is among the words of the configuration. */
uint64_t jsc_structure_with_id(struct jsc_vm *vm, uint32_t id)
{
    for (uint64_t i = 0; !vm->structures && id && i < CONFIG_SEARCHED; i += sizeof i) {
        uint64_t base = jsc_u64(&vm->memory, vm->library.config + i);
        if (base && !(uint32_t)base && is_structure(vm, base, base + id))
            vm->structures = base;
    }
    uint64_t structure = vm->structures + id;
    return id && vm->structures && is_structure(vm, vm->structures, structure) ? structure : 0;
}

uint64_t jsc_structure_of(struct jsc_vm *vm, uint64_t cell)
{
    if (!cell || cell % 8 || cell >> 48)
        return 0;
    uint64_t structure = jsc_structure_with_id(vm, jsc_u32(&vm->memory, cell + CELL_STRUCTURE));
    bool fits = structure && jsc_u8(&vm->memory, structure + STRUCTURE_OBJECT_TYPE) ==
                                 jsc_u8(&vm->memory, cell + CELL_TYPE);
    return fits ? structure : 0;
}

/* The entries follow the index. A compact one has its attributes and offset above its name. */
static void add_table(const struct jsc_memory *memory, uint64_t table, jsc_properties *properties)
{
    enum { DELETED = 1, NAME_BITS = 48 };
    uint64_t index = jsc_u64(memory, table + TABLE_INDEX), is_compact = index & 1;
    uint64_t index_size = jsc_u32(memory, table + TABLE_INDEX_SIZE);
    uint64_t count = smaller((uint64_t)jsc_u32(memory, table + TABLE_KEYS) +
                                 jsc_u32(memory, table + TABLE_DELETED_KEYS),
                             MOST_PROPERTIES);
    struct jsc_cursor cursor = {.memory = memory,
                                .next = index - is_compact + index_size * (is_compact ? 1 : 4)};
    cursor.end = cursor.next + count * (is_compact ? 8 : 16);
    for (uint64_t i = 0; i < count && !cursor.has_failed; i++) {
        uint64_t word = jsc_cursor_take(&cursor, 8);
        uint64_t rest = is_compact ? word >> NAME_BITS : jsc_cursor_take(&cursor, 8);
        struct jsc_property property = {word & ((UINT64_C(1) << NAME_BITS) - 1),
                                        (uint32_t)(is_compact ? rest >> 8 : rest),
                                        (uint8_t)(is_compact ? rest : rest >> 32)};
        if (property.name > DELETED)
            PUSH(*properties) = property;
    }
}

static uint64_t previous_structure(struct jsc_vm *vm, uint64_t structure)
{
    uint64_t previous = jsc_u64(&vm->memory, structure + STRUCTURE_PREVIOUS);
    if (previous && !is_structure(vm, vm->structures, previous))
        return jsc_structure_with_id(vm, jsc_u32(&vm->memory, previous + RARE_DATA_PREVIOUS));
    return previous;
}

static int compare_offsets(const void *left, const void *right)
{
    const struct jsc_property *a = left, *b = right;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

/* The collector drops most tables. Each structure then tells what it added to the one before. An
 * offset that comes twice was deleted or changed on the way, which we do not follow. */
jsc_properties jsc_structure_properties(struct jsc_vm *vm, uint64_t structure)
{
    const struct jsc_memory *memory = &vm->memory;
    jsc_properties properties = {0};
    for (size_t i = 0; structure && i < LONGEST_HISTORY; i++) {
        uint64_t table = jsc_u64(memory, structure + STRUCTURE_TABLE);
        uint64_t name = jsc_u64(memory, structure + STRUCTURE_LAST_NAME);
        if (table)
            add_table(memory, table, &properties);
        else if (name)
            PUSH(properties) = (struct jsc_property){
                name, (uint16_t)jsc_u32(memory, structure + STRUCTURE_LAST_OFFSET),
                jsc_u8(memory, structure + STRUCTURE_LAST_ATTRIBUTES)};
        structure = table ? 0 : previous_structure(vm, structure);
    }
    if (properties.count)
        qsort(properties.items, properties.count, sizeof *properties.items, compare_offsets);
    for (size_t i = 1; i < properties.count; i++)
        if (structure || properties.items[i].offset == properties.items[i - 1].offset)
            properties.count = 0;
    return properties;
}

uint64_t jsc_property_value(const struct jsc_vm *vm, uint64_t object, struct jsc_property property)
{
    uint64_t offset = property.offset;
    if (offset < FIRST_BUTTERFLY_OFFSET)
        return jsc_u64(&vm->memory, object + OBJECT_SLOTS + 8 * offset);
    uint64_t slots = jsc_u64(&vm->memory, object + OBJECT_BUTTERFLY) + (uint64_t)BUTTERFLY_SLOTS;
    return jsc_u64(&vm->memory, slots - 8 * (offset - FIRST_BUTTERFLY_OFFSET));
}

/* Gives "" unless the prototype has a constructor that is written in JavaScript. */
static void read_class_name(struct jsc_vm *vm, uint64_t structure, char name[JSC_NAME_SIZE])
{
    const struct jsc_memory *memory = &vm->memory;
    uint64_t prototype = jsc_u64(memory, structure + STRUCTURE_PROTOTYPE), executable = 0;
    jsc_properties properties = jsc_structure_properties(vm, jsc_structure_of(vm, prototype));
    for (size_t i = 0; i < properties.count && !executable; i++)
        if (jsc_text_read(memory, properties.items[i].name, name, JSC_NAME_SIZE) &&
            !strcmp(name, "constructor"))
            executable =
                jsc_executable_of(memory, jsc_property_value(vm, prototype, properties.items[i]));
    free(properties.items);
    *name = '\0';
    if (jsc_cell_type(memory, executable) == FUNCTION_EXECUTABLE) {
        uint64_t unlinked = jsc_u64(memory, executable + EXECUTABLE_UNLINKED);
        jsc_text_read(memory, jsc_u64(memory, unlinked + UNLINKED_FUNCTION_NAME), name,
                      JSC_NAME_SIZE);
    }
}

bool jsc_structure_describe(struct jsc_vm *vm, uint64_t structure, char *text, size_t size)
{
    char name[JSC_NAME_SIZE], list[(MOST_SHOWN + 1) * (JSC_NAME_SIZE + 2)] = "", *end = list;
    jsc_properties properties = jsc_structure_properties(vm, structure);
    for (size_t i = 0; i < properties.count && i <= MOST_SHOWN; i++) {
        jsc_text_read(&vm->memory, properties.items[i].name, name, sizeof name);
        end = stpcpy(stpcpy(end, i ? ", " : ""), i < MOST_SHOWN ? js_shown_name(name) : "...");
    }
    free(properties.items);
    read_class_name(vm, structure, name);
    snprintf(text, size, "%s%s{%s}", name, *name ? " " : "", list);
    return *name || *list;
}
