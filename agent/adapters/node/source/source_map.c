#include "agent/adapters/node/source/source_map.h"

#include "agent/adapters/node/source/json.h"
#include "agent/adapters/node/source/url.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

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

static char *resolve_file(struct json source, const char *root, const char *base)
{
    char name[LONGEST_PATH], url[2 * LONGEST_PATH];
    if (!json_string(source, name, sizeof name))
        return NULL;
    bool has_root = *root && *name != '/' && !url_is_file(name);
    snprintf(url, sizeof url, "%s%s%s", has_root ? root : "",
             has_root && root[strlen(root) - 1] != '/' ? "/" : "", name);
    return url_resolve(base, url);
}

static bool read_files(struct source_map *map, struct json sources, const char *root,
                       const char *base, size_t limit)
{
    size_t count = 0;
    struct json source;
    for (struct json rest = json_open(sources, '['); json_next(&rest, &source);)
        count++;
    map->bytes += count * sizeof *map->files;
    if (count == 0 || map->bytes > limit || !(map->files = calloc(count, sizeof *map->files)))
        return false;

    for (struct json rest = json_open(sources, '['); json_next(&rest, &source);) {
        char *file = map->files[map->file_count++] = resolve_file(source, root, base);
        if (file && (map->bytes += strlen(file) + 2 * sizeof file) > limit)
            return false;
    }
    return true;
}

/* A number is digits of five bits, the lowest first, and its lowest bit is its sign. */
static bool add_number(struct json *text, int64_t *total)
{
    enum { MORE = 32, MOST_BITS = 35 };
    int64_t bits = 0;
    int digit = MORE;
    for (int shift = 0; digit & MORE; shift += 5) {
        text->at += text->at < text->end && *text->at == '\\'; /* JSON may write "/" as "\/". */
        if (shift >= MOST_BITS || text->at == text->end || (digit = base64_digit(*text->at++)) < 0)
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
    if ((count & (count - 1)) == 0) {
        struct segment *grown = reallocarray(map->segments, count ? 2 * count : 1, sizeof segment);
        if (!grown)
            return false;
        map->segments = grown;
    }
    map->segments[map->segment_count++] = segment;
    return true;
}

static bool read_segments(struct source_map *map, struct json mappings, size_t limit)
{
    if (mappings.end - mappings.at < 2 || *mappings.at != '"')
        return false;
    int64_t fields[FIELDS] = {0};
    uint32_t line = 0;
    for (struct json text = {mappings.at + 1, mappings.end - 1}; text.at < text.end;) {
        if (*text.at == ';' || *text.at == ',') {
            line += *text.at == ';';
            fields[COLUMN] *= *text.at++ != ';';
            continue;
        }
        size_t count = 0;
        while (text.at < text.end && *text.at != ';' && *text.at != ',')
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

bool source_map_parse(struct source_map *map, const char *json, size_t size, const char *base,
                      size_t limit)
{
    struct json none = {json, json}, sources = none, mappings = none, key, value;
    struct json rest = json_open((struct json){json, json + size}, '{');
    char root[LONGEST_PATH] = "";
    while (json_next(&rest, &key) && json_next(&rest, &value)) {
        if (json_equals(key, "sources"))
            sources = value;
        else if (json_equals(key, "mappings"))
            mappings = value;
        else if (json_equals(key, "sourceRoot"))
            json_string(value, root, sizeof root);
    }

    *map = (struct source_map){0};
    if (read_files(map, sources, root, base, limit) && read_segments(map, mappings, limit))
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
