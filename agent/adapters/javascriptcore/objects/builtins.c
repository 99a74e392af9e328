#include "builtins.h"

#include "bytecode.h"
#include "name.h"
#include "owners.h"
#include "text.h"

enum { MOST_CONSTANTS = 1024 };

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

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
    uint64_t key = jsc_builtin_key(&vm->memory, callee);
    return key ? cache_get(vm->hosts, key) : NULL;
}

const struct function *jsc_host_function(struct jsc_vm *vm, struct jsc_host *host, uint64_t global,
                                         bool is_constructed)
{
    if (!host->called && !global)
        return jsc_builtin(vm, "", "", host->name);
    if (!host->called) {
        const char *owner = jsc_owner_of(vm, global, host->key);
        host->called = jsc_builtin(vm, "", owner, host->name);
        host->constructed = jsc_builtin(vm, "new ", owner, host->name);
    }
    return is_constructed ? host->constructed : host->called;
}

/* ---- Calls --------------------------------------------------------------------------------- */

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
            owner && strcmp(name, callee->name) != 0 ? jsc_builtin(vm, "", *owner, name) : NULL;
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
        *callee = !*callee || *callee == found ? found : jsc_builtin(vm, "", "", name);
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
