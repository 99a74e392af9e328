#include "functions.h"

#include <stdlib.h>
#include <unistd.h>

#include "agent/adapters/common/declare.h"
#include "agent/adapters/common/path.h"

/* A search goes back this far at most, a piece at a time. No piece crosses into another page. */
enum { LONGEST_FUNCTION = 1 << 18, PIECE = 512 };

enum { MOST_CHUNKS = 512 };

struct chunk {
    struct string header; /* A string that takes the place of another has another id. */
    struct chunk_names names;
};

void luajit_functions_open(struct functions *self, const struct states *states)
{
    *self = (struct functions){.states = states, .chunks = ADDRESS_MAP(struct chunk)};
}

void luajit_functions_free(struct functions *self)
{
    address_map_clear(&self->chunks);
}

/* A function's constants lie in the same block, after its bytecode. */
static bool read_prototype(struct target *target, uint64_t address, struct prototype *function)
{
    return address % sizeof(uint64_t) == 0 &&
           target_read(target, address, function, sizeof *function) &&
           function->tag == PROTOTYPE_TAG && function->constants - address <= function->size &&
           function->constants - address >=
               sizeof *function + (uint64_t)function->bytecode_count * sizeof(instruction);
}

/* Only the first instruction of a function is a header. */
static uint64_t header_before(const struct functions *self, uint64_t address)
{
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

struct position luajit_position_of(const struct functions *self, uint64_t address)
{
    struct prototype function;
    uint64_t header = address % sizeof(instruction) ? 0 : header_before(self, address);
    uint64_t index = (address - header) / sizeof(instruction);
    if (!header || !read_prototype(self->states->target, header - sizeof function, &function) ||
        index >= function.bytecode_count)
        return (struct position){0};
    return (struct position){header - sizeof function, (unsigned)index};
}

struct position luajit_position_by_constants(const struct functions *self, uint64_t constants)
{
    enum { FARTHEST = 1 << 15 };
    uint64_t piece[PIECE / sizeof(uint64_t)];
    for (uint64_t at = constants - 8; constants % 8 == 0 && constants - at < FARTHEST;) {
        uint64_t start = at - at % PIECE;
        if (!target_read(self->states->target, start, piece, sizeof piece))
            break;
        for (size_t i = (at - start) / sizeof *piece + 1; i-- > 0; at -= sizeof *piece) {
            struct prototype function;
            uint64_t candidate = at - offsetof(struct prototype, constants);
            if (piece[i] == constants && read_prototype(self->states->target, candidate, &function))
                return (struct position){candidate, 0};
        }
    }
    return (struct position){0};
}

bool luajit_is_builtin(const struct functions *self, uint64_t address)
{
    struct prototype function;
    return address && read_prototype(self->states->target, address, &function) &&
           function.first_line < 0;
}

instruction luajit_instruction_at(const struct functions *self, struct position position)
{
    return target_u32(self->states->target, address_of(position));
}

/* A relative path was opened in the working folder of that time, which may have been the first. */
static const char *folder_of(struct target *target, const char *chunk)
{
    const char *folders[] = {target_working_folder(target), target_variable(target, "PWD")};
    for (size_t i = 0; luajit_is_relative(chunk) && i < LENGTH(folders); i++) {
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

static const struct chunk_names *name_chunk(struct functions *self, uint64_t address)
{
    struct string header;
    if (!target_read(self->states->target, address, &header, sizeof header) ||
        header.tag != STRING_TAG)
        return NULL;
    struct chunk *chunk = address_map_find(&self->chunks, address);
    if (chunk && chunk->header.id == header.id && chunk->header.hash == header.hash)
        return &chunk->names;

    size_t length = header.length < LONGEST_CHUNK ? header.length : LONGEST_CHUNK;
    char *text = allocate(length + 1, 1);
    chunk = NULL;
    if (target_read(self->states->target, address + sizeof header, text, length)) {
        if (self->chunks.count >= MOST_CHUNKS)
            address_map_clear(&self->chunks);
        chunk = address_map_add(&self->chunks, address);
        chunk->header = header;
        luajit_name_chunk(&chunk->names, text, folder_of(self->states->target, text));
    }
    free(text);
    return chunk ? &chunk->names : NULL;
}

static int line_at(struct target *target, const struct prototype *function, unsigned index)
{
    uint32_t offset = 0;
    size_t width = line_offset_bytes(function);
    if (!function->line_offsets ||
        (index &&
         !target_read(target, function->line_offsets + (index - 1) * width, &offset, width)))
        return 0;
    return (int)((uint32_t)function->first_line + offset);
}

bool luajit_name_position(struct functions *self, struct position position,
                          struct place_names *names)
{
    struct prototype function;
    if (!position.function || !read_prototype(self->states->target, position.function, &function) ||
        position.index >= function.bytecode_count)
        return false;
    const struct chunk_names *chunk = name_chunk(self, function.chunk);
    if (chunk)
        luajit_name_place(
            names, chunk,
            (struct place){.first_line = function.first_line,
                           .line = line_at(self->states->target, &function, position.index)});
    return chunk;
}
