/* This runs inside Node too, where no JSON library may be linked and little memory taken. Most of
 * a map is the text of its sources, which is passed over, and only three keys are wanted. */
#include "agent/adapters/node/source/source_map.h"

#include "agent/adapters/common/javascript/url.h"
#include "base/utf8.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_PATH = 1024, NO_FILE = (1 << 16) - 1, LAST_LINE = (1 << 21) - 1 };

/* From this offset in the generated script to the end of its line, the code comes from one line. */
struct segment {
    uint64_t offset : 27, file : 16, line : 21;
};

/* The numbers of one entry of "mappings". Each is written as the change from the entry before. */
enum { COLUMN, FILE_INDEX, ORIGINAL_LINE, ORIGINAL_COLUMN, NAME_INDEX, FIELDS };

struct parser {
    struct text_stream *json;
    int at; /* the character that was read last, and is not used up */
    struct source_map *map;
    const struct lines *lines;
    size_t limit;
    char root[LONGEST_PATH];
};

void source_map_free(struct source_map *map)
{
    for (size_t i = 0; i < map->file_count; i++)
        free(map->files[i]);
    free(map->files);
    free(map->segments);
    *map = (struct source_map){0};
}

static int advance(struct parser *parser)
{
    return parser->at = stream_next(parser->json);
}

/* Passes over white space, and then over the wanted character if that comes next. */
static bool accept(struct parser *parser, int wanted)
{
    while (parser->at > 0 && parser->at <= ' ')
        advance(parser);
    bool is_there = parser->at == wanted;
    if (is_there)
        advance(parser);
    return is_there;
}

static uint16_t read_unit(struct parser *parser)
{
    char digits[5] = "";
    for (size_t i = 0; i < sizeof digits - 1; i++)
        digits[i] = (char)advance(parser);
    return (uint16_t)strtol(digits, NULL, 16);
}

/* Reads a string, and gives "" for one that is too long. A path has no control characters, so the
 * only escapes are those of a UTF-16 unit and of a character itself. */
static bool read_path(struct parser *parser, char path[LONGEST_PATH])
{
    enum { LONGEST_CHARACTER = 4 };
    uint16_t units[2] = {0};
    size_t length = 0;
    if (!accept(parser, '"'))
        return false;
    for (; parser->at != '"' && parser->at != END_OF_TEXT; advance(parser)) {
        bool is_unit = parser->at == '\\' && advance(parser) == 'u';
        if (length + LONGEST_CHARACTER >= LONGEST_PATH) {
            length = LONGEST_PATH;
        } else if (is_unit) {
            size_t count = utf16_is_lead(units[0]) ? 2 : 1;
            units[count - 1] = read_unit(parser);
            length += utf16_to_utf8(units, count, path + length, LONGEST_CHARACTER + 1);
            units[0] = count == 2 ? 0 : units[0];
        } else {
            path[length++] = (char)parser->at;
        }
    }
    path[length % LONGEST_PATH] = '\0';
    return accept(parser, '"');
}

/* Goes to the comma or the bracket that ends a value. */
static bool skip_value(struct parser *parser)
{
    for (size_t depth = 0; parser->at != END_OF_TEXT; advance(parser)) {
        bool is_closing = parser->at == ']' || parser->at == '}';
        if (depth == 0 && (is_closing || parser->at == ','))
            return true;
        depth = depth + (parser->at == '[' || parser->at == '{') - is_closing;
        if (parser->at == '"')
            for (int at; (at = stream_next(parser->json)) != '"' && at != END_OF_TEXT;)
                if (at == '\\')
                    stream_next(parser->json);
    }
    return false;
}

/* Returns an array with room for one more item, or NULL. It doubles at each power of two. */
static void *with_room(void *items, size_t count, size_t size)
{
    return count & (count - 1) ? items : reallocarray(items, count ? 2 * count : 1, size);
}

static bool take_memory(struct parser *parser, size_t bytes)
{
    return (parser->map->bytes += bytes) <= parser->limit;
}

static bool read_files(struct parser *parser)
{
    struct source_map *map = parser->map;
    if (!accept(parser, '['))
        return false;
    while (!accept(parser, ']')) {
        char name[LONGEST_PATH] = "";
        bool is_read = read_path(parser, name) || (parser->at == 'n' && skip_value(parser));
        char **files = is_read && take_memory(parser, 4 * sizeof *files + strlen(name))
                           ? with_room(map->files, map->file_count, sizeof *files)
                           : NULL;
        if (!files)
            return false;
        map->files = files;
        files[map->file_count++] = *name ? strdup(name) : NULL;
        accept(parser, ',');
    }
    return true;
}

/* A number is digits of five bits, the lowest first, and its lowest bit is its sign. */
static bool add_number(struct parser *parser, int64_t *total)
{
    enum { MORE = 32, MOST_BITS = 35 };
    int64_t bits = 0;
    for (int shift = 0, digit = MORE; digit & MORE; shift += 5, advance(parser)) {
        /* JSON may write "/" as "\/". */
        digit = base64_digit(parser->at == '\\' ? advance(parser) : parser->at);
        if (shift >= MOST_BITS || digit < 0)
            return false;
        bits |= (int64_t)(digit & ~MORE) << shift;
    }
    *total += bits & 1 ? -(bits >> 1) : bits >> 1;
    return *total >= 0 && *total <= INT32_MAX;
}

/* Only a change of the original line is kept, which leaves a small part of the entries. */
static bool add_segment(struct parser *parser, int64_t line, const int64_t *fields, size_t count)
{
    struct source_map *map = parser->map;
    const struct lines *lines = parser->lines;
    size_t index = (size_t)(line - lines->first);
    if (index >= lines->count)
        return true;
    int64_t offset = lines->starts[index] + fields[COLUMN];
    if (offset >= (index + 1 < lines->count ? lines->starts[index + 1] : lines->length))
        return true;

    bool has_origin = count > ORIGINAL_COLUMN && fields[FILE_INDEX] < NO_FILE &&
                      fields[ORIGINAL_LINE] < LAST_LINE;
    struct segment segment = {(uint64_t)offset & LONGEST_SOURCE,
                              has_origin ? (uint16_t)fields[FILE_INDEX] : NO_FILE,
                              (uint64_t)fields[ORIGINAL_LINE] & LAST_LINE};
    const struct segment *last = map->segment_count ? &map->segments[map->segment_count - 1] : NULL;
    if (last && last->offset >= lines->starts[index] && last->file == segment.file &&
        last->line == segment.line)
        return true;
    struct segment *segments = take_memory(parser, sizeof segment)
                                   ? with_room(map->segments, map->segment_count, sizeof segment)
                                   : NULL;
    if (!segments)
        return false;
    map->segments = segments;
    segments[map->segment_count++] = segment;
    return true;
}

static bool read_segments(struct parser *parser)
{
    int64_t fields[FIELDS] = {0}, line = 0;
    if (parser->map->segments || !accept(parser, '"'))
        return false;
    while (parser->at != '"') {
        size_t count = 0;
        while (parser->at != ';' && parser->at != ',' && parser->at != '"')
            if (count == FIELDS || !add_number(parser, &fields[count++]))
                return false;
        if (count > 0 && !add_segment(parser, line, fields, count))
            return false;
        if (parser->at == ';') {
            line++;
            fields[COLUMN] = 0;
        }
        if (parser->at != '"')
            advance(parser);
    }
    return accept(parser, '"');
}

static bool read_member(struct parser *parser)
{
    char key[LONGEST_PATH];
    if (!read_path(parser, key) || !accept(parser, ':'))
        return false;
    if (strcmp(key, "sources") == 0)
        return read_files(parser);
    if (strcmp(key, "mappings") == 0)
        return read_segments(parser);
    return (strcmp(key, "sourceRoot") == 0 && read_path(parser, parser->root)) ||
           skip_value(parser);
}

static char *resolve_file(const char *name, const char *root, const char *base)
{
    char url[2 * LONGEST_PATH];
    bool has_root = *root && *name != '/' && !url_has_scheme(name);
    snprintf(url, sizeof url, "%s%s%s", has_root ? root : "",
             has_root && root[strlen(root) - 1] != '/' ? "/" : "", name);
    return url_resolve(base, url);
}

bool source_map_parse(struct source_map *map, struct text_stream *json, const struct lines *lines,
                      const char *base, size_t limit)
{
    struct parser parser = {.json = json, .map = map, .lines = lines, .limit = limit};
    *map = (struct source_map){0};
    while (advance(&parser) != '{' && parser.at != END_OF_TEXT)
        continue; /* A map may begin with a line that keeps it from being run as a script. */
    bool is_good = accept(&parser, '{') && read_member(&parser);
    while (is_good && accept(&parser, ','))
        is_good = read_member(&parser);
    is_good = is_good && accept(&parser, '}') && map->files && map->segments;

    for (size_t i = 0; is_good && i < map->file_count; i++) {
        char *name = map->files[i];
        map->files[i] = name ? resolve_file(name, parser.root, base) : NULL;
        is_good = take_memory(&parser, base ? strlen(base) : 0);
        free(name);
    }
    if (!is_good)
        source_map_free(map);
    return is_good;
}

bool source_map_find(const struct source_map *map, uint32_t line_start, uint32_t offset,
                     struct place *place)
{
    size_t low = 0, high = map->segment_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (map->segments[middle].offset <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    const struct segment *segment = low > 0 ? &map->segments[low - 1] : NULL;
    if (!segment || segment->offset < line_start || segment->file == NO_FILE ||
        segment->file >= map->file_count || !map->files[segment->file])
        return false;
    *place = (struct place){map->files[segment->file], (uint32_t)segment->line + 1};
    return true;
}
