#include "statics.h"

#include <fnmatch.h>

enum { MOST_STATIC_BYTES = 4 << 20 };

struct search {
    const struct jvm *jvm;
    const struct named_object *object;
    uint64_t found;
};

static bool is_allocated(const struct jvm *jvm, uint64_t address)
{
    const struct mapping *mapping = address % 8 ? NULL : target_mapping_at(jvm->target, address);
    return mapping && !mapping->is_executable && !span_has(jvm->library->span, address);
}

static uint64_t naming_field(const struct jvm *jvm, const struct named_object *object,
                             uint64_t address)
{
    for (uint64_t offset = 0; offset < object->reach; offset += 8) {
        char text[32];
        uint64_t pointer = target_u64(jvm->target, address + offset);
        if (span_has(jvm->library->span, pointer) &&
            target_string(jvm->target, pointer, text, sizeof text) &&
            fnmatch(object->text, text, 0) == 0)
            return address + offset;
    }
    return 0;
}

static bool try_variables(void *data, uint64_t address, const void *bytes, size_t size)
{
    struct search *search = data;
    for (size_t offset = 0; offset < size && !search->found; offset += 8) {
        uint64_t pointer;
        memcpy(&pointer, (const char *)bytes + offset, sizeof pointer);
        if (!span_has(search->jvm->library->span, address + offset))
            return false;
        if (pointer && is_allocated(search->jvm, pointer))
            search->found = naming_field(search->jvm, search->object, pointer);
    }
    return !search->found;
}

uint64_t hotspot_find_object(const struct jvm *jvm, const struct named_object *object)
{
    uint64_t variable = module_symbol(jvm->library, object->symbol);
    if (variable)
        return naming_field(jvm, object, target_u64(jvm->target, variable));
    struct search search = {jvm, object, 0};
    target_update_mappings(jvm->target);
    target_scan(jvm->target, jvm->library->span.start, MOST_STATIC_BYTES, try_variables, &search);
    return search.found;
}
