#include "source_map.h"

#include "class_files.h"
#include "names.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_FILES = 256, MOST_RANGES = 1 << 13, LAST_CONSTANTS = 16 };

/* A map has strata, each with a section of files and one of lines. */
struct parser {
    struct store *store;
    struct mapped_lines *ranges;
    size_t count;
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
    if (parser->file >= MOST_FILES)
        return;
    const char *file = parser->files[parser->file];
    bool is_made_up = file && strcmp(file, "kotlin/jvm/internal/fake.kt") == 0;
    parser->ranges[parser->count++] =
        (struct mapped_lines){.first = (uint32_t)first,
                              .count = (uint32_t)(repeats * step),
                              .source_line = is_made_up ? 0 : (uint32_t)source_line,
                              .step = parser->has_calls ? 0 : (uint32_t)step,
                              .file = is_made_up ? NULL : file};
}

static struct source_map parse(struct store *store, char *text)
{
    struct parser parser = {.store = store, .rest = text};
    size_t room = 0;
    for (const char *colon = text; room < MOST_RANGES && (colon = strchr(colon + 1, ':'));)
        room++;
    parser.ranges = store_allocate(store, room, sizeof *parser.ranges);
    next_line(&parser);
    parser.own_name = next_line(&parser);
    for (char *line; parser.ranges && parser.count < room && (line = next_line(&parser));) {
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
    return (struct source_map){parser.ranges, parser.count};
}

/* The map is an attribute of the class, so the four bytes before it are its length. The constant
 * pool may hold a copy, before which there are only two. */
static char *text_in_file(const struct jvm *jvm, const char *location, const char *class)
{
    size_t size = 0;
    char *name = xasprintf("%s.class", class), *text = NULL,
         *bytes = hotspot_read_resource(jvm->target, location, name, &size);
    for (size_t at = 4; bytes && !text && at + 4 < size; at++) {
        uint32_t length;
        memcpy(&length, bytes + at - 4, sizeof length);
        length = __builtin_bswap32(length);
        if (length > 4 && length <= size - at && memcmp(bytes + at, "SMAP", 4) == 0 &&
            strchr("\r\n", bytes[at + 4]))
            text = must(strndup(bytes + at, length));
    }
    free(bytes);
    free(name);
    return text;
}

/* Kotlin has kept such a copy since 1.8. A map that is too long for one constant has no end in it.
 */
static char *text_in_pool(const struct jvm *jvm, uint64_t pool, uint64_t index)
{
    uint64_t symbol = target_u64(jvm->target, pool + jvm->at.pool_size + 8 * index);
    size_t length = target_u16(jvm->target, symbol + jvm->at.symbol_length);
    char *text = xcalloc(length + 1, 1);
    target_read_fresh(jvm->target, symbol + jvm->at.symbol_text, text, length);
    if (length < 3 || strcmp(text + length - 3, "*E\n") != 0)
        replace_text(&text, NULL);
    return text;
}

/* The JVM drops the attribute unless a debugger asks for it, but keeps its name. Compilers add that
 * to the constant pool last of all. */
struct source_map hotspot_source_map(const struct jvm *jvm, uint64_t class, const char *name,
                                     const char *location)
{
    static const struct mapped_lines no_lines = {.count = UINT32_MAX};
    uint64_t pool = target_u64(jvm->target, class + jvm->at.class_pool),
             length = target_u32(jvm->target, pool + jvm->at.pool_length);
    char constant[NAME_SIZE], *text = NULL;
    bool has_map = false;
    for (uint64_t i = 1; i <= LAST_CONSTANTS && !text && !hotspot_is_of_jdk(name); i++) {
        if (!hotspot_read_constant(jvm, pool, length - i, constant))
            continue;
        has_map |= strcmp(constant, "SourceDebugExtension") == 0;
        if (has_map && strncmp(constant, "SMAP\n", 5) == 0)
            text = text_in_pool(jvm, pool, length - i);
    }
    if (has_map && !text && location)
        text = text_in_file(jvm, location, name);
    struct source_map map =
        text ? parse(jvm->store, text) : (struct source_map){&no_lines, has_map};
    free(text);
    return map;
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
