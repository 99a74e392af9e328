#include "scopes.h"

/* JDK 23 moved the points and scopes out of the code cache, and counts the methods' offset from the
 * blob's data. JDK 25 moved the methods out too. */
struct debug_info hotspot_debug_info(const struct jvm *jvm, const struct blob *blob)
{
    const struct layout *at = &jvm->at;
    struct target *target = jvm->target;
    uint64_t nmethod = blob->address, fixed = nmethod, changing = nmethod;
    if (!blob->level || !at->has[PART_SCOPES] || !at->pc_size)
        return (struct debug_info){.jvm = jvm, .blob = blob};
    if (at->nmethod_immutable != ABSENT)
        fixed = target_u64(target, nmethod + at->nmethod_immutable);
    if (at->blob_mutable != ABSENT)
        changing = target_u64(target, nmethod + at->blob_mutable);
    uint32_t start = target_u32(target, nmethod + at->nmethod_pcs),
             end = target_u32(target, nmethod + at->nmethod_pcs_end);
    return (struct debug_info){
        .jvm = jvm,
        .blob = blob,
        .points = fixed + start,
        .point_count = (end - start) / at->pc_size,
        .scopes = at->nmethod_scopes_pointer != ABSENT
                      ? target_u64(target, nmethod + at->nmethod_scopes)
                      : fixed + target_u32(target, nmethod + at->nmethod_scopes),
        .methods = at->nmethod_short_metadata != ABSENT
                       ? nmethod + target_u32(target, nmethod + at->blob_data) +
                             target_u16(target, nmethod + at->nmethod_metadata)
                       : changing + target_u32(target, nmethod + at->nmethod_metadata)};
}

/* The array begins and ends with marks that have no scope. */
struct point hotspot_point_from(const struct debug_info *info, uint64_t address)
{
    const struct layout *at = &info->jvm->at;
    struct target *target = info->jvm->target;
    int64_t wanted = (int64_t)(address - info->blob->code.start);
    uint64_t low = 0, high = info->point_count;
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        if ((int32_t)target_u32(target, info->points + middle * at->pc_size + at->pc_offset) <
            wanted)
            low = middle + 1;
        else
            high = middle;
    }
    uint64_t point = info->points + low * at->pc_size;
    uint32_t scope = low < info->point_count ? target_u32(target, point + at->pc_scope) : 0;
    if (!scope)
        return (struct point){0};
    return (struct point){info->blob->code.start + target_u32(target, point + at->pc_offset),
                          scope};
}

size_t hotspot_scopes(const struct debug_info *info, const struct methods *methods,
                      struct point point, struct java_frame scopes[MOST_SCOPES])
{
    const struct jvm *jvm = info->jvm;
    uint32_t offset = point.scope;
    size_t depth = 0;
    for (; offset && depth < MOST_SCOPES; depth++) {
        uint64_t stream = info->scopes + offset;
        offset = hotspot_read_number(jvm, &stream);
        uint64_t index = hotspot_read_number(jvm, &stream);
        scopes[depth].method =
            hotspot_method(methods, target_u64(jvm->target, info->methods + 8 * (index - 1)));
        /* A synchronized method takes its monitor at -1, which Java too shows as its start. */
        uint32_t place = hotspot_read_number(jvm, &stream);
        scopes[depth].bci = (int32_t)(place - (place > 0));
        if (!scopes[depth].method)
            return 0;
    }
    return depth && !offset && scopes[depth - 1].method->address == info->blob->method ? depth : 0;
}

size_t hotspot_methods_in(const struct debug_info *info, const struct methods *methods,
                          const struct method **found, size_t room)
{
    found[0] = hotspot_method(methods, info->blob->method);
    size_t count = found[0] != NULL;
    struct point point = {.address = info->blob->code.start - 1};
    for (int i = 0;
         count && i < MOST_POINTS && (point = hotspot_point_from(info, point.address + 1)).address;
         i++) {
        struct java_frame scopes[MOST_SCOPES];
        for (size_t depth = hotspot_scopes(info, methods, point, scopes);
             depth-- && count < room;) {
            size_t index = 0;
            found[count] = scopes[depth].method;
            while (found[index] != found[count])
                index++;
            count += index == count;
        }
    }
    return count;
}
