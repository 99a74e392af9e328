#include "instances.h"

#include "agent/probe/kit/text.h"

enum {
    MOST_SUPERCLASSES = 16,
    MOST_FIELDS = 256,  /* of one class, among which a name is looked for */
    TAG_UTF8 = 1,       /* of a constant, in the class file format */
    ACCESS_STATIC = 0x8 /* likewise */
};

static const char *const field_names[] = {
    [FIELD_ARGUMENTS] = "argsize",
    [FIELD_BLOCKER] = "parkBlocker",
    [FIELD_BOTTOM] = "bottom",
    [FIELD_CARRIER] = "carrierThread",
    [FIELD_CODER] = "coder",
    [FIELD_CODE_SOURCE] = "codesource",
    [FIELD_CONTINUATION] = "cont",
    [FIELD_DOMAIN] = "protectionDomain",
    [FIELD_INJECTED_DOMAIN] = "protection_domain",
    [FIELD_JAVA_THREAD] = "eetop",
    [FIELD_LOCATION] = "location",
    [FIELD_MODULE] = "module",
    [FIELD_NAME] = "name",
    [FIELD_OWNER] = "exclusiveOwnerThread",
    [FIELD_PARENT] = "parent",
    [FIELD_PATH] = "path",
    [FIELD_PROTOCOL] = "protocol",
    [FIELD_SIZE] = "size",
    [FIELD_SP] = "sp",
    [FIELD_TAIL] = "tail",
    [FIELD_VALUE] = "value",
};

/* ---- Classes ------------------------------------------------------------------------------ */

bool hotspot_read_symbol(const struct jvm *jvm, uint64_t symbol, char text[NAME_SIZE])
{
    size_t length = target_u16(jvm->target, symbol + jvm->at.symbol_length);
    length = smaller(length, NAME_SIZE - 1);
    text[length] = '\0';
    return length && target_read(jvm->target, symbol + jvm->at.symbol_text, text, length);
}

/* The tag proves that the address is a constant pool's. */
bool hotspot_read_constant(const struct jvm *jvm, uint64_t pool, uint64_t index,
                           char text[NAME_SIZE])
{
    const struct layout *at = &jvm->at;
    uint64_t tags = target_u64(jvm->target, pool + at->pool_tags);
    return index < target_u32(jvm->target, pool + at->pool_length) &&
           target_u8(jvm->target, tags + at->tags_items + index) == TAG_UTF8 &&
           hotspot_read_symbol(jvm, target_u64(jvm->target, pool + at->pool_size + 8 * index),
                               text);
}

/* The class's own constant pool leads back to it, which proves that the address is a class's. An
 * array class has no pool, and its name begins with a bracket. */
bool hotspot_class_name(const struct jvm *jvm, uint64_t class, char name[NAME_SIZE])
{
    const struct layout *at = &jvm->at;
    if (!class || !hotspot_read_symbol(jvm, target_u64(jvm->target, class + at->class_name), name))
        return false;
    uint64_t pool = target_u64(jvm->target, class + at->class_pool);
    return name[0] == '[' || target_u64(jvm->target, pool + at->pool_class) == class;
}

uint64_t hotspot_class_stamp(const struct jvm *jvm, uint64_t class)
{
    char name[NAME_SIZE];
    if (jvm->unloading_counter)
        return 1 + jvm->unloaded_classes;
    return hotspot_class_name(jvm, class, name) ? hash_text(0, name) : 0;
}

bool hotspot_class_extends(const struct jvm *jvm, uint64_t class, const char *name)
{
    char found[NAME_SIZE];
    for (int i = 0; i < MOST_SUPERCLASSES && hotspot_class_name(jvm, class, found); i++) {
        if (strcmp(found, name) == 0)
            return true;
        class = target_u64(jvm->target, class + jvm->at.class_super);
    }
    return false;
}

uint64_t hotspot_class_mirror(const struct jvm *jvm, uint64_t class)
{
    return hotspot_object_at(jvm, class + jvm->at.class_mirror,
                             jvm->at.class_mirror_handle != ABSENT);
}

/* ---- Fields ------------------------------------------------------------------------------- */

struct field {
    uint32_t name, offset;
    bool is_static;
    bool is_injected; /* The JVM added it, and its name is one of the JVM's own symbols. */
};

/* Up to JDK 20 a field is six 16-bit numbers. */
static struct field next_in_array(const struct jvm *jvm, uint64_t *address)
{
    enum { ACCESS_INJECTED = 0x400, TAG_BITS = 2 };
    struct {
        uint16_t access, name, signature, value;
        uint32_t tagged_offset;
    } record;
    target_read(jvm->target, *address, &record, sizeof record);
    *address += sizeof record;
    return (struct field){record.name, record.tagged_offset >> TAG_BITS,
                          record.access & ACCESS_STATIC, record.access & ACCESS_INJECTED};
}

/* Later it is five compressed numbers, and one more for each of three flags. */
static struct field next_in_stream(const struct jvm *jvm, uint64_t *address)
{
    enum { NAME, SIGNATURE, OFFSET, ACCESS, FLAGS, NUMBERS };
    enum { IS_INJECTED = 2, HAVE_NUMBERS = 1 | 4 | 16 };
    uint32_t numbers[NUMBERS];
    for (size_t i = 0; i < NUMBERS; i++)
        numbers[i] = hotspot_read_number(jvm, address);
    for (int more = __builtin_popcount(numbers[FLAGS] & HAVE_NUMBERS); more; more--)
        hotspot_read_number(jvm, address);
    return (struct field){numbers[NAME], numbers[OFFSET], numbers[ACCESS] & ACCESS_STATIC,
                          numbers[FLAGS] & IS_INJECTED};
}

static bool has_name(const struct jvm *jvm, uint64_t class, struct field field, const char *name)
{
    const struct layout *at = &jvm->at;
    char text[NAME_SIZE];
    uint64_t symbol = at->vm_symbols + 8 * (uint64_t)field.name;
    bool is_read = field.is_injected
                       ? hotspot_read_symbol(jvm, target_u64(jvm->target, symbol), text)
                       : hotspot_read_constant(jvm, target_u64(jvm->target, class + at->class_pool),
                                               field.name, text);
    return is_read && strcmp(text, name) == 0;
}

static uint32_t declared_offset(const struct jvm *jvm, uint64_t class, const char *name)
{
    const struct layout *at = &jvm->at;
    bool is_stream = at->class_field_stream != ABSENT;
    uint64_t array = target_u64(jvm->target, class + at->class_fields),
             address = array + at->tags_items, count = target_u32(jvm->target, array) / 6;
    if (is_stream) {
        count = hotspot_read_number(jvm, &address);
        count += hotspot_read_number(jvm, &address);
    }
    for (uint64_t i = 0; i < count && i < MOST_FIELDS; i++) {
        struct field field = (is_stream ? next_in_stream : next_in_array)(jvm, &address);
        if (!field.is_static && has_name(jvm, class, field, name))
            return field.offset;
    }
    return 0;
}

/* The fields that are wanted are the JDK's, so one that a subclass declares again is passed over.
 */
static uint32_t field_offset(const struct jvm *jvm, uint64_t class, const char *name)
{
    uint32_t offset = 0;
    char class_name[NAME_SIZE];
    for (int i = 0; i < MOST_SUPERCLASSES && hotspot_class_name(jvm, class, class_name); i++) {
        uint32_t declared = class_name[0] == '[' ? 0 : declared_offset(jvm, class, name);
        offset = declared ? declared : offset;
        class = target_u64(jvm->target, class + jvm->at.class_super);
    }
    return offset;
}

/* ---- Objects ------------------------------------------------------------------------------ */

static uint64_t expand(struct compression compression, uint64_t narrow)
{
    return narrow ? compression.base + (narrow << compression.shift) : 0;
}

/* Generational ZGC shifts an address past its colours, by as much as the one bit among four says.
 */
uint64_t hotspot_referent(const struct object_format *format, uint64_t reference, size_t size)
{
    enum { SHIFT_BITS = 0xF000 };
    if (size == 4)
        return expand(format->references, reference);
    if (!format->has_colours)
        return reference;
    return reference & SHIFT_BITS ? reference >> (__builtin_ctzll(reference & SHIFT_BITS) + 1) : 0;
}

uint64_t hotspot_object_at(const struct jvm *jvm, uint64_t address, bool is_handle)
{
    if (is_handle)
        address = target_u64(jvm->target, address);
    return hotspot_referent(&jvm->objects, target_u64(jvm->target, address), 8);
}

/* An object begins with a mark of eight bytes. A compact header has the class in its top bits. */
uint64_t hotspot_class_of(const struct jvm *jvm, uint64_t object)
{
    enum { MARK_SIZE = 8, COMPACT_CLASS_SHIFT = 42 };
    const struct object_format *format = &jvm->objects;
    if (!object || !jvm->at.has[PART_OBJECTS])
        return 0;
    if (format->has_compact_headers)
        return expand(format->classes, target_u64(jvm->target, object) >> COMPACT_CLASS_SHIFT);
    if (format->classes.is_on)
        return expand(format->classes, target_u32(jvm->target, object + MARK_SIZE));
    return target_u64(jvm->target, object + MARK_SIZE);
}

/* The key is a class, with the field above its address. */
enum { FIELD_SHIFT = 56 };

static uint64_t class_in(uint64_t key)
{
    return key & ((UINT64_C(1) << FIELD_SHIFT) - 1);
}

static uint64_t stamp_field(void *data, uint64_t key)
{
    return hotspot_class_stamp(data, class_in(key));
}

static bool fill_field(void *data, uint64_t key, void *value)
{
    *(uint32_t *)value = field_offset(data, class_in(key), field_names[key >> FIELD_SHIFT]);
    return true;
}

void hotspot_instances_open(struct jvm *jvm)
{
    static const struct cache_type type = {sizeof(uint32_t), stamp_field, fill_field};
    const struct layout *at = &jvm->at;
    struct target *target = jvm->target;
    jvm->field_offsets = cache_open(jvm->store, &type, jvm);
    jvm->objects = (struct object_format){
        .references = {hotspot_flag_is(jvm, "UseCompressedOops", true),
                       target_u64(target, at->reference_base),
                       target_u32(target, at->reference_shift) % 64},
        .classes = {hotspot_flag_is(jvm, "UseCompressedClassPointers", true),
                    target_u64(target, at->class_base), target_u32(target, at->class_shift) % 64},
        .has_compact_headers = hotspot_flag_is(jvm, "UseCompactObjectHeaders", true),
        .has_colours = hotspot_flag_is(jvm, "UseZGC", true) &&
                       at->major >= FIRST_WITH_GENERATIONAL_ZGC &&
                       !hotspot_flag_is(jvm, "ZGenerational", false)};
}

uint64_t hotspot_field_address(const struct jvm *jvm, uint64_t object, enum field_name name)
{
    uint64_t class = class_in(hotspot_class_of(jvm, object));
    const uint32_t *offset =
        class ? cache_get(jvm->field_offsets, class | (uint64_t)name << FIELD_SHIFT) : NULL;
    return offset && *offset ? object + *offset : 0;
}

uint64_t hotspot_field(const struct jvm *jvm, uint64_t object, enum field_name name)
{
    uint64_t address = hotspot_field_address(jvm, object, name);
    if (jvm->objects.references.is_on)
        return expand(jvm->objects.references, target_u32(jvm->target, address));
    return hotspot_object_at(jvm, address, false);
}

/* A String has an array of chars in JDK 8. Later it has one of bytes, and a coder that says whether
 * a character takes two of them. An array class tells the size of its header. */
bool hotspot_read_string(const struct jvm *jvm, uint64_t string, char *text, size_t size)
{
    const struct object_format *format = &jvm->objects;
    uint64_t array = hotspot_field(jvm, string, FIELD_VALUE), class = hotspot_class_of(jvm, array);
    char name[NAME_SIZE];
    text[0] = '\0';
    if (!hotspot_class_name(jvm, class, name) ||
        (strcmp(name, "[B") != 0 && strcmp(name, "[C") != 0))
        return false;
    bool has_chars = name[1] == 'C',
         is_wide =
             has_chars || target_u8(jvm->target, hotspot_field_address(jvm, string, FIELD_CODER));
    uint64_t length_at = format->has_compact_headers ? 8 : format->classes.is_on ? 12 : 16;
    size_t length = target_u32(jvm->target, array + length_at) >> (is_wide && !has_chars);
    uint8_t header_size = target_u8(jvm->target, class + jvm->at.class_shape + 2);
    return target_text(jvm->target, array + header_size, length,
                       is_wide ? ENCODING_UTF16 : ENCODING_LATIN1, text, size) > 0;
}
