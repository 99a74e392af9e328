/* This runs inside Node too, where no JSON library may be linked. It needs no parser either: most
 * of a map is the text of its sources, and only three keys are wanted, whose values are strings. */
#include "agent/adapters/node/source/source_map.h"

#include "agent/adapters/common/utf16.h"
#include "agent/adapters/node/source/url.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SPACE " \t\r\n"

enum { LONGEST_PATH = 1024, NO_FILE = -1 };

/* From this line and column of the generated file onwards, the code comes from one line. */
struct segment {
    uint32_t line, column;
    int32_t file;
    uint32_t original_line;
};

/* The numbers of one entry of "mappings". Each is written as the change from the entry before. */
enum { COLUMN, FILE_INDEX, ORIGINAL_LINE, ORIGINAL_COLUMN, NAME_INDEX, FIELDS };

void source_map_free(struct source_map *map)
{
    for (size_t i = 0; i < map->file_count; i++)
        free(map->files[i]);
    free(map->files);
    free(map->segments);
    *map = (struct source_map){0};
}

/* Gives where the value of a key starts, or "". Within a string every quote is escaped, so a quoted
 * name before a colon is a key. One that comes twice is not a plain map's. */
static const char *value_of(const char *json, const char *quoted_key)
{
    const char *value = "";
    while ((json = strstr(json, quoted_key))) {
        json += strlen(quoted_key);
        json += strspn(json, SPACE);
        if (*json == ':' && *value)
            return "";
        if (*json == ':')
            value = json + 1 + strspn(json + 1, SPACE);
    }
    return value;
}

/* Returns what follows the string at `json`, or NULL if no string that fits is there. A path has no
 * control characters, so the only escapes are those of a UTF-16 unit and of a character itself. */
static const char *read_path(const char *json, char path[LONGEST_PATH])
{
    enum { UNIT_ESCAPE = sizeof "\\u0000" - 1, LONGEST_CHARACTER = 4 };
    size_t length = 0;
    if (*json++ != '"')
        return NULL;
    while (*json != '"' && length + LONGEST_CHARACTER < LONGEST_PATH) {
        uint16_t units[2];
        size_t count = 0;
        for (; count < 2 && !strncmp(json, "\\u", 2) && strnlen(json, UNIT_ESCAPE) == UNIT_ESCAPE &&
               (count == 0 || utf16_is_lead(units[0]));
             json += UNIT_ESCAPE)
            units[count++] =
                (uint16_t)strtol((char[]){json[2], json[3], json[4], json[5], 0}, NULL, 16);
        if (count > 0) {
            length += utf16_to_utf8(units, count, path + length, LONGEST_CHARACTER + 1);
            continue;
        }
        json += *json == '\\';
        if (!(path[length++] = *json++))
            return NULL;
    }
    path[length] = '\0';
    return *json == '"' ? json + 1 : NULL;
}

static char *resolve_file(const char *name, const char *root, const char *base)
{
    char url[2 * LONGEST_PATH];
    bool has_root = *root && *name != '/' && !url_is_file(name);
    snprintf(url, sizeof url, "%s%s%s", has_root ? root : "",
             has_root && root[strlen(root) - 1] != '/' ? "/" : "", name);
    return url_resolve(base, url);
}

/* Returns an array with room for one more item, or NULL. It doubles at each power of two. */
static void *with_room(void *items, size_t count, size_t size)
{
    return count & (count - 1) ? items : reallocarray(items, count ? 2 * count : 1, size);
}

static bool read_files(struct source_map *map, const char *list, const char *root, const char *base,
                       size_t limit)
{
    if (*list++ != '[')
        return false;
    while (*(list += strspn(list, SPACE ",")) != ']') {
        char name[LONGEST_PATH];
        bool is_null = strncmp(list, "null", strlen("null")) == 0;
        list = is_null ? list + strlen("null") : read_path(list, name);
        char **files = list ? with_room(map->files, map->file_count, sizeof *files) : NULL;
        if (!files)
            return false;
        map->files = files;
        char *file = files[map->file_count++] = is_null ? NULL : resolve_file(name, root, base);
        if ((map->bytes += 4 * sizeof file + (file ? strlen(file) : 0)) > limit)
            return false;
    }
    return true;
}

/* A number is digits of five bits, the lowest first, and its lowest bit is its sign. */
static bool add_number(const char **text, int64_t *total)
{
    enum { MORE = 32, MOST_BITS = 35 };
    int64_t bits = 0;
    int digit = MORE;
    for (int shift = 0; digit & MORE; shift += 5) {
        *text += **text == '\\'; /* JSON may write "/" as "\/". */
        if (shift >= MOST_BITS || (digit = base64_digit(*(*text)++)) < 0)
            return false;
        bits |= (int64_t)(digit & ~MORE) << shift;
    }
    *total += bits & 1 ? -(bits >> 1) : bits >> 1;
    return *total >= 0 && *total <= INT32_MAX;
}

/* Only a change of the original line is kept, which leaves a small part of the entries. */
static bool add_segment(struct source_map *map, struct segment segment, size_t limit)
{
    size_t count = map->segment_count;
    const struct segment *last = count ? &map->segments[count - 1] : NULL;
    if (last && last->line == segment.line && last->file == segment.file &&
        last->original_line == segment.original_line)
        return true;
    if ((map->bytes += sizeof segment) > limit)
        return false;
    struct segment *segments = with_room(map->segments, count, sizeof segment);
    if (!segments)
        return false;
    map->segments = segments;
    map->segments[map->segment_count++] = segment;
    return true;
}

static bool read_segments(struct source_map *map, const char *text, size_t limit)
{
    if (*text++ != '"')
        return false;
    int64_t fields[FIELDS] = {0};
    uint32_t line = 0;
    while (*text != '"') {
        if (*text == ';' || *text == ',') {
            line += *text == ';';
            fields[COLUMN] *= *text++ != ';';
            continue;
        }
        size_t count = 0;
        while (*text != ';' && *text != ',' && *text != '"')
            if (count == FIELDS || !add_number(&text, &fields[count++]))
                return false;

        bool has_origin = count > ORIGINAL_COLUMN && (size_t)fields[FILE_INDEX] < map->file_count;
        struct segment segment = {line, (uint32_t)fields[COLUMN],
                                  has_origin ? (int32_t)fields[FILE_INDEX] : NO_FILE,
                                  (uint32_t)fields[ORIGINAL_LINE]};
        if (!add_segment(map, segment, limit))
            return false;
    }
    return true;
}

bool source_map_parse(struct source_map *map, const char *json, const char *base, size_t limit)
{
    char root[LONGEST_PATH];
    if (!read_path(value_of(json, "\"sourceRoot\""), root))
        *root = '\0';
    *map = (struct source_map){0};
    if (!*value_of(json, "\"sections\"") &&
        read_files(map, value_of(json, "\"sources\""), root, base, limit) &&
        read_segments(map, value_of(json, "\"mappings\""), limit))
        return true;
    source_map_free(map);
    return false;
}

bool source_map_find(const struct source_map *map, uint32_t line, uint32_t column,
                     struct place *place)
{
    size_t low = 0, high = map->segment_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        const struct segment *segment = &map->segments[middle];
        if (segment->line < line || (segment->line == line && segment->column <= column))
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0)
        return false;
    const struct segment *segment = &map->segments[low - 1];
    if (segment->line != line || segment->file == NO_FILE || !map->files[segment->file])
        return false;
    *place = (struct place){map->files[segment->file], segment->original_line + 1};
    return true;
}
