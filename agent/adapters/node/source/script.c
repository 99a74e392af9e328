#include "agent/adapters/node/source/script.h"

#include "agent/adapters/common/javascript/url.h"
#include "agent/adapters/common/path.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LARGEST_FILE = 256 << 20 };

static const char unusable[] = "is missing, not local, too large or not understood";
static const char rebuilt[] = "is of another build than the one that Node loaded";

void v8_script_init(struct script *script, const char *name)
{
    *script = (struct script){0};
    if (*name)
        script->file = url_has_scheme(name) ? url_resolve(NULL, name) : strdup(name);
}

void v8_script_free(struct script *script)
{
    source_map_free(&script->map);
    free(script->methods.items);
    free(script->map_url);
    free(script->lines.starts);
    free(script->file);
}

bool v8_script_add_line(struct script *script, uint32_t offset)
{
    struct lines *lines = &script->lines;
    if (!(lines->count & (lines->count - 1))) {
        uint32_t *starts = reallocarray(lines->starts, 2 * lines->count + 1, sizeof *starts);
        if (!starts)
            return false;
        lines->starts = starts;
    }
    lines->starts[lines->count++] = offset;
    return true;
}

void v8_script_set_map(struct script *script, struct text_stream *url, size_t room)
{
    if (stream_enter_data_url(url))
        script->has_bad_map =
            !source_map_parse(&script->map, url, &script->lines, script->file, room);
    else
        script->map_url = strndup(url->piece, url->read(url->data, 0, url->piece, PATH_MAX));
}

/* Returns a stream whose data is `file`, for close_stream, or NULL. Nothing is ever fetched. */
static struct text_stream *open_stream(const struct map_loader *loader, const char *path, int *file)
{
    *file = path && *path == '/' ? loader->open_file(loader->data, path) : -1;
    struct text_stream *stream =
        *file >= 0 && lseek(*file, 0, SEEK_END) <= LARGEST_FILE ? malloc(sizeof *stream) : NULL;
    if (stream)
        *stream = (struct text_stream){.read = stream_read_file, .data = file};
    else if (*file >= 0)
        close(*file);
    return stream;
}

static void close_stream(struct text_stream *stream)
{
    if (stream)
        close(*(int *)stream->data);
    free(stream);
}

/* A build writes a script and its map together, so the map fits only while the script does. */
static bool is_unchanged(const struct script *script, const struct map_loader *loader)
{
    int file;
    uint64_t digest = 0;
    struct text_stream *text = open_stream(loader, script->file, &file);
    for (int character; text && (character = stream_next(text)) != END_OF_TEXT;)
        digest = v8_script_digest(digest, (unsigned)character);
    close_stream(text);
    return digest == script->digest;
}

/* Returns NULL, or what is wrong with the map. */
static const char *load_map(struct script *script, struct map_loader *loader)
{
    int file;
    char *path = url_resolve(script->file, script->map_url);
    struct text_stream *json = open_stream(loader, path, &file);
    bool is_loaded =
        json && source_map_parse(&script->map, json, &script->lines, path, loader->room);
    close_stream(json);
    free(path);
    free(script->map_url);
    script->map_url = NULL;
    if (is_loaded && !is_unchanged(script, loader)) {
        source_map_free(&script->map);
        return rebuilt;
    }
    loader->room -= script->map.bytes;
    return is_loaded ? NULL : unusable;
}

static size_t line_of(const struct lines *lines, uint32_t offset)
{
    size_t low = 0, high = lines->count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(lines->starts[middle] <= offset ? &low : &high) = middle;
    }
    return low;
}

struct place v8_script_place(struct script *script, struct map_loader *loader, uint32_t offset)
{
    const struct lines *lines = &script->lines;
    struct place place = {script->file, 0};
    if (lines->count == 0 || offset > lines->length)
        return place;
    const char *fault = script->map_url       ? load_map(script, loader)
                        : script->has_bad_map ? unusable
                                              : NULL;
    /* Many packages name a map that they do not ship, which their user cannot mend. */
    if (fault && script->file && !js_package_of(script->file, (char[PACKAGE_SIZE]){0}))
        snprintf(loader->failure, sizeof loader->failure,
                 "The source map of %.300s %s, so its places are those of the generated code.",
                 path_tail(script->file), fault);

    size_t index = line_of(lines, offset);
    int64_t line = (int64_t)index + lines->first;
    if (line >= 0 && !source_map_find(&script->map, lines->starts[index], offset, &place))
        place.line = (uint32_t)line + 1;
    return place;
}
