#include "places.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "agent/adapters/common/declare.h"
#include "agent/adapters/common/path.h"

/* The places that have a name, by a part of their hash. Like the rows, all states share them. */
static uint32_t marks_in_files[1 << 15], marks_elsewhere[1 << 10];
static struct named {
    uint32_t *marks, slots, count;
} in_files = {marks_in_files, COUNT_OF(marks_in_files), 0},
  elsewhere = {marks_elsewhere, COUNT_OF(marks_elsewhere), 0};

/* Half of the slots stay empty, so that a search is short. */
static bool admit(struct named *named, uint64_t hash)
{
    uint32_t mark = (uint32_t)(hash >> 32) | 1, found;
    size_t i = hash % named->slots;
    for (; (found = __atomic_load_n(&named->marks[i], __ATOMIC_RELAXED));
         i = (i + 1) % named->slots)
        if (found == mark)
            return true;
    if (__atomic_load_n(&named->count, __ATOMIC_RELAXED) >= named->slots / 2)
        return false;
    __atomic_fetch_add(&named->count, 1, __ATOMIC_RELAXED);
    __atomic_store_n(&named->marks[i], mark, __ATOMIC_RELAXED);
    return true;
}

void places_open(places *self)
{
    if (!getcwd(self->folder, sizeof self->folder))
        self->folder[0] = '\0';
}

void places_close(places *self)
{
    free(self->rows);
}

struct recent_row *places_recent_row(places *self, uint64_t key)
{
    enum { SLOTS = 2048 };
    if (!self->rows)
        self->rows = calloc(SLOTS, sizeof *self->rows);
    struct recent_row *row = self->rows ? &self->rows[key % SLOTS] : &self->spare;
    if (row->key != key)
        *row = (struct recent_row){.key = key};
    return row;
}

static bool has_file(const char *folder, const char *file)
{
    char path[LABEL_SIZE];
    return access(path_absolute(path, sizeof path, folder, file), F_OK) == 0;
}

/* Returns false for a chunk without a file. The program may have changed its working folder before
 * it loaded the file, or after. */
static bool find_folder(const places *self, const char *chunk, char folder[LABEL_SIZE])
{
    if (!chunk || *chunk != '@')
        return false;
    memcpy(folder, self->folder, LABEL_SIZE);
    return has_file(folder, chunk + 1) || (has_file(NULL, chunk + 1) && getcwd(folder, LABEL_SIZE));
}

/* A chunk's name may be all of its source, and looking for its file takes a system call. */
static const struct known_chunk *chunk_of(places *self, struct place where)
{
    struct known_chunk *chunk = &self->chunks[where.chunk_id % COUNT_OF(self->chunks)];
    if (!where.chunk_id || chunk->id != where.chunk_id || chunk->text != where.chunk) {
        char folder[LABEL_SIZE];
        bool is_found = find_folder(self, where.chunk, folder);
        uint64_t hash = luajit_hash(0, where.chunk ? where.chunk : "[C]");
        *chunk = (struct known_chunk){where.chunk, where.chunk_id, is_found,
                                      is_found ? luajit_hash(hash, folder) : hash};
    }
    return chunk;
}

static uint64_t hash_within(const struct known_chunk *chunk, struct place where)
{
    uint64_t lines = (uint64_t)where.first_line << 32 | (uint32_t)where.line;
    return hash_number(hash_number(chunk->hash, lines), where.position);
}

uint64_t places_hash(places *self, struct place where)
{
    return hash_within(chunk_of(self, where), where);
}

struct place places_admit(places *self, struct place where)
{
    const struct known_chunk *chunk = chunk_of(self, where);
    if (admit(chunk->has_file ? &in_files : &elsewhere, hash_within(chunk, where)))
        return where;
    return (struct place){.chunk = "=" OTHER_CODE, .chunk_id = 1};
}

void places_name(const places *self, struct place where, struct place_names *names)
{
    struct chunk_names chunk;
    char folder[LABEL_SIZE];
    bool is_found =
        where.chunk && strncmp(where.chunk, "@/", 2) != 0 && find_folder(self, where.chunk, folder);
    luajit_name_chunk(&chunk, where.chunk, is_found ? folder : NULL);
    if (strcmp(chunk.file, OTHER_CODE) == 0)
        chunk.file[0] = '\0';
    luajit_name_place(names, &chunk, where);
}
