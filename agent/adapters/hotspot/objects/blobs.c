#include "blobs.h"

#include "agent/adapters/common/declare.h"

#include <fnmatch.h>

enum { NOT_INSTALLED = -1, ORDINARY_ENTRY = -1, MOST_KINDS = 4096 };

/* The first match counts. The JVM's names for one stub differ among compilers and releases. */
static const struct blob_kind kinds_by_name[] = {
    {"nmethod", PROFILE_C1, NULL, 0},
    {"native nmethod", PROFILE_NATIVE, NULL, 0},
    {"Interpreter", PROFILE_INTERPRETER, NULL, 0},
    {"*[Bb]uffer", PROFILE_BUFFER, "call transition", IS_FRAMELESS},
    {"Compile::*", PROFILE_BUFFER, NULL, 0},
    {"*adapters", PROFILE_ADAPTER, "call adapter", IS_FRAMELESS},
    {"vtable chunks", PROFILE_STUB, SYMBOL_MEGAMORPHIC, IS_FRAMELESS},
    {"UncommonTrapBlob", PROFILE_STUB, SYMBOL_TRAP, IS_SLOW_PATH},
    {"DeoptimizationBlob", PROFILE_STUB, "deoptimisation", 0},
    {"SafepointBlob", PROFILE_STUB, SYMBOL_SAFEPOINT, 0},
    {"upcall_stub*", PROFILE_STUB, "foreign callback", CALLS_JAVA},
    {"nep_invoker*", PROFILE_STUB, NULL, 0},
    {"*[Ee]xception*", PROFILE_STUB, SYMBOL_EXCEPTION, IS_SLOW_PATH},
    {"*throw*", PROFILE_STUB, SYMBOL_EXCEPTION, IS_SLOW_PATH},
    {"*resolve_*", PROFILE_STUB, SYMBOL_RESOLUTION, 0},
    {"*ic_miss*", PROFILE_STUB, SYMBOL_RESOLUTION, 0},
    {"*wrong_method*", PROFILE_STUB, SYMBOL_RESOLUTION, 0},
    {"*new*", PROFILE_STUB, SYMBOL_ALLOCATION, IS_SLOW_PATH},
    {"*monitor*", PROFILE_STUB, SYMBOL_LOCKING, IS_SLOW_PATH},
    {"*barrier*", PROFILE_STUB, "GC barrier", 0},
    {"*subtype_check*", PROFILE_STUB, SYMBOL_TYPE_CHECK, 0},
    {"*counter_overflow*", PROFILE_STUB, "tier change", IS_SLOW_PATH},
    {"StubRoutines*ontinuation*", PROFILE_STUB, "virtual thread", HAS_BARRIER},
    {"StubRoutines*", PROFILE_STUB, "intrinsic", 0},
    {"?*", PROFILE_STUB, NULL, 0},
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
    return profile < COUNT_OF(profile_names) ? profile_names[profile] : NULL;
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
    for (size_t i = 0; i < COUNT_OF(kinds_by_name); i++) {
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
    return smaller(at->block_size + at->nmethod_size, BLOB_HEADER_SIZE);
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

    blob.code.start = at->blob_code_pointer != ABSENT
                          ? field(at, header, at->blob_code, 8)
                          : blob.address + field(at, header, at->blob_code, 4);
    blob.code.end = blob.end = blob.address + field(at, header, at->blob_data, 4);
    int16_t prologue_size = (int16_t)field(at, header, at->blob_frame_complete, 2);
    blob.frame_complete = prologue_size > 0 ? blob.code.start + (uint64_t)prologue_size : 0;
    int32_t frame_words = (int32_t)field(at, header, at->blob_frame_words, 4);
    blob.frame_size = frame_words > 0 ? 8 * (uint64_t)frame_words : 0;
    blob.profile = blob.kind->profile;
    if (blob.profile <= PROFILE_NATIVE)
        blob.profile = parse_nmethod(at, header, &blob);

    bool fits = blob.address <= blob.code.start && blob.code.start <= blob.code.end &&
                blob.code.end <= block.end;
    return fits && blob.profile != PROFILE_UNKNOWN ? blob : unknown;
}
