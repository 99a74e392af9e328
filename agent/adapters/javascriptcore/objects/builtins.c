#include "builtins.h"

#include "agent/probe/kit/clock.h"
#include "bytecode.h"
#include "name.h"
#include "shapes.h"
#include "text.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>

/* "Intl.DateTimeFormat.prototype" is the deepest owner. A browser has the most properties. */
enum { DEEPEST_OWNER = 3, MOST_VISITS = 20000, MOST_CONSTANTS = 1024 };

/* The VM makes a builtin when it is first used, so a search may have to be repeated. */
enum { FREE_SEARCHES = 48 };
#define SEARCH_GAP UINT64_C(10000000000)

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

/* ---- Owners -------------------------------------------------------------------------------- */

static uint64_t key_of(const struct jsc_memory *memory, uint64_t callee)
{
    enum cell_type type = jsc_cell_type(memory, callee);
    bool is_key = type == INTERNAL_FUNCTION_CELL || type == NATIVE_EXECUTABLE;
    return is_key ? callee : jsc_executable_of(memory, callee);
}

/* A builtin may have several owners, as parseInt has. The one with the shortest name counts. */
static void add_builtin(struct jsc_owners *owners, uint64_t key, const char *owner,
                        const char *name)
{
    const char **known = address_map_add(&owners->by_builtin, key);
    if (!*known || strlen(owner) < strlen(*known))
        *known = owner;
    known = address_map_add(&owners->by_name, hash_text(0, name));
    *known = !*known || *known == owner ? owner : "";
}

/* Of the symbols, the program can use only those that are named like "Symbol.iterator". */
static bool read_public_name(const struct jsc_memory *memory, uint64_t string,
                             char name[JSC_NAME_SIZE])
{
    return jsc_text_read(memory, string, name, JSC_NAME_SIZE) && strcmp(name, "constructor") != 0 &&
           (!(jsc_u8(memory, string + STRING_FLAGS) & STRING_IS_SYMBOL) || strchr(name, '.'));
}

/* The globals that the program itself has stored can be enumerated, and so are passed by. */
static void search(struct jsc_vm *vm, uint64_t object, const char *path, unsigned depth,
                   size_t *visits)
{
    uint64_t structure = jsc_structure_of(vm, object);
    jsc_properties properties = jsc_structure_properties(vm, structure);
    for (size_t i = 0; path && i < properties.count && ++*visits < MOST_VISITS; i++) {
        struct jsc_property property = properties.items[i];
        uint64_t value = jsc_property_value(vm, object, property), key = key_of(&vm->memory, value);
        char name[JSC_NAME_SIZE];
        if (!read_public_name(&vm->memory, property.name, name) ||
            (!depth && !(property.attributes & NOT_ENUMERABLE)))
            continue;
        if (key)
            add_builtin(&vm->owners, key, path, name);
        bool may_own =
            isupper((unsigned char)*name) || !strcmp(name, "prototype") || !strcmp(name, "console");
        if (may_own && !strchr(name, '.') && depth < DEEPEST_OWNER)
            search(vm, value, store_format(vm->store, "%s%s%s", path, depth ? "." : "", name),
                   depth + 1, visits);
    }
    free(properties.items);
    /* The typed arrays inherit their methods from an object that no property leads to. */
    if (path && fnmatch("*[0-9]*Array.prototype", path, 0) == 0)
        search(vm, jsc_u64(&vm->memory, structure + STRUCTURE_PROTOTYPE),
               store_text(vm->store, "TypedArray.prototype"), DEEPEST_OWNER, visits);
}

/* Gives "" for a builtin that no object holds, such as one that only other builtins call. */
static const char *owner_of(struct jsc_vm *vm, uint64_t global, uint64_t key)
{
    struct jsc_owners *owners = &vm->owners;
    bool may_search =
        owners->searches < FREE_SEARCHES || probe_now() - owners->searched_at > SEARCH_GAP;
    if (owners->era != store_era(vm->store) ||
        (may_search && !address_map_find(&owners->by_builtin, key))) {
        address_map_clear(&owners->by_builtin);
        address_map_clear(&owners->by_name);
        search(vm, global, "", 0, &(size_t){0});
        owners->era = store_era(vm->store);
        owners->searches++;
        owners->searched_at = probe_now();
    }
    const char *const *owner = address_map_find(&owners->by_builtin, key);
    return owner ? *owner : "";
}

static const struct function *builtin(struct jsc_vm *vm, const char *prefix, const char *owner,
                                      const char *name)
{
    const char *dot =
        *owner && *name != '[' ? "." : ""; /* as in "Set.prototype[Symbol.iterator]" */
    return store_function(
        vm->store,
        (struct function){.name = store_format(vm->store, "%s%s%s%s", prefix, owner, dot, name),
                          .is_builtin = true});
}

const struct function *jsc_builtin_named(struct jsc_vm *vm, uint64_t global, uint64_t key,
                                         const char *name)
{
    return builtin(vm, "", owner_of(vm, global, key), name);
}

const char *jsc_builtin_word(const struct function *builtin)
{
    const char *word = builtin->name;
    if (!strncmp(word, "new ", strlen("new ")))
        word += strlen("new ");
    for (size_t length; word[length = strcspn(word, ".[")] == '.';)
        word += length + 1;
    return word + (strchr(word, '[') ? strcspn(word, "[") : 0);
}

/* ---- Native functions ---------------------------------------------------------------------- */

/* Gives the string of its name, which also tells it from what had its address before. */
static uint64_t stamp_host(void *data, uint64_t key)
{
    const struct jsc_memory *memory = &((struct jsc_vm *)data)->memory;
    if (jsc_cell_type(memory, key) == NATIVE_EXECUTABLE)
        return jsc_u64(memory, key + NATIVE_EXECUTABLE_NAME);
    uint64_t name = jsc_u64(memory, key + INTERNAL_FUNCTION_NAME);
    bool is_named = jsc_cell_type(memory, key) == INTERNAL_FUNCTION_CELL &&
                    jsc_cell_type(memory, name) == STRING_CELL;
    return is_named ? jsc_u64(memory, name + STRING_CELL_TEXT) : 0;
}

static bool fill_host(void *data, uint64_t key, void *value)
{
    struct jsc_vm *vm = data;
    char name[NAME_SIZE];
    jsc_text_read(&vm->memory, stamp_host(vm, key), name, sizeof name);
    jsc_name_shorten(name);
    *(struct jsc_host *)value = (struct jsc_host){key, store_text(vm->store, name), NULL, NULL};
    return *name && ((struct jsc_host *)value)->name;
}

const struct cache_type jsc_host_cache = {sizeof(struct jsc_host), stamp_host, fill_host};

struct jsc_host *jsc_host_at(struct jsc_vm *vm, uint64_t callee)
{
    uint64_t key = key_of(&vm->memory, callee);
    return key ? cache_get(vm->hosts, key) : NULL;
}

const struct function *jsc_host_function(struct jsc_vm *vm, struct jsc_host *host, uint64_t global,
                                         bool is_constructed)
{
    if (!host->called && !global)
        return builtin(vm, "", "", host->name);
    if (!host->called) {
        const char *owner = owner_of(vm, global, host->key);
        host->called = builtin(vm, "", owner, host->name);
        host->constructed = builtin(vm, "new ", owner, host->name);
    }
    return is_constructed ? host->constructed : host->called;
}

static bool read_callee_name(struct jsc_vm *vm, const struct jsc_site *site, char name[NAME_SIZE])
{
    uint64_t string = jsc_callee_name(vm, &site->levels->known->source, site->levels->bytecode);
    return jsc_text_read(&vm->memory, string, name, NAME_SIZE);
}

const struct function *jsc_builtin_meant(struct jsc_vm *vm, struct jsc_site *site,
                                         const struct function *callee)
{
    char name[NAME_SIZE];
    if (callee->name[strspn(callee->name, LETTERS)] || vm->owners.era != store_era(vm->store))
        return callee;
    if (site->callee != callee) {
        const char *const *owner = read_callee_name(vm, site, name)
                                       ? address_map_find(&vm->owners.by_name, hash_text(0, name))
                                       : NULL;
        site->callee = callee;
        site->meant =
            owner && strcmp(name, callee->name) != 0 ? builtin(vm, "", *owner, name) : NULL;
    }
    return site->meant ? site->meant : callee;
}

/* Of several builtins with the wanted name, only the name is sure. */
static void find_callee(struct jsc_vm *vm, const struct jsc_code *code, uint64_t cells,
                        size_t count, const char *name, const struct function **callee)
{
    for (size_t i = 0; i < smaller(count, MOST_CONSTANTS); i++) {
        struct jsc_host *host = jsc_host_at(vm, jsc_u64(&vm->memory, cells + i * sizeof cells));
        if (!host || strcmp(host->name, name) != 0)
            continue;
        const struct function *found =
            jsc_host_function(vm, host, code->block.global_object, false);
        *callee = !*callee || *callee == found ? found : builtin(vm, "", "", name);
    }
}

/* The code refers to each builtin that it has taken for granted, weakly or as a constant. One with
 * the name that the call uses is its callee. */
const struct function *jsc_builtin_called(struct jsc_vm *vm, const struct jsc_code *code,
                                          struct jsc_site *site)
{
    const struct jsc_memory *memory = &vm->memory;
    char name[NAME_SIZE];
    if (!site->has_sought_builtin && read_callee_name(vm, site, name)) {
        uint64_t origins = code->type == FTL_CODE ? FTL_ORIGINS : DFG_ORIGINS;
        uint64_t weak = jsc_u64(memory, code->block.jit_code + origins + ORIGINS_TO_WEAK_CELLS);
        uint64_t constants = code->block.address + BLOCK_CONSTANTS;
        find_callee(vm, code, weak + FIXED_VECTOR_ITEMS, jsc_u32(memory, weak + FIXED_VECTOR_COUNT),
                    name, &site->builtin);
        find_callee(vm, code, jsc_u64(memory, constants + VECTOR_ITEMS),
                    jsc_u32(memory, constants + VECTOR_COUNT), name, &site->builtin);
    }
    site->has_sought_builtin = true;
    return site->builtin;
}
