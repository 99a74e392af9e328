#include "layout.h"

#include "agent/adapters/common/declare.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_ENTRIES = 8192, NAME_SIZE = 96 };

static const struct item {
    size_t offset;
    enum layout_part part;
    const char *names;
} items[] = {
#define ITEM(member, part, names) {offsetof(struct layout, member), part, names},
#include "layout.def"
#undef ITEM
};

enum { OLDEST_RELEASE = 8, FIRST_WITH_METHOD_FLAGS = 21, NEWEST_RELEASE = 25 };

/* The marks were among the access flags, and then moved to the word before the intrinsic's id. */
static const struct marks in_access_flags = {
    .is_queued = 1 << 24, .not_c1 = 1 << 26, .not_c2 = 1 << 25, .not_c2_osr = 1 << 27};
static const struct marks in_method_flags = {
    .is_queued = 1 << 7, .not_c1 = 1 << 9, .not_c2 = 1 << 8, .not_c2_osr = 1 << 10};

static const char *const part_names[] = {
    [PART_CORE] = "its code",
    [PART_NAMES] = "names of methods",
    [PART_SCOPES] = "lines and inlined methods",
    [PART_INTERPRETER] = "the interpreter",
    [PART_CALLERS] = "callers of the VM",
    [PART_TRAPS] = "reasons of traps",
    [PART_FLAGS] = "flags",
    [PART_COUNTERS] = "counters",
    [PART_COLLECTOR] = "collections",
    [PART_OBJECTS] = "packages",
    [PART_THREADS] = "names of threads and holders of locks",
};

/* An entry of an exported table has a name and a value. That of a field also has the field's name
 * and its type, and a static one has its value in another column. */
enum column { NAME, FIELD, FIELD_TYPE, VALUE, STATIC_VALUE, IS_STATIC, COLUMNS };

static const struct table {
    const char *name, *columns[COLUMNS];
    bool has_ints;
} tables[] = {
    {"Struct", {"TypeName", "FieldName", "TypeString", "Offset", "Address", "IsStatic"}, false},
    {"Type", {"TypeName", [VALUE] = "Size"}, false},
    {"IntConstant", {"Name", [VALUE] = "Value"}, true},
};

/* One reading of the exported tables. It maps the hash of each name to its value. */
struct catalogue {
    struct target *target;
    struct module *library;
    struct address_map values;
};

PRINTF_LIKE(2) static uint64_t exported(const struct catalogue *catalogue, const char *format, ...)
{
    char symbol[NAME_SIZE];
    va_list parts;
    va_start(parts, format);
    vsnprintf(symbol, sizeof symbol, format, parts);
    va_end(parts);
    return target_u64(catalogue->target, module_export(catalogue->library, symbol));
}

/* Keeps the name of a member of an enumeration. Those of its limits end in capitals. */
static void name_member(char (*names)[TRAP_NAME_SIZE], int count, const char *prefix,
                        const char *name, int value)
{
    size_t length = strlen(prefix);
    if (strncmp(name, prefix, length) == 0 && name[length] >= 'a' && value >= 0 && value < count)
        snprintf(names[value], TRAP_NAME_SIZE, "%.*s", TRAP_NAME_SIZE - 1, name + length);
}

/* A field is listed as "Type::field", and again with its own type after a space. */
static void read_table(struct catalogue *catalogue, const struct table *table,
                       struct layout *layout)
{
    static const char *const joints[VALUE] = {"", "::", " "};
    struct target *target = catalogue->target;
    uint64_t entry = exported(catalogue, "gHotSpotVM%ss", table->name), at[COLUMNS] = {0},
             stride = exported(catalogue, "gHotSpotVM%sEntryArrayStride", table->name);
    for (size_t i = 0; i < COLUMNS; i++)
        if (table->columns[i])
            at[i] =
                exported(catalogue, "gHotSpotVM%sEntry%sOffset", table->name, table->columns[i]);

    for (int i = 0; i < MOST_ENTRIES && target_u64(target, entry + at[NAME]);
         i++, entry += stride) {
        bool is_static = table->columns[IS_STATIC] && target_u32(target, entry + at[IS_STATIC]);
        uint64_t value = table->has_ints
                             ? (uint64_t)(int32_t)target_u32(target, entry + at[VALUE])
                             : target_u64(target, entry + at[is_static ? STATIC_VALUE : VALUE]);
        char name[VALUE * (NAME_SIZE + 2)] = "", *end = name;
        for (size_t part = NAME; part < VALUE && table->columns[part]; part++) {
            end = stpcpy(end, joints[part]);
            target_string(target, target_u64(target, entry + at[part]), end, NAME_SIZE);
            end += strlen(end);
            if (part != NAME || !table->columns[FIELD])
                *(uint64_t *)address_map_add(&catalogue->values, hash_text(0, name)) = value;
        }
        if (table->has_ints) {
            name_member(layout->reasons, MOST_REASONS, "Deoptimization::Reason_", name, (int)value);
            name_member(layout->actions, MOST_ACTIONS, "Deoptimization::Action_", name, (int)value);
        }
    }
}

static uint64_t look_up(const struct catalogue *catalogue, const char *names)
{
    while (*names) {
        char name[NAME_SIZE];
        size_t length = strcspn(names, "|");
        snprintf(name, sizeof name, "%.*s", (int)length, names);
        const uint64_t *value = address_map_find(&catalogue->values, hash_text(0, name));
        if (value)
            return *value;
        if (isdigit((unsigned char)name[0]))
            return strtoull(name, NULL, 10);
        names += length + (names[length] == '|');
    }
    return ABSENT;
}

/* JDK 8 leaves some reasons out of its constants, but exports the array of their names. */
static void name_other_reasons(struct layout *layout, struct target *target)
{
    for (size_t i = 0; i < MOST_REASONS && i < layout->reason_limit; i++)
        if (!layout->reasons[i][0])
            target_string(target, target_u64(target, layout->reason_names + 8 * i),
                          layout->reasons[i], TRAP_NAME_SIZE);
}

/* While the code cache was one heap, HotSpot had numbers of its own: JDK 8u472 has HotSpot 25.472,
 * and JDK 7 has HotSpot 24. */
static void read_version(struct layout *layout, struct target *target)
{
    enum { HOTSPOT_LESS_JDK = 17 };
    char text[128], *rest;
    target_string(target, target_u64(target, layout->release), text, sizeof text);
    snprintf(layout->version, sizeof layout->version, "%.*s", (int)strspn(text, "0123456789."),
             text);
    layout->major = (unsigned)strtoul(text, &rest, 10);
    if (layout->only_heap != ABSENT && layout->major > HOTSPOT_LESS_JDK && *rest == '.') {
        layout->major -= HOTSPOT_LESS_JDK;
        snprintf(layout->version, sizeof layout->version, "%uu%u", layout->major,
                 (unsigned)strtoul(rest + 1, NULL, 10));
    }
    if (!layout->has[PART_NAMES] || layout->major < OLDEST_RELEASE ||
        layout->major > NEWEST_RELEASE)
        return;
    bool has_moved = layout->major >= FIRST_WITH_METHOD_FLAGS;
    layout->marks = has_moved ? &in_method_flags : &in_access_flags;
    layout->method_marks = has_moved ? layout->method_intrinsic - 4 : layout->method_access;
}

void hotspot_layout_read(struct layout *layout, struct target *target, struct module *library)
{
    struct catalogue catalogue = {target, library, ADDRESS_MAP(uint64_t)};
    *layout = (struct layout){0};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        read_table(&catalogue, &tables[i], layout);

    for (size_t part = 0; part < COUNT_OF(layout->has); part++)
        layout->has[part] = true;
    for (size_t i = 0; i < COUNT_OF(items); i++) {
        uint64_t value = look_up(&catalogue, items[i].names);
        memcpy((char *)layout + items[i].offset, &value, sizeof value);
        layout->has[items[i].part] &= value != ABSENT;
    }
    address_map_clear(&catalogue.values);
    name_other_reasons(layout, target);
    read_version(layout, target);
}

bool hotspot_layout_gaps(const struct layout *layout, char *text, size_t size)
{
    char missing[256] = "";
    size_t used = 0;
    for (size_t part = 0; part < COUNT_OF(part_names); part++)
        if (!layout->has[part])
            used +=
                (size_t)snprintf(missing + used, sizeof missing - used, ", %s", part_names[part]);
    if (layout->marks && !used)
        return false;
    snprintf(text, size,
             "jittop is tested with HotSpot %d to %d. Of this JVM it shows what passes its checks, "
             "which leaves out %s%s.",
             OLDEST_RELEASE, NEWEST_RELEASE, layout->marks ? "" : "why a compiler refused a method",
             layout->marks ? missing + 2 : missing);
    return true;
}

static uint64_t bits_of(int32_t request, uint64_t shift, uint64_t width)
{
    return ~(uint32_t)request >> shift % 32 & ((UINT64_C(1) << width % 32) - 1);
}

/* A request that is not negative is the index of a class that is not loaded yet. */
const char *hotspot_trap_reason(const struct layout *at, int32_t request)
{
    uint64_t reason =
        request < 0 ? bits_of(request, at->reason_shift, at->reason_bits) : at->reason_unloaded;
    return at->has[PART_TRAPS] && reason < MOST_REASONS && at->reasons[reason][0]
               ? at->reasons[reason]
               : NULL;
}

const char *hotspot_trap_action(const struct layout *at, int32_t request)
{
    uint64_t action =
        request < 0 ? bits_of(request, at->action_shift, at->action_bits) : at->action_reinterpret;
    return at->has[PART_TRAPS] && action < MOST_ACTIONS && at->actions[action][0]
               ? at->actions[action]
               : NULL;
}
