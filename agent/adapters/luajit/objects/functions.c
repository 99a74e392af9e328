#include "functions.h"

#include <stdlib.h>
#include <unistd.h>

#include "agent/adapters/common/declare.h"
#include "agent/adapters/common/path.h"
#include "bytecode.h"
#include "origins.h"

/* The names of the code that was loaded at one time. */
struct chunk {
    const char *brief, *file, *package;
    uint64_t stamp;
    bool has_file, is_own;
};

static struct store *store_of(const struct functions *self)
{
    return target_store(self->states->target);
}

/* ---- Chunks ------------------------------------------------------------------------------- */

/* A string that takes the place of another has another id. */
static uint64_t stamp_chunk(void *data, uint64_t address)
{
    const struct functions *self = data;
    struct string header;
    target_read(self->states->target, address, &header, sizeof header);
    return header.tag == STRING_TAG ? hash_number(header.id, header.hash) : 0;
}

/* Gives the folder from which a chunk's file can be opened, or NULL if it has none. A relative path
 * was opened in the working folder of that time, which may have been the first. */
static const char *folder_of(struct target *target, const char *chunk)
{
    const char *folders[] = {target_working_folder(target), target_variable(target, "PWD")};
    for (size_t i = 0; *chunk == '@' && i < COUNT_OF(folders); i++) {
        char path[LABEL_SIZE];
        int file =
            target_open_file(target, path_absolute(path, sizeof path, folders[i], chunk + 1));
        if (file >= 0) {
            close(file);
            return folders[i];
        }
    }
    return NULL;
}

/* Nobody can edit a line of a string that was loaded without a name. */
static bool fill_chunk(void *data, uint64_t address, void *value)
{
    const struct functions *self = data;
    struct target *target = self->states->target;
    struct chunk *chunk = value;
    size_t length =
        smaller(target_u32(target, address + offsetof(struct string, length)), LONGEST_CHUNK);
    char *text = xcalloc(length + 1, 1), package[ORIGIN_NAME_SIZE];
    if (target_read(target, address + sizeof(struct string), text, length)) {
        struct chunk_names names;
        const char *folder = folder_of(target, text);
        luajit_name_chunk(&names, text, folder);
        bool is_library = luajit_package_of(names.file, package);
        *chunk = (struct chunk){.brief = store_text(store_of(self), names.brief),
                                .file = store_text(store_of(self), names.file),
                                .package = is_library ? store_text(store_of(self), package) : NULL,
                                .stamp = stamp_chunk(data, address),
                                .has_file = folder != NULL,
                                .is_own = !is_library && (*text == '@' || *text == '=')};
    }
    free(text);
    return chunk->brief && chunk->file;
}

static void name_line(const struct lua_function *function, uint32_t line, struct place_names *names)
{
    struct chunk_names chunk;
    *stpncpy(chunk.brief, function->chunk->brief, LABEL_SIZE - 1) = '\0';
    *stpncpy(chunk.file, function->chunk->file, LABEL_SIZE - 1) = '\0';
    luajit_name_place(
        names, &chunk,
        (struct place){.first_line = function->prototype.first_line, .line = (int)line});
}

void luajit_name_site(const struct site *site, struct place_names *names)
{
    name_line(site->in, site->line, names);
}

/* ---- Functions ---------------------------------------------------------------------------- */

/* A function's constants lie in the same block, after its bytecode. */
static bool read_prototype(struct target *target, uint64_t address, struct prototype *function)
{
    return address % sizeof(uint64_t) == 0 &&
           target_read(target, address, function, sizeof *function) &&
           function->tag == PROTOTYPE_TAG && function->constants - address <= function->size &&
           function->constants - address >=
               sizeof *function + (uint64_t)function->bytecode_count * sizeof(instruction);
}

static uint64_t hash_shape(const struct prototype *function)
{
    uint64_t lines =
        (uint64_t)(uint32_t)function->first_line << 32 | (uint32_t)function->line_count;
    return hash_number(hash_number(function->chunk, lines), function->size);
}

/* Code that is loaded in a loop may be alike in all but the text of its name. A function of a file
 * that has lasted is none of that, and is spared the second read. */
static uint64_t stamp_function(void *data, uint64_t address)
{
    enum { CHECKS_TO_TRUST = 4 };
    const struct functions *self = data;
    struct prototype function;
    if (!read_prototype(self->states->target, address, &function))
        return 0;
    struct lua_function *known = cache_peek(self->prototypes, address);
    bool has_lasted = known && known->has_file && known->checks >= CHECKS_TO_TRUST &&
                      hash_shape(&known->prototype) == hash_shape(&function);
    uint64_t chunk = has_lasted ? known->chunk->stamp : stamp_chunk(data, function.chunk);
    if (known && !has_lasted)
        known->checks++;
    return chunk ? hash_number(chunk, hash_shape(&function)) : 0;
}

/* The names of the variables begin with the parameters. Two numbers follow each, in as many bytes
 * as they need. */
static void read_parameters(struct target *target, const struct prototype *function, char *list,
                            size_t size)
{
    uint64_t at = function->variable_names;
    size_t length = 0;
    for (unsigned i = 0; i < function->parameters && length + 2 < size; i++) {
        target_string(target, at, list + length, size - length - 1);
        at += strlen(list + length) + 1;
        length += strlen(list + length);
        list[length++] = ',';
        for (unsigned numbers = 0, bytes = 0; numbers < 2 && bytes < 10; bytes++)
            numbers += target_u8(target, at++) < 0x80;
    }
    list[length] = '\0';
}

static bool name_from_source(struct functions *self, const struct lua_function *function,
                             char name[ORIGIN_NAME_SIZE])
{
    enum { LONGEST_SOURCE = 2 << 20 };
    const struct prototype *prototype = &function->prototype;
    if (!function->has_file || prototype->first_line <= 0 || prototype->line_count < 0)
        return false;
    size_t size;
    if (self->source_key != stamp_chunk(self, prototype->chunk)) {
        self->source_key = stamp_chunk(self, prototype->chunk);
        replace_text(&self->source, target_read_file(self->states->target, function->chunk->file,
                                                     LONGEST_SOURCE, &size));
    }
    char parameters[LABEL_SIZE];
    read_parameters(self->states->target, prototype, parameters, sizeof parameters);
    unsigned first = (unsigned)prototype->first_line;
    struct definition definition = {first, first + (unsigned)prototype->line_count, parameters};
    return self->source && luajit_name_in_source(self->source, definition, name);
}

/* A few of LuaJIT's own functions, such as table.remove, are written in Lua. */
static bool fill_function(void *data, uint64_t address, void *value)
{
    struct functions *self = data;
    struct lua_function *found = value;
    found->address = address;
    if (!read_prototype(self->states->target, address, &found->prototype) ||
        !(found->chunk = cache_get(self->chunks, found->prototype.chunk)))
        return false;
    found->has_file = found->chunk->has_file;

    struct place_names names;
    char name[ORIGIN_NAME_SIZE];
    name_line(found, 0, &names);
    struct function function = {.name = names.function};
    if (found->prototype.first_line < 0) {
        const char *known = luajit_name_of_code(self->builtins, address);
        function = (struct function){.name = known ? known : names.function, .is_builtin = true};
    } else {
        function.name = name_from_source(self, found, name) ? name : names.function;
        function.file = found->chunk->file;
        function.package = found->chunk->package;
        function.line = (uint32_t)found->prototype.first_line;
        function.is_own = found->chunk->is_own;
    }
    return (found->function = store_function(store_of(self), function)) != NULL;
}

const struct lua_function *luajit_function_at(const struct functions *self, uint64_t prototype,
                                              uint64_t time)
{
    return cache_get_at(self->prototypes, prototype, time);
}

instruction luajit_instruction_in(const struct functions *self, const struct lua_function *function,
                                  unsigned index)
{
    return index < function->prototype.bytecode_count
               ? target_u32(self->states->target, address_in(function, index))
               : 0;
}

uint32_t luajit_line_in(const struct functions *self, const struct lua_function *function,
                        unsigned index)
{
    const struct prototype *prototype = &function->prototype;
    uint32_t offset = 0;
    size_t width = line_offset_bytes(prototype);
    if (!prototype->line_offsets || prototype->first_line < 0 ||
        (index && !target_read(self->states->target, prototype->line_offsets + (index - 1) * width,
                               &offset, width)))
        return 0;
    return (uint32_t)prototype->first_line + offset;
}

/* The objects among the constants are numbered downwards. */
bool luajit_key_in(const struct functions *self, const struct lua_function *function,
                   instruction bytecode, char *key, size_t size)
{
    struct target *target = self->states->target;
    int number = luajit_key_of(bytecode);
    if (number < 0 || (uint32_t)number >= function->prototype.object_count)
        return false;
    uint64_t string = target_u64(target, function->prototype.constants -
                                             ((uint64_t)number + 1) * sizeof(uint64_t));
    return target_string(target, string + sizeof(struct string), key, size);
}

/* ---- Sites -------------------------------------------------------------------------------- */

/* Only the first instruction of a function is a header. No piece crosses into another page. */
static uint64_t header_before(const struct functions *self, uint64_t address)
{
    enum { LONGEST_FUNCTION = 1 << 18, PIECE = 512 };
    instruction piece[PIECE / sizeof(instruction)];
    for (uint64_t at = address; address - at < LONGEST_FUNCTION;) {
        uint64_t start = at - at % PIECE;
        if (!target_read(self->states->target, start, piece, sizeof piece))
            return 0;
        for (size_t i = (at - start) / sizeof *piece + 1; i-- > 0; at -= sizeof *piece)
            if (opcode_of(piece[i]) >= self->states->layout.first_header)
                return at;
    }
    return 0;
}

/* The search is spared while the function that was last found there lasts. */
static const struct lua_function *function_around(const struct functions *self, uint64_t address)
{
    const struct site *known = cache_peek(self->sites, address);
    if (known && cache_get(self->prototypes, known->in->address) == known->in)
        return known->in;
    uint64_t header = header_before(self, address);
    const struct lua_function *function =
        header ? cache_get(self->prototypes, header - sizeof(struct prototype)) : NULL;
    return function && (address - header) / sizeof(instruction) < function->prototype.bytecode_count
               ? function
               : NULL;
}

static uint64_t stamp_site(void *data, uint64_t address)
{
    return (uintptr_t)function_around(data, address);
}

static bool fill_site(void *data, uint64_t address, void *value)
{
    const struct lua_function *function = function_around(data, address);
    if (!function)
        return false;
    unsigned index = (unsigned)((address - address_in(function, 0)) / sizeof(instruction));
    *(struct site *)value = (struct site){function, index, luajit_line_in(data, function, index),
                                          luajit_instruction_in(data, function, index)};
    return true;
}

const struct site *luajit_site_at(const struct functions *self, uint64_t address, uint64_t time)
{
    const struct site *site = address >= PAGE && address % sizeof(instruction) == 0
                                  ? cache_get(self->sites, address)
                                  : NULL;
    return site && luajit_function_at(self, site->in->address, time) ? site : NULL;
}

const struct site *luajit_site_in(const struct functions *self, const struct lua_function *function,
                                  unsigned index)
{
    const struct site *site = luajit_site_at(self, address_in(function, index), UINT64_MAX);
    return site && site->in == function ? site : NULL;
}

uint64_t luajit_stamp_notes(void *functions, uint64_t address)
{
    return (uintptr_t)luajit_site_at(functions, address, UINT64_MAX);
}

bool luajit_fill_notes(void *functions, uint64_t address, void *notes)
{
    (void)functions, (void)address, (void)notes;
    return true;
}

void luajit_functions_open(struct functions *self, const struct states *states,
                           struct builtins *builtins)
{
    static const struct cache_type chunks = {sizeof(struct chunk), stamp_chunk, fill_chunk},
                                   prototypes = {sizeof(struct lua_function), stamp_function,
                                                 fill_function},
                                   sites = {sizeof(struct site), stamp_site, fill_site};
    *self = (struct functions){.states = states, .builtins = builtins};
    self->chunks = cache_open(store_of(self), &chunks, self);
    self->prototypes = cache_open(store_of(self), &prototypes, self);
    self->sites = cache_open(store_of(self), &sites, self);
}

void luajit_functions_free(struct functions *self)
{
    free(self->source);
}
