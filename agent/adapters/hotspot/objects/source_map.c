#include "source_map.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_FILES = 256, MOST_RANGES = 1 << 13 };

/* A map has strata, each with a section of files and one of lines. */
struct parser {
    struct store *store;
    struct source_map map;
    char *rest;
    const char *own_name; /* of the file that the class was compiled from */
    const char *files[MOST_FILES];
    unsigned long file;
    char section;
    bool has_calls; /* The stratum gives the lines of the calls that Kotlin inlined. */
};

static char *next_line(struct parser *parser)
{
    char *line = strsep(&parser->rest, "\n");
    if (line)
        line[strcspn(line, "\r")] = '\0';
    return line;
}

/* A file is "+ ID NAME" with a path on the next line, or "ID NAME". Kotlin's path is a class's. */
static void read_file(struct parser *parser, char *line)
{
    char *name;
    bool has_path = line[0] == '+';
    unsigned long id = strtoul(line + has_path, &name, 10);
    name += *name == ' ';
    const char *path = has_path ? next_line(parser) : NULL,
               *slash = path ? strrchr(path, '/') : NULL;
    if (id < MOST_FILES && strcmp(name, parser->own_name) != 0)
        parser->files[id] = store_format(
            parser->store, "%.*s%s", slash ? (int)(slash + 1 - path) : 0, slash ? path : "", name);
}

/* Reads the number after `mark` if that comes next, and else gives `absent`. */
static unsigned long optional(char **text, char mark, unsigned long absent)
{
    return **text == mark ? strtoul(*text + 1, text, 10) : absent;
}

/* A range is "SOURCE[#FILE][,REPEATS]:FIRST[,STEP]". For a call, old releases of Kotlin give the
 * number of lines as the repeats and new ones as the step. */
static void read_range(struct parser *parser, char *text)
{
    unsigned long source_line = strtoul(text, &text, 10);
    parser->file = optional(&text, '#', parser->file);
    unsigned long repeats = optional(&text, ',', 1), first = optional(&text, ':', 0),
                  step = optional(&text, ',', 1);
    if (parser->file < MOST_FILES)
        parser->map.ranges[parser->map.count++] =
            (struct mapped_lines){.first = (uint32_t)first,
                                  .count = (uint32_t)(repeats * step),
                                  .source_line = (uint32_t)source_line,
                                  .step = parser->has_calls ? 0 : (uint32_t)step,
                                  .file = parser->files[parser->file]};
}

static struct source_map parse(struct store *store, char *text)
{
    struct parser parser = {.store = store, .rest = text};
    size_t room = 0;
    for (const char *colon = text; room < MOST_RANGES && (colon = strchr(colon + 1, ':'));)
        room++;
    parser.map.ranges = store_allocate(store, room, sizeof *parser.map.ranges);
    next_line(&parser);
    parser.own_name = next_line(&parser);
    for (char *line; parser.map.ranges && parser.map.count < room && (line = next_line(&parser));) {
        if (line[0] == '*')
            parser.section = line[1];
        else if (parser.section == 'F')
            read_file(&parser, line);
        else if (parser.section == 'L')
            read_range(&parser, line);
        if (strncmp(line, "*S", 2) == 0) {
            parser.has_calls = strcmp(line, "*S KotlinDebug") == 0;
            memset((void *)parser.files, 0, sizeof parser.files);
        }
    }
    return parser.map;
}

/* The map is an attribute of the class, so the four bytes before it are its length. The constant
 * pool may hold a copy, before which there are only two. */
struct source_map hotspot_source_map_read(struct store *store, const char *bytes, size_t size)
{
    const char *end = bytes + size, *start = bytes;
    while (end - start > 4 && (start = memmem(start + 4, (size_t)(end - start - 4), "SMAP", 4))) {
        size_t length = 0;
        for (int i = -4; i < 0; i++)
            length = length << 8 | (uint8_t)start[i];
        if (length > 4 && length <= (size_t)(end - start) && strchr("\r\n", start[4])) {
            char *text = must(strndup(start, length));
            struct source_map map = parse(store, text);
            free(text);
            return map;
        }
    }
    return (struct source_map){0};
}

/* The last range wins, since the stratum of calls comes second. */
const char *hotspot_source_map_apply(const struct source_map *map, uint32_t *line)
{
    for (size_t i = map->count; i-- > 0;) {
        const struct mapped_lines *range = &map->ranges[i];
        uint32_t offset = *line - range->first;
        if (offset < range->count) {
            *line = range->source_line + (range->step ? offset / range->step : 0);
            return range->file;
        }
    }
    return NULL;
}
