#include "agent/adapters/node/source/script.h"

#include "agent/adapters/common/path.h"
#include "agent/adapters/node/source/url.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAPS_LIMIT = 12 << 20 };

void v8_script_init(struct script *script, const char *name)
{
    *script = (struct script){0};
    if (*name)
        script->file = url_is_file(name) ? url_resolve(NULL, name) : strdup(name);
}

void v8_script_free(struct script *script)
{
    source_map_free(&script->map);
    free(script->map_url);
    free(script->lines);
    free(script->file);
}

bool v8_script_add_line(struct script *script, uint32_t offset)
{
    if (script->line_count == script->line_capacity) {
        size_t capacity = 2 * script->line_capacity + 16;
        uint32_t *lines = reallocarray(script->lines, capacity, sizeof *lines);
        if (!lines)
            return false;
        script->lines = lines;
        script->line_capacity = capacity;
    }
    script->lines[script->line_count++] = offset;
    return true;
}

/* The map is in the URL itself, or in a local file. Nothing is ever fetched. */
static bool load_map(struct script *script, struct map_loader *loader)
{
    size_t size = 0, room = MAPS_LIMIT - loader->bytes;
    if (loader->bytes >= MAPS_LIMIT)
        return false;
    if (url_decode_data(script->map_url))
        return source_map_parse(&script->map, script->map_url, script->file, room);

    char *path = url_resolve(script->file, script->map_url);
    char *json = path && *path == '/'
                     ? loader->read_file(loader->data, path, LARGEST_MAP_FILE, &size)
                     : NULL;
    bool is_loaded = json && source_map_parse(&script->map, json, path, room);
    free(json);
    free(path);
    return is_loaded;
}

static size_t line_of(const struct script *script, uint32_t offset)
{
    size_t low = 0, high = script->line_count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(script->lines[middle] <= offset ? &low : &high) = middle;
    }
    return low;
}

struct place v8_script_place(struct script *script, struct map_loader *loader, uint32_t offset)
{
    struct place place = {script->file, 0};
    if (script->line_count == 0 || offset > script->length)
        return place;
    if (script->map_url) {
        /* Many packages name a map that they do not ship, which their user cannot mend. */
        if (!load_map(script, loader) && script->file && !strstr(script->file, "/node_modules/"))
            snprintf(loader->failure, sizeof loader->failure, "%s", path_tail(script->file));
        loader->bytes += script->map.bytes;
        free(script->map_url);
        script->map_url = NULL;
    }

    size_t index = line_of(script, offset);
    int64_t line = (int64_t)index + script->first_line;
    if (line >= 0 &&
        !source_map_find(&script->map, (uint32_t)line, offset - script->lines[index], &place))
        place.line = (uint32_t)line + 1;
    return place;
}
