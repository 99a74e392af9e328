#include "owners.h"

#include "agent/probe/kit/clock.h"
#include "block.h"
#include "shapes.h"
#include "text.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>

/* "Intl.DateTimeFormat.prototype" is the deepest owner. A browser has the most properties. */
enum { DEEPEST_OWNER = 3, MOST_VISITS = 20000 };

/* The VM makes a builtin when it is first used, so a search may have to be repeated. */
enum { FREE_SEARCHES = 48 };
#define SEARCH_GAP UINT64_C(10000000000)

uint64_t jsc_builtin_key(const struct jsc_memory *memory, uint64_t callee)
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
        uint64_t value = jsc_property_value(vm, object, property),
                 key = jsc_builtin_key(&vm->memory, value);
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

const char *jsc_owner_of(struct jsc_vm *vm, uint64_t global, uint64_t key)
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

const struct function *jsc_builtin(struct jsc_vm *vm, const char *prefix, const char *owner,
                                   const char *name)
{
    const char *dot =
        *owner && *name != '[' ? "." : ""; /* as in "Set.prototype[Symbol.iterator]" */
    return store_function(
        vm->store,
        (struct function){.name = store_format(vm->store, "%s%s%s%s", prefix, owner, dot, name),
                          .is_builtin = true});
}
