#include "agent/adapters/dotnet/objects/methods.h"

#include "proto/protocol.h"

#include <stdlib.h>
#include <string.h>

enum {
    METHOD_CHUNK_INDEX = 2,
    METHOD_FLAGS = 6,
    METHOD_KIND_MASK = 7,
    METHOD_KIND_DYNAMIC = 7,
    TOKEN_PART_BITS = 12,
    CHUNK_TOKEN = 18,
    CHUNK_SIZE = 24,

    TYPE_FLAGS = 8,
    TYPE_OLD_ROW = 10,
    TYPE_VIRTUALS = 12,
    TYPE_MODULE = 24,
    TYPE_CANONICAL = 40,
    TYPE_SLOTS = 48,
    MODULE_MAY_OPTIMISE = 0x800,

    DEEPEST_NESTING = 8,
    LARGEST_TABLES = 32 << 20,
    SEARCH_STEP = 64 * 1024
};

static uint64_t chunk_of(struct target *target, uint64_t method)
{
    return method - CHUNK_SIZE - sizeof(uint64_t) * target_u8(target, method + METHOD_CHUNK_INDEX);
}

/* Before .NET 9, a generic type has the module that loaded it, and its own in an optional slot. */
static uint64_t module_of(const struct layout *layout, uint64_t type)
{
    enum { IS_INSTANCE = 2, HAS_MODULE_SLOT = 16, FIXED_SLOTS = 2, VIRTUALS_IN_A_SLOT = 8 };
    struct target *target = layout->target;
    if (!layout->release->has_old_types)
        return target_u64(target, type + TYPE_MODULE);
    uint64_t canonical = target_u64(target, type + TYPE_CANONICAL);
    type = canonical % 4 == IS_INSTANCE ? canonical - IS_INSTANCE : type;
    unsigned flags = target_u16(target, type + TYPE_FLAGS), earlier = flags % HAS_MODULE_SLOT;
    if (!(flags & HAS_MODULE_SLOT))
        return target_u64(target, type + TYPE_MODULE);
    uint64_t slot = earlier == 2 ? 0 : (uint64_t)__builtin_popcount(earlier);
    if (slot >= FIXED_SLOTS)
        slot += (uint64_t)(target_u16(target, type + TYPE_VIRTUALS) + VIRTUALS_IN_A_SLOT - 1) /
                VIRTUALS_IN_A_SLOT;
    return target_u64(target, type + TYPE_SLOTS + slot * sizeof slot);
}

static bool is_debug_build(const struct layout *layout, uint64_t module)
{
    return !(target_u32(layout->target, module + layout->release->module_flags) &
             MODULE_MAY_OPTIMISE);
}

bool method_is_dynamic(const struct layout *layout, uint64_t address)
{
    return (target_u16(layout->target, address + METHOD_FLAGS) & METHOD_KIND_MASK) ==
           METHOD_KIND_DYNAMIC;
}

bool method_is_of_debug_build(const struct layout *layout, uint64_t address)
{
    return is_debug_build(
        layout, module_of(layout, target_u64(layout->target, chunk_of(layout->target, address))));
}

/* A module's name lies among its metadata's strings, and the metadata starts some way before. */
static bool find_metadata(struct metadata *metadata, struct target *target, uint64_t name)
{
    const struct mapping *mapping = target_mapping_at(target, name);
    uint64_t lowest =
        larger(mapping ? mapping->span.start : name, name - smaller(name, LARGEST_TABLES));
    char *bytes = xcalloc(SEARCH_STEP, 1);
    bool is_found = false;
    for (uint64_t end = name / 4 * 4, start; !is_found && end > lowest; end = start) {
        start = larger(lowest / 4 * 4, end - smaller(end, SEARCH_STEP));
        for (size_t at = target_read_fresh(target, start, bytes, end - start); !is_found && at >= 4;
             at -= 4)
            if (memcmp(bytes + at - 4, METADATA_MARK, 4) == 0) {
                *metadata = (struct metadata){.target = target};
                is_found =
                    metadata_open(metadata, start + at - 4) && span_has(metadata->strings, name);
            }
    }
    free(bytes);
    return is_found;
}

/* The program is started as NAME.dll, or through a launcher that is called NAME. */
static bool is_entry_assembly(struct target *target, const char *name)
{
    const char *word;
    for (size_t i = 0; i < 3 && (word = target_argument(target, i)); i++) {
        const char *file = basename(word);
        if (strncmp(file, name, strlen(name)) == 0 &&
            (!file[strlen(name)] || strcmp(file + strlen(name), ".dll") == 0))
            return true;
    }
    return false;
}

static uint64_t stamp_assembly(void *data, uint64_t module)
{
    const struct layout *layout = ((const struct methods *)data)->layout;
    return target_u64(layout->target, module + layout->release->module_name);
}

/* A project's own PDBs are published beside it, and those of packages and of the framework are not.
 */
static bool fill_assembly(void *data, uint64_t module, void *value)
{
    const struct layout *layout = ((const struct methods *)data)->layout;
    struct target *target = layout->target;
    struct assembly *assembly = value;
    uint64_t name = stamp_assembly(data, module);
    if (!target_mapping_at(target, name))
        target_doubt_mappings(target);
    if (!find_metadata(&assembly->metadata, target, name) ||
        !(assembly->name = metadata_string(&assembly->metadata,
                                           (uint32_t)(name - assembly->metadata.strings.start))))
        return false;
    const struct mapping *file = target_mapping_at(target, name);
    if (*file->path == '/' && !file->is_deleted && !strstr(file->path, "/shared/Microsoft."))
        assembly->has_pdb = pdb_open(&assembly->pdb, target, file->path, &assembly->is_own);
    assembly->is_own |= is_entry_assembly(target, assembly->name);
    assembly->is_debug_build = is_debug_build(layout, module);
    return true;
}

static uint32_t enclosing_type(const struct metadata *metadata, uint32_t type)
{
    uint32_t first = 1;
    for (uint32_t end = metadata->row_counts[NESTED_TYPES] + 1; first < end;) {
        uint32_t middle = first + (end - first) / 2;
        if (metadata_cell(metadata, NESTED_TYPES, middle, 0) < type)
            first = middle + 1;
        else
            end = middle;
    }
    return metadata_cell(metadata, NESTED_TYPES, first, 0) == type
               ? metadata_cell(metadata, NESTED_TYPES, first, 1)
               : 0;
}

/* The body of an async method or an iterator NAME is MoveNext in a type "<NAME>d__1". */
static const char *full_name(const struct metadata *metadata, uint32_t type, uint32_t row)
{
    struct store *store = target_store(metadata->target);
    const char *name =
        metadata_string(metadata, metadata_cell(metadata, METHODS, row, METHOD_NAME));
    for (size_t depth = 0; name && depth < DEEPEST_NESTING; depth++) {
        const char *part =
            metadata_string(metadata, metadata_cell(metadata, TYPES, type, TYPE_NAME));
        const char *space =
            metadata_string(metadata, metadata_cell(metadata, TYPES, type, TYPE_NAMESPACE));
        const char *end = part && *part == '<' ? strrchr(part, '>') : NULL;
        if (!part)
            return NULL;
        if (end && end[1] == 'd' && strcmp(name, "MoveNext") == 0)
            name = store_format(store, "%.*s", (int)(end - part - 1), part + 1);
        else if (strncmp(part, "<>c", strlen("<>c")) != 0) /* It only holds lambdas. */
            name = store_format(store, "%.*s.%s", (int)strcspn(part, "`"), part, name);
        if (name && !(type = enclosing_type(metadata, type)))
            return space ? store_format(store, "%s.%s", space, name) : name;
    }
    return NULL;
}

/* Expression trees number their methods, which would make a new function of each. */
static bool name_dynamic(const struct layout *layout, uint64_t address, struct method *method)
{
    static const char numbered[] = "lambda_method";
    char name[TEXT_LIMIT];
    target_string(layout->target,
                  target_u64(layout->target, address + layout->release->dynamic_name), name,
                  sizeof name);
    method->is_glue = strncmp(name, "IL_STUB_", strlen("IL_STUB_")) == 0;
    struct function function = {.name = strncmp(name, numbered, strlen(numbered)) == 0 ? numbered
                                                                                       : name,
                                .package = "dynamic methods"};
    return (method->function = store_function(target_store(layout->target), function)) != NULL;
}

static uint64_t stamp_method(void *data, uint64_t address)
{
    const struct layout *layout = ((const struct methods *)data)->layout;
    struct target *target = layout->target;
    uint64_t name = method_is_dynamic(layout, address)
                        ? target_u64(target, address + layout->release->dynamic_name)
                        : 0;
    return hash_number(hash_number(name, target_u64(target, name)),
                       target_u64(target, chunk_of(target, address)));
}

/* A method that its type does not list is of another module than was read, and gets no name. */
static bool fill_method(void *data, uint64_t address, void *value)
{
    struct methods *methods = data;
    const struct layout *layout = methods->layout;
    struct target *target = layout->target;
    struct method *method = value;
    if (method_is_dynamic(layout, address))
        return name_dynamic(layout, address, method);
    uint64_t chunk = chunk_of(target, address), type = target_u64(target, chunk);
    uint32_t mask = (1 << TOKEN_PART_BITS) - 1;
    uint32_t row = (target_u16(target, chunk + CHUNK_TOKEN) & mask) << TOKEN_PART_BITS |
                   (target_u16(target, address) & mask);
    uint32_t type_row = layout->release->has_old_types ? target_u16(target, type + TYPE_OLD_ROW)
                                                       : target_u32(target, type + TYPE_FLAGS) >> 8;
    const struct assembly *assembly = method->assembly =
        cache_get(methods->assemblies, module_of(layout, type));
    if (!assembly || row < metadata_cell(&assembly->metadata, TYPES, type_row, TYPE_METHODS) ||
        row > metadata_cell(&assembly->metadata, TYPES, type_row + 1, TYPE_METHODS) - 1)
        return false;
    method->row = row;
    if (assembly->has_pdb)
        method->source = pdb_method(&assembly->pdb, row);
    struct function function = {.name = full_name(&assembly->metadata, type_row, row),
                                .file = method->source.file,
                                .package = assembly->is_own ? NULL : assembly->name,
                                .line = method->source.first_line,
                                .is_own = assembly->is_own};
    return (method->function = store_function(target_store(target), function)) != NULL;
}

void dotnet_methods_open(struct methods *methods, const struct layout *layout)
{
    static const struct cache_type assembly = {sizeof(struct assembly), stamp_assembly,
                                               fill_assembly},
                                   method = {sizeof(struct method), stamp_method, fill_method};
    struct store *store = target_store(layout->target);
    *methods = (struct methods){layout, cache_open(store, &assembly, methods),
                                cache_open(store, &method, methods)};
}

const struct method *dotnet_method_at(struct methods *methods, uint64_t address)
{
    return cache_get(methods->by_address, address);
}
