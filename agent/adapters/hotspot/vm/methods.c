#include "methods.h"

#include "agent/adapters/common/clock.h"
#include "names.h"

#include <stdlib.h>

enum {
    MOST_METHODS = 4096,
    MOST_LINES = 1 << 15,
    MOST_SUPERCLASSES = 16,
    TAG_UTF8 = 1,         /* of a constant, in the class file format */
    ACCESS_NATIVE = 0x100 /* likewise */
};

void hotspot_methods_open(struct methods *methods, struct jvm *jvm)
{
    *methods = (struct methods){jvm, ADDRESS_MAP(struct method *)};
}

static void method_free(struct method *method)
{
    free(method->function);
    free(method->file);
    free(method->lines.items);
    free(method);
}

void hotspot_methods_close(struct methods *methods)
{
    struct method **method;
    for (size_t cursor = 0; (method = address_map_next(&methods->by_address, &cursor, NULL));)
        method_free(*method);
    address_map_clear(&methods->by_address);
}

void hotspot_methods_trim(struct methods *methods)
{
    if (methods->by_address.count > MOST_METHODS)
        hotspot_methods_close(methods);
}

static bool read_symbol(const struct jvm *jvm, uint64_t symbol, char text[NAME_SIZE])
{
    size_t length = target_u16(jvm->target, symbol + jvm->at.symbol_length);
    length = length < NAME_SIZE ? length : NAME_SIZE - 1;
    text[length] = '\0';
    return length && target_read(jvm->target, symbol + jvm->at.symbol_text, text, length);
}

/* The tag proves that the address is a constant pool's, and so that the method is one. */
static bool read_constant(const struct jvm *jvm, uint64_t pool, uint64_t index_address,
                          char text[NAME_SIZE])
{
    const struct layout *at = &jvm->at;
    uint64_t index = target_u16(jvm->target, index_address),
             tags = target_u64(jvm->target, pool + at->pool_tags);
    return index < target_u32(jvm->target, pool + at->pool_length) &&
           target_u8(jvm->target, tags + at->tags_items + index) == TAG_UTF8 &&
           read_symbol(jvm, target_u64(jvm->target, pool + at->pool_size + 8 * index), text);
}

static bool read_class_name(const struct jvm *jvm, uint64_t class, char name[NAME_SIZE])
{
    return read_symbol(jvm, target_u64(jvm->target, class + jvm->at.class_name), name);
}

static bool is_throwable(const struct jvm *jvm, uint64_t class)
{
    char name[NAME_SIZE];
    for (int i = 0; i < MOST_SUPERCLASSES && read_class_name(jvm, class, name); i++) {
        if (strcmp(name, "java/lang/Throwable") == 0)
            return true;
        class = target_u64(jvm->target, class + jvm->at.class_super);
    }
    return false;
}

static bool read_names(const struct jvm *jvm, uint64_t constant, struct method *method)
{
    const struct layout *at = &jvm->at;
    uint64_t pool = target_u64(jvm->target, constant + at->constant_pool),
             class = target_u64(jvm->target, pool + at->pool_class);
    char class_name[NAME_SIZE], name[NAME_SIZE], descriptor[NAME_SIZE], source[NAME_SIZE];
    if (!read_constant(jvm, pool, constant + at->constant_name, name) ||
        !read_constant(jvm, pool, constant + at->constant_signature, descriptor) ||
        descriptor[0] != '(' || !read_class_name(jvm, class, class_name))
        return false;

    method->function = hotspot_function_name(class_name, name, descriptor);
    method->short_name = method->function + hotspot_package_length(class_name);
    method->is_library =
        hotspot_is_library(class_name) || (strcmp(name, "<init>") == 0 && is_throwable(jvm, class));
    if (read_constant(jvm, pool, pool + at->pool_source, source))
        method->file = hotspot_file_name(class_name, source, jvm->launched_file);
    return true;
}

static uint32_t read_signed(const struct jvm *jvm, uint64_t *address)
{
    uint32_t number = hotspot_read_number(jvm, address);
    return (number >> 1) ^ (0 - (number & 1));
}

/* The table follows the bytecode. A byte holds both steps, or says that two numbers follow. */
static void read_lines(const struct jvm *jvm, uint64_t end, struct method *method)
{
    struct line_start start = {0};
    uint64_t address = method->bytecode.end;
    while (address < end && method->lines.count < MOST_LINES) {
        uint8_t steps = target_u8(jvm->target, address++);
        if (steps == 0)
            break;
        start.bci += steps == UINT8_MAX ? read_signed(jvm, &address) : steps >> 3;
        start.line += steps == UINT8_MAX ? read_signed(jvm, &address) : steps & 7;
        if (start.bci > UINT16_MAX || start.line > UINT16_MAX) {
            method->lines.count = 0;
            break;
        }
        APPEND(method->lines) = start;
    }
}

/* This is cheap to read, and changes when a class is redefined and the address is used again. */
static uint64_t signature_of(const struct jvm *jvm, uint64_t address)
{
    const struct layout *at = &jvm->at;
    uint64_t constant = target_u64(jvm->target, address + at->method_constant);
    return constant ^ target_u64(jvm->target, constant + at->constant_pool) << 1 ^
           (uint64_t)target_u16(jvm->target, constant + at->constant_name) << 48;
}

static struct method *method_read(const struct jvm *jvm, uint64_t address)
{
    const struct layout *at = &jvm->at;
    uint64_t constant = target_u64(jvm->target, address + at->method_constant),
             code = constant + at->constant_size;
    struct method method = {.address = address};
    if (!constant || !read_names(jvm, constant, &method))
        return NULL;

    method.signature = signature_of(jvm, address);
    method.is_native = target_u16(jvm->target, address + at->method_access) & ACCESS_NATIVE;
    method.bytecode.start = code;
    method.bytecode.end = code + target_u16(jvm->target, constant + at->constant_code_size);
    uint64_t words = target_u32(jvm->target, constant + at->constant_words);
    if (target_u16(jvm->target, constant + at->constant_flags) & at->has_lines)
        read_lines(jvm, constant + 8 * words, &method);
    return memcpy(allocate(1, sizeof method), &method, sizeof method);
}

static bool is_current(const struct jvm *jvm, const struct method *method)
{
    return method->checked_at == jvm->now ||
           (jvm->unloading_counter && method->checked_at >= jvm->unloaded_at &&
            method->signature == signature_of(jvm, method->address));
}

/* Even a method with the name that was there before may be a third one, loaded after a second. So
 * names are compared only where nothing tells of unloading. */
static uint64_t time_of_trust(const struct jvm *jvm, const struct method *old,
                              const struct method *method)
{
    if (old && strcmp(old->function, method->function) != 0)
        return clock_nanoseconds(CLOCK_MONOTONIC);
    return old && !jvm->unloading_counter ? old->trusted_from : jvm->unloaded_at;
}

/* Reads the method anew in place of `old`, which may be NULL. */
static struct method *replace(struct methods *methods, uint64_t address, struct method *old)
{
    const struct jvm *jvm = methods->jvm;
    struct method *method = method_read(jvm, address);
    if (method && hotspot_jvm_is_unloading(jvm)) {
        method_free(method);
        method = NULL;
    }
    if (method) {
        method->trusted_from = time_of_trust(jvm, old, method);
        *(struct method **)address_map_add(&methods->by_address, address) = method;
    } else {
        address_map_remove(&methods->by_address, address);
    }
    if (old)
        method_free(old);
    return method;
}

const struct method *hotspot_method(struct methods *methods, uint64_t address)
{
    if (!address || address % 8 || !methods->jvm->at.has[PART_NAMES])
        return NULL;
    struct method **known = address_map_find(&methods->by_address, address);
    struct method *method = known ? *known : NULL;
    if (!method || !is_current(methods->jvm, method))
        method = replace(methods, address, method);
    if (method)
        method->checked_at = methods->jvm->now;
    return method;
}

/* The table is in no order. Of two entries for one bytecode, the JVM takes the first for that very
 * bytecode and the last for those after it. */
uint32_t hotspot_method_line(const struct method *method, int32_t bci)
{
    uint32_t wanted = bci < 0 ? 0 : (uint32_t)bci;
    struct line_start best = {0};
    for (size_t i = 0; i < method->lines.count; i++) {
        struct line_start start = method->lines.items[i];
        if (start.bci == wanted)
            return start.line;
        if (start.bci < wanted && start.bci >= best.bci)
            best = start;
    }
    return best.line;
}
