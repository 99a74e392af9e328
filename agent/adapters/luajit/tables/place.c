#include "place.h"

#include <stdio.h>
#include <string.h>

#include "agent/adapters/common/path.h"

/* Aborts and new exits are frequent, so the usual labels are joined without printf. */
static char *append(char *label, char *end, const char *text)
{
    size_t length = strnlen(text, (size_t)(label + LABEL_SIZE - 1 - end));
    memcpy(end, text, length);
    end[length] = '\0';
    return end + length;
}

static void write_number(char *text, unsigned number)
{
    size_t length = 0;
    for (unsigned rest = number; rest; rest /= 10)
        length++;
    text[length] = '\0';
    for (; length; number /= 10)
        text[--length] = (char)('0' + number % 10);
}

uint64_t luajit_hash_number(uint64_t hash, uint64_t number)
{
    hash = (hash ^ number) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 32;
}

uint64_t luajit_hash(uint64_t hash, const char *source)
{
    size_t length = strnlen(source, LONGEST_CHUNK);
    hash = luajit_hash_number(hash, length);
    for (size_t i = 0; i < length; i += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, source + i, length - i < sizeof word ? length - i : sizeof word);
        hash = luajit_hash_number(hash, word);
    }
    return hash;
}

/* Tells whether a text cannot be Lua source, and so is a name that was given to `load`. */
static bool is_given_name(const char *text)
{
    enum { LONGEST = 60 };
    size_t length = strnlen(text, LONGEST + 1);
    return length <= LONGEST && strncmp(text, "return", 6) != 0 && !strstr(text, "--") &&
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
    append(names->file, names->file, names->brief);
}

/* A long name loses its beginning, so that a line and a reason still fit after it. */
static void abbreviate(char *label, const char *name)
{
    enum { LONGEST = 200 };
    size_t length = strlen(name);
    const char *tail = length > LONGEST ? name + length - LONGEST : name;
    while ((*tail & 0xc0) == 0x80)
        tail++; /* It goes on to the start of a UTF-8 character. */
    size_t dots = tail == name ? 0 : 3;
    append(label, (char *)memset(label, '.', dots) + dots, tail);
}

void luajit_name_chunk(struct chunk_names *names, const char *chunk, const char *folder)
{
    char absolute[LABEL_SIZE];
    if (!chunk) {
        append(names->brief, names->brief, "[C]");
        names->file[0] = '\0';
    } else if (*chunk == '@') {
        abbreviate(names->brief, path_tail(chunk + 1));
        append(names->file, names->file, path_absolute(absolute, LABEL_SIZE, folder, chunk + 1));
    } else if (*chunk == '=') {
        abbreviate(names->brief, chunk + 1);
        append(names->file, names->file, chunk + 1);
    } else {
        name_string(names, chunk);
    }
}

static void name_line(char *label, const char *chunk, int line)
{
    char number[sizeof ":2147483647"] = "";
    if (line > 0) {
        number[0] = ':';
        write_number(number + 1, (unsigned)line);
    }
    append(label, append(label, label, chunk), number);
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
    append(names->file, names->file, is_builtin ? "" : chunk->file);
    names->line_number = is_builtin || where.line < 0 ? 0 : (unsigned)where.line;
    write_number(names->line, names->line_number);
}
