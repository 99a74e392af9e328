#include "block.h"

#include "agent/adapters/common/path.h"
#include "name.h"
#include "text.h"

#include "agent/adapters/common/javascript/url.h"
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COPY_FIELD(field, bytes, offset) memcpy(&(field), (bytes) + (offset), sizeof(field))

bool jsc_block_read(const struct jsc_memory *memory, uint64_t address, struct jsc_block *block)
{
    uint8_t bytes[BLOCK_SIZE];
    uint64_t header;
    if (!address || address % 8 || !memory->read(memory->data, address, bytes, sizeof bytes))
        return false;
    COPY_FIELD(header, bytes, 0);
    COPY_FIELD(block->baseline, bytes, BLOCK_BASELINE);
    COPY_FIELD(block->unlinked, bytes, BLOCK_UNLINKED);
    COPY_FIELD(block->executable, bytes, BLOCK_EXECUTABLE);
    COPY_FIELD(block->instructions, bytes, BLOCK_INSTRUCTIONS);
    COPY_FIELD(block->jit_code, bytes, BLOCK_JIT_CODE);
    COPY_FIELD(block->vm, bytes, BLOCK_VM);
    COPY_FIELD(block->global_object, bytes, BLOCK_GLOBAL_OBJECT);
    COPY_FIELD(block->exits_taken, bytes, BLOCK_EXITS_TAKEN);
    COPY_FIELD(block->created, bytes, BLOCK_CREATED);
    COPY_FIELD(block->hash, bytes, BLOCK_HASH);
    COPY_FIELD(block->bytecode_cost, bytes, BLOCK_BYTECODE_COST);
    COPY_FIELD(block->discards, bytes, BLOCK_DISCARDS);
    COPY_FIELD(block->flags, bytes, BLOCK_FLAGS);
    block->address = address;
    if (!block->baseline)
        block->baseline = address;
    return jsc_header_type(memory, header) == CODE_BLOCK_CELL && block->created > 0;
}

uint64_t jsc_executable_of(const struct jsc_memory *memory, uint64_t callee)
{
    if (jsc_cell_type(memory, callee) != FUNCTION_CELL)
        return 0;
    uint64_t pointer = jsc_u64(memory, callee + FUNCTION_EXECUTABLE_OR_DATA);
    return pointer & 1 ? jsc_u64(memory, pointer - 1 + FUNCTION_DATA_EXECUTABLE) : pointer;
}

/* A dead block may outlast its executable, whose memory then holds another function. */
static bool is_in_use(const struct jsc_memory *memory, const struct jsc_function *function)
{
    uint64_t field = function->is_script        ? EXECUTABLE_SCRIPT_BLOCK
                     : function->is_constructor ? EXECUTABLE_CONSTRUCT_BLOCK
                                                : EXECUTABLE_CALL_BLOCK;
    struct jsc_block current;
    return jsc_block_read(memory, jsc_u64(memory, function->block.executable + field), &current) &&
           current.baseline == function->block.address;
}

bool jsc_function_read(const struct jsc_memory *memory, const struct jsc_block *block,
                       struct jsc_function *function)
{
    enum cell_type kind = jsc_cell_type(memory, block->executable);
    enum cell_type unlinked_kind = jsc_cell_type(memory, block->unlinked);
    if (kind < PROGRAM_EXECUTABLE || kind > FUNCTION_EXECUTABLE ||
        unlinked_kind < FIRST_UNLINKED_CODE || unlinked_kind > LAST_UNLINKED_CODE)
        return false;

    uint64_t bytecode = jsc_u64(memory, block->unlinked + UNLINKED_INSTRUCTIONS);
    *function = (struct jsc_function){
        .block = *block,
        .provider =
            jsc_u64(memory, block->executable + EXECUTABLE_PROVIDER) + memory->release.provider,
        .first_line = 1 + (uint64_t)jsc_u32(memory, block->executable + EXECUTABLE_LINES_BEFORE),
        .last_line = INT32_MAX,
        .bytecode_size = jsc_u32(memory, bytecode + VECTOR_COUNT),
        .is_script = kind != FUNCTION_EXECUTABLE,
        .is_builtin = jsc_u8(memory, block->unlinked + UNLINKED_IS_BUILTIN) & 1,
        .is_constructor = jsc_u8(memory, block->unlinked + UNLINKED_IS_CONSTRUCTOR) >> 7,
    };
    if (!function->is_script) {
        uint64_t unlinked = jsc_u64(memory, block->executable + EXECUTABLE_UNLINKED);
        if (jsc_cell_type(memory, unlinked) != UNLINKED_FUNCTION)
            return false;
        function->last_line = function->first_line +
                              (jsc_u32(memory, unlinked + UNLINKED_FUNCTION_LINES) & INT32_MAX);
    }
    return jsc_u64(memory, bytecode + VECTOR_ITEMS) == block->instructions &&
           is_in_use(memory, function);
}

bool jsc_function_name(const struct jsc_memory *memory, const struct jsc_function *function,
                       char *name, size_t size)
{
    enum cell_type kind = jsc_cell_type(memory, function->block.executable);
    if (kind == FUNCTION_EXECUTABLE) {
        uint64_t unlinked = jsc_u64(memory, function->block.executable + EXECUTABLE_UNLINKED);
        uint64_t string = jsc_u64(memory, unlinked + UNLINKED_FUNCTION_NAME);
        if (!jsc_text_read(memory, string, name, size) && string)
            return false;
        jsc_name_shorten(name);
        if (*name)
            return true;
    }
    snprintf(name, size, "%s",
             kind == PROGRAM_EXECUTABLE  ? "<global>"
             : kind == MODULE_EXECUTABLE ? "<module>"
             : kind == EVAL_EXECUTABLE   ? "<eval>"
                                         : "<anonymous>");
    return true;
}

/* The others are URLs, and names such as "[Command Line]". */
static bool is_path(const char *name)
{
    return *name != '[' && *name != '<' && !url_has_scheme(name);
}

bool jsc_function_file(const struct jsc_memory *memory, const struct jsc_function *function,
                       const char *folder, char *file, size_t size)
{
    char name[PATH_MAX], origin[PATH_MAX];
    jsc_text_read(memory, jsc_u64(memory, function->provider + PROVIDER_URL), name, sizeof name);
    jsc_text_read(memory, jsc_u64(memory, function->provider + PROVIDER_ORIGIN), origin,
                  sizeof origin);
    /* An origin was made absolute as the script was loaded, in whichever folder that was. */
    bool has_origin =
        *name && *name != '/' && is_path(name) && !strncmp(origin, "file:///", strlen("file:///"));
    char *resolved =
        has_origin || url_has_scheme(name) ? url_resolve(NULL, has_origin ? origin : name) : NULL;
    const char *result = resolved               ? resolved
                         : is_path(name)        ? path_absolute(origin, sizeof origin, folder, name)
                         : url_has_scheme(name) ? ""
                                                : name;
    snprintf(file, size, "%s", result);
    free(resolved);
    return *file;
}

struct js_text jsc_function_script(const struct jsc_memory *memory,
                                   const struct jsc_function *function)
{
    bool has_file = jsc_text(memory, jsc_u64(memory, function->provider + PROVIDER_URL)).length > 0;
    return jsc_text(
        memory, has_file ? jsc_u64(memory, function->provider + memory->release.provider_text) : 0);
}
