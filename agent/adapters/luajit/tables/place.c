#include "place.h"

#include <stdio.h>
#include <string.h>

#include "agent/adapters/common/path.h"

static void copy(char *label, const char *text)
{
    snprintf(label, LABEL_SIZE, "%.*s", LABEL_SIZE - 1, text);
}

uint64_t luajit_hash(uint64_t hash, const char *source)
{
    size_t length = strnlen(source, LONGEST_CHUNK);
    hash = hash_number(hash, length);
    for (size_t i = 0; i < length; i += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, source + i, length - i < sizeof word ? length - i : sizeof word);
        hash = hash_number(hash, word);
    }
    return hash;
}

/* Tells whether a text cannot be Lua source, and so is a name that was given to `load`. */
static bool is_given_name(const char *text)
{
    enum { LONGEST = 60 };
    size_t length = strnlen(text, LONGEST + 1);
    return length <= LONGEST && strncmp(text, "return", 6) != 0 && !strstr(text, "--") &&
           strncmp(text, "::", 2) != 0 &&
           length == strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                  "0123456789_./:-");
}

/* Without a name, a chunk is known to LuaJIT by its source, which may hold a secret. */
static void name_string(struct chunk_names *names, const char *text)
{
    if (is_given_name(text))
        snprintf(names->brief, LABEL_SIZE, "[string \"%s\"]", text);
    else
        snprintf(names->brief, LABEL_SIZE, "[string %08x]", (uint32_t)luajit_hash(0, text));
    copy(names->file, names->brief);
}

/* A long name loses its beginning, so that a line and a reason still fit after it. */
static void abbreviate(char *label, const char *name)
{
    enum { LONGEST = 200 };
    size_t length = strlen(name);
    const char *tail = length > LONGEST ? name + length - LONGEST : name;
    while ((*tail & 0xc0) == 0x80)
        tail++; /* It goes on to the start of a UTF-8 character. */
    snprintf(label, LABEL_SIZE, "%s%.*s", tail == name ? "" : "...", LONGEST, tail);
}

void luajit_name_chunk(struct chunk_names *names, const char *chunk, const char *folder)
{
    char absolute[LABEL_SIZE];
    if (!chunk) {
        copy(names->brief, "[C]");
        names->file[0] = '\0';
    } else if (*chunk == '@') {
        abbreviate(names->brief, path_tail(chunk + 1));
        copy(names->file, path_absolute(absolute, LABEL_SIZE, folder, chunk + 1));
    } else if (*chunk == '=') {
        abbreviate(names->brief, chunk + 1);
        copy(names->file, chunk + 1);
    } else {
        name_string(names, chunk);
    }
}

static void name_line(char *label, const char *chunk, int line)
{
    snprintf(label, LABEL_SIZE, line > 0 ? "%.*s:%d" : "%.*s", LABEL_SIZE / 2, chunk, line);
}

/* The chunk of a built-in function is its bare name, which passes for a source. */
static void name_builtin(char *label, const char *chunk)
{
    const char *name = strchr(chunk, '"');
    name = name ? name + 1 : chunk;
    snprintf(label, LABEL_SIZE, "builtin:%.*s", (int)strcspn(name, "\""), name);
}

void luajit_name_place(struct place_names *names, const struct chunk_names *chunk,
                       struct place where)
{
    bool is_builtin = where.first_line < 0;
    if (is_builtin) {
        name_builtin(names->origin, chunk->brief);
        name_builtin(names->function, chunk->brief);
    } else {
        name_line(names->origin, chunk->brief, where.line);
        name_line(names->function, chunk->brief, where.first_line);
    }
    copy(names->file, is_builtin ? "" : chunk->file);
    names->line_number = is_builtin || where.line < 0 ? 0 : (unsigned)where.line;
    snprintf(names->line, sizeof names->line, "%.0u", names->line_number); /* 0 has no digit. */
}
