#include "functions.h"

#include "bytecode.h"
#include "lines.h"
#include "name.h"
#include "owners.h"
#include "text.h"

#include "agent/adapters/common/javascript/names.h"
#include <limits.h>
#include <sha1.h>
#include <stdio.h>

/* A longer source is a bundle or its wrapper, whose hash would cost more than all the samples. */
enum { MOST_SOURCE = 512 * 1024 };

/* ---- Functions ----------------------------------------------------------------------------- */

static void add_to_digest(void *digest, const uint8_t *bytes, size_t size)
{
    SHA1Update(digest, bytes, size);
}

/* The VM works a hash out only to print it. It is the start of the SHA-1 of the function's source,
 * with the lowest bit flipped for a constructor. Returns 0 if the source is too long or
 * cannot be read. */
static uint32_t hash_of(const struct jsc_memory *memory, const struct jsc_function *function)
{
    if (function->block.hash)
        return function->block.hash;
    uint32_t start = jsc_u32(memory, function->block.executable + EXECUTABLE_START);
    uint32_t end = jsc_u32(memory, function->block.executable + EXECUTABLE_END);
    SHA1_CTX context;
    SHA1Init(&context);
    if (end - start > MOST_SOURCE ||
        !js_stream_text(
            jsc_text(memory, jsc_u64(memory, function->provider + memory->release.provider_text)),
            start, end, add_to_digest, &context))
        return 0;

    uint8_t digest[SHA1_DIGEST_LENGTH];
    uint32_t hash;
    SHA1Final(digest, &context);
    memcpy(&hash, digest, sizeof hash);
    return hash ^ function->is_constructor;
}

static void append_hash(char label[NAME_SIZE], uint32_t hash)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
    char text[HASH_LENGTH + 1] = "";
    for (size_t i = HASH_LENGTH; i-- > 0; hash /= sizeof digits - 1)
        text[i] = digits[hash % (sizeof digits - 1)];
    size_t length = strlen(label);
    snprintf(label + length, NAME_SIZE - length, "#%s", text);
}

static uint64_t stamp_function(void *data, uint64_t key)
{
    struct jsc_block block;
    if (!jsc_block_read(&((struct jsc_vm *)data)->memory, key, &block) || block.baseline != key)
        return 0;
    return jsc_block_identity(&block);
}

/* Code from eval has no file that the user could edit, so it is not own code. */
static bool fill_function(void *data, uint64_t key, void *value)
{
    struct jsc_vm *vm = data;
    struct jsc_known_function *known = value;
    struct jsc_function *source = &known->source;
    struct jsc_block block;
    char name[PATH_MAX], file[PATH_MAX], package[PACKAGE_SIZE];
    if (!jsc_block_read(&vm->memory, key, &block) ||
        !jsc_function_read(&vm->memory, &block, source) ||
        !jsc_function_name(&vm->memory, source, name, sizeof name))
        return false;
    if (source->is_builtin) {
        known->function =
            jsc_builtin(vm, "", jsc_owner_of(vm, block.global_object, block.executable), name);
        return known->function;
    }
    uint32_t hash = hash_of(&vm->memory, source);
    if (hash)
        append_hash(name, hash);
    jsc_add_class(&vm->classes, &vm->memory, source, name, sizeof name);
    struct function function = {.name = name};
    if (jsc_function_file(&vm->memory, source, target_working_folder(vm->target), file,
                          sizeof file)) {
        function.file = file;
        function.line = (uint32_t)source->first_line;
        function.package = js_package_of(file, package) ? package : NULL;
        function.is_own = !function.package;
    }
    known->function = store_function(vm->store, function);
    return known->function;
}

const struct cache_type jsc_function_cache = {sizeof(struct jsc_known_function), stamp_function,
                                              fill_function};

/* ---- Sites --------------------------------------------------------------------------------- */

struct jsc_level jsc_level_at(const struct jsc_vm *vm, const struct jsc_known_function *known,
                              uint64_t bytecode)
{
    struct jsc_level level = {.known = known, .bytecode = UINT32_MAX};
    struct jsc_instruction instruction;
    if (bytecode >= known->source.bytecode_size)
        return level;
    level.bytecode = (uint32_t)bytecode;
    if (jsc_instruction_read(vm, &known->source, level.bytecode, &instruction))
        level.opcode = instruction.opcode;
    if (known->function->line)
        level.line = (uint32_t)jsc_line_at(&vm->memory, &known->source, bytecode, &level.is_near);
    return level;
}

/* Optimised code keeps the functions that it inlines alive, so a site holds while its code does. */
static bool fill_site(void *data, uint64_t key, void *value)
{
    (void)key;
    struct jsc_vm *vm = data;
    struct jsc_site *site = value;
    const struct jsc_code *code = vm->wanted_site->code;
    struct jsc_origin origin = vm->wanted_site->origin;
    if (vm->wanted_site->how == JSC_AT_CALL_SITE)
        origin = jsc_origin_of_call_site(&vm->memory, code, (uint32_t)origin.bytecode);

    struct jsc_level levels[JSC_MOST_INLINED];
    for (bool is_last = false; !is_last; site->depth++) {
        is_last = !origin.inlined;
        const struct jsc_known_function *known = cache_get(
            vm->functions,
            is_last ? code->block.baseline : jsc_u64(&vm->memory, origin.inlined + INLINED_BLOCK));
        if (!known || site->depth == JSC_MOST_INLINED)
            return false;
        levels[site->depth] = jsc_level_at(vm, known, origin.bytecode);
        levels[site->depth].inlined = origin.inlined;
        if (!is_last)
            origin = jsc_origin_read(&vm->memory, origin.inlined + INLINED_CALLER);
    }
    if (vm->wanted_site->how >= JSC_ON_ITS_LINE) {
        levels->is_near |= vm->wanted_site->how == JSC_NEAR_ITS_LINE;
        levels->opcode = NULL;
        levels->bytecode = UINT32_MAX;
    }
    site->levels = store_allocate(vm->store, site->depth, sizeof *levels);
    if (site->levels)
        memcpy(site->levels, levels, site->depth * sizeof *levels);
    return site->levels;
}

const struct cache_type jsc_site_cache = {sizeof(struct jsc_site), NULL, fill_site};

struct jsc_site *jsc_site_at(struct jsc_vm *vm, struct jsc_site_key key)
{
    uint64_t hash = hash_number((uintptr_t)key.code + key.how, key.origin.inlined);
    vm->wanted_site = &key;
    struct jsc_site *site = cache_get(vm->sites, hash_number(hash, key.origin.bytecode));
    vm->wanted_site = NULL;
    return site;
}
