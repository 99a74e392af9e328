#include "blobs.h"

#include "agent/adapters/common/declare.h"

#include <fnmatch.h>

enum { NOT_INSTALLED = -1, ORDINARY_ENTRY = -1, MOST_KINDS = 4096 };

/* The first match counts. The JVM's names for one stub differ among compilers and releases. */
static const struct blob_kind kinds_by_name[] = {
    {"nmethod", PROFILE_C1, NULL, false},
    {"native nmethod", PROFILE_NATIVE, NULL, false},
    {"Interpreter", PROFILE_INTERPRETER, NULL, false},
    {"*[Bb]uffer", PROFILE_BUFFER, "call transition", false},
    {"Compile::*", PROFILE_BUFFER, NULL, false},
    {"*adapters", PROFILE_ADAPTER, "call adapter", false},
    {"vtable chunks", PROFILE_STUB, SYMBOL_MEGAMORPHIC, false},
    {"UncommonTrapBlob", PROFILE_STUB, SYMBOL_TRAP, true},
    {"DeoptimizationBlob", PROFILE_STUB, "deoptimisation", true},
    {"SafepointBlob", PROFILE_STUB, "safepoint", false},
    {"*[Ee]xception*", PROFILE_STUB, SYMBOL_EXCEPTION, false},
    {"*throw*", PROFILE_STUB, SYMBOL_EXCEPTION, false},
    {"*resolve_*", PROFILE_STUB, "call resolution", false},
    {"*ic_miss*", PROFILE_STUB, "call resolution", false},
    {"*wrong_method*", PROFILE_STUB, "call resolution", false},
    {"*new*", PROFILE_STUB, "allocation", false},
    {"*monitor*", PROFILE_STUB, "locking", false},
    {"*barrier*", PROFILE_STUB, "GC barrier", true},
    {"*subtype_check*", PROFILE_STUB, "type check", false},
    {"*counter_overflow*", PROFILE_STUB, "tier change", false},
    {"StubRoutines*", PROFILE_STUB, "intrinsic", true},
    {"?*", PROFILE_STUB, NULL, false},
};

static const char *const profile_names[] = {
    [PROFILE_C1] = "C1",
    [PROFILE_C1_COUNTING] = "C1 counting",
    [PROFILE_C1_PROFILING] = "C1 profiling",
    [PROFILE_C2] = "C2",
    [PROFILE_C1_OSR] = "C1 OSR",
    [PROFILE_C2_OSR] = "C2 OSR",
    [PROFILE_NATIVE] = "native wrapper",
    [PROFILE_ADAPTER] = "adapter",
    [PROFILE_STUB] = "stub",
    [PROFILE_INTERPRETER] = "interpreter",
};

const char *hotspot_profile_name(enum profile profile)
{
    return profile < LENGTH(profile_names) ? profile_names[profile] : NULL;
}

const char *hotspot_tier_name(const struct blob *blob)
{
    return blob->level ? profile_names[PROFILE_C1 + blob->level - 1] : NULL;
}

static const struct blob_kind *kind_of(const struct jvm *jvm, struct address_map *kinds,
                                       uint64_t name_address)
{
    const struct blob_kind **known = address_map_find(kinds, name_address);
    if (known)
        return *known;
    char name[128];
    target_string(jvm->target, name_address, name, sizeof name);
    for (size_t i = 0; i < LENGTH(kinds_by_name); i++) {
        if (fnmatch(kinds_by_name[i].pattern, name, 0) != 0)
            continue;
        if (span_has(jvm->library->span, name_address) && kinds->count < MOST_KINDS)
            *(const struct blob_kind **)address_map_add(kinds, name_address) = &kinds_by_name[i];
        return &kinds_by_name[i];
    }
    return NULL;
}

size_t hotspot_blob_header_size(const struct layout *at)
{
    uint64_t size = at->block_size + at->nmethod_size;
    return size < BLOB_HEADER_SIZE ? size : BLOB_HEADER_SIZE;
}

/* Reads an unsigned field of the blob, which follows the block's own header. */
static uint64_t field(const struct layout *at, const uint8_t *header, uint64_t offset, size_t size)
{
    uint64_t value = 0, start = at->block_size + offset, end = hotspot_blob_header_size(at);
    if (start < end && size <= end - start)
        memcpy(&value, header + start, size);
    return value;
}

static enum profile parse_nmethod(const struct layout *at, const uint8_t *header, struct blob *blob)
{
    uint32_t level = (uint32_t)field(at, header, at->nmethod_level, 1);
    bool is_native = blob->kind->profile == PROFILE_NATIVE;
    if ((int8_t)field(at, header, at->nmethod_state, 1) == NOT_INSTALLED ||
        (!is_native && (level < LEVEL_C1 || level > LEVEL_C2)))
        return PROFILE_UNKNOWN;

    blob->id = (uint32_t)field(at, header, at->nmethod_id, 4);
    blob->method = field(at, header, at->nmethod_method, 8);
    blob->entry_bci = (int32_t)field(at, header, at->nmethod_entry_bci, 4);
    if (is_native)
        return PROFILE_NATIVE;
    blob->level = level;
    blob->code.end = blob->address + field(at, header, at->nmethod_stubs, 4);
    if (blob->entry_bci != ORDINARY_ENTRY)
        return level == LEVEL_C2 ? PROFILE_C2_OSR : PROFILE_C1_OSR;
    return (enum profile)(PROFILE_C1 + level - 1);
}

struct blob hotspot_blob_parse(const struct jvm *jvm, struct address_map *kinds, struct span block,
                               const uint8_t *header)
{
    const struct layout *at = &jvm->at;
    struct blob blob = {.address = block.start + at->block_size},
                unknown = {.profile = PROFILE_UNKNOWN};
    if (!field(at, header, at->block_is_used - at->block_size, 1))
        return (struct blob){.profile = PROFILE_FREE};
    blob.kind = kind_of(jvm, kinds, field(at, header, at->blob_name, 8));
    if (!blob.kind)
        return unknown;

    blob.code.start = at->blob_code_offset == ABSENT
                          ? field(at, header, at->blob_code, 8)
                          : blob.address + field(at, header, at->blob_code, 4);
    blob.code.end = blob.address + field(at, header, at->blob_data, 4);
    int32_t frame_words = (int32_t)field(at, header, at->blob_frame_words, 4);
    blob.frame_size = frame_words > 0 ? 8 * (uint64_t)frame_words : 0;
    blob.profile = blob.kind->profile;
    if (blob.profile <= PROFILE_NATIVE)
        blob.profile = parse_nmethod(at, header, &blob);

    bool fits = blob.address <= blob.code.start && blob.code.start <= blob.code.end &&
                blob.code.end <= block.end;
    return fits && blob.profile != PROFILE_UNKNOWN ? blob : unknown;
}

/* Where an nmethod keeps what it knows of its addresses. */
struct debug_info {
    struct span points; /* an array of PcDesc, in the order of their addresses */
    uint64_t scopes, methods;
};

/* Newer releases have moved this out of the code cache, into two allocations of their own. */
static struct debug_info debug_info_of(const struct jvm *jvm, uint64_t nmethod)
{
    const struct layout *at = &jvm->at;
    struct target *target = jvm->target;
    bool is_apart = at->nmethod_immutable != ABSENT;
    uint64_t fixed = is_apart ? target_u64(target, nmethod + at->nmethod_immutable) : nmethod;
    uint64_t changing =
        at->blob_mutable != ABSENT ? target_u64(target, nmethod + at->blob_mutable) : nmethod;
    return (struct debug_info){
        .points = {fixed + target_u32(target, nmethod + at->nmethod_pcs),
                   fixed + target_u32(target, nmethod + at->nmethod_pcs_end)},
        .scopes = is_apart ? fixed + target_u32(target, nmethod + at->nmethod_scopes)
                           : target_u64(target, nmethod + at->nmethod_scopes),
        .methods = changing + target_u32(target, nmethod + at->nmethod_metadata),
    };
}

/* Returns the offset of the innermost scope at the first point at or after `offset`, or 0. */
static uint32_t find_scope(const struct jvm *jvm, struct span points, int64_t offset, bool is_exact)
{
    const struct layout *at = &jvm->at;
    uint64_t count = at->pc_size ? (points.end - points.start) / at->pc_size : 0;
    uint64_t low = 0, high = count;
    while (low < high) {
        uint64_t middle = low + (high - low) / 2, point = points.start + middle * at->pc_size;
        if ((int32_t)target_u32(jvm->target, point + at->pc_offset) < offset)
            low = middle + 1;
        else
            high = middle;
    }
    uint64_t point = points.start + low * at->pc_size;
    if (low == count || (is_exact && target_u32(jvm->target, point + at->pc_offset) != offset))
        return 0;
    return target_u32(jvm->target, point + at->pc_scope);
}

size_t hotspot_blob_scopes(const struct jvm *jvm, const struct blob *blob, uint64_t address,
                           bool is_exact, struct scope scopes[MOST_SCOPES])
{
    if (!blob->level || !jvm->at.has[PART_SCOPES])
        return 0;
    struct debug_info info = debug_info_of(jvm, blob->address);
    uint32_t offset = find_scope(jvm, info.points, (int64_t)(address - blob->code.start), is_exact);
    size_t depth = 0;
    for (; offset && depth < MOST_SCOPES; depth++) {
        uint64_t stream = info.scopes + offset;
        offset = hotspot_read_number(jvm, &stream);
        uint64_t index = hotspot_read_number(jvm, &stream);
        scopes[depth].method = target_u64(jvm->target, info.methods + 8 * (index - 1));
        scopes[depth].bci = (int32_t)(hotspot_read_number(jvm, &stream) - 1);
    }
    return depth && !offset && scopes[depth - 1].method == blob->method ? depth : 0;
}
