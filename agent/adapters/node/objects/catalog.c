#include "agent/adapters/node/objects/catalog.h"

#include "agent/adapters/common/declare.h"
#include "agent/adapters/node/objects/text.h"

#include "agent/adapters/common/javascript/records.h"
#include <emmintrin.h>
#include <limits.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { MOST_LINES = 1 << 20, CHUNK = 32768, GROUP = 8, LONGEST_NAME = PATH_MAX };

enum { SCOPE_FLAGS = 8, SCOPE_LOCALS = 24, DEBUG_INFO_SCRIPT = 24 };

/* An isolate gives each script its own number. Where the isolate is not known, the script's address
 * stands in for it, and since V8 may put another script there, so do its length and name. */
struct script_record {
    struct script_key {
        uint64_t home, id, length, name_hash;
    } key;
    struct script script;
};

static int compare_scripts(const void *a, const void *b)
{
    const struct script_record *left = a, *right = b;
    return memcmp(&left->key, &right->key, sizeof left->key);
}

static int compare_functions(const void *a, const void *b)
{
    const struct js_function *left = a, *right = b;
    if (left->script != right->script)
        return (uintptr_t)left->script < (uintptr_t)right->script ? -1 : 1;
    if (left->start != right->start)
        return left->start < right->start ? -1 : 1;
    return strcmp(left->name, right->name);
}

static void free_script(void *record)
{
    v8_script_free(&((struct script_record *)record)->script);
    free(record);
}

bool v8_catalog_is_full(const struct catalog *catalog)
{
    return catalog->bytes >= catalog->limit;
}

void v8_catalog_clear(struct catalog *catalog)
{
    for (size_t i = 0; i < TREES; i++) {
        tdestroy(catalog->functions[i], free);
        tdestroy(catalog->scripts[i], free_script);
    }
    *catalog = (struct catalog){.heap = catalog->heap, .limit = catalog->limit};
}

/* Gives two bits for each of the next eight units that ends a line, as V8 counts them. */
static unsigned line_ends_among(const uint16_t *units)
{
    enum { PARAGRAPH_SEPARATOR = 0x2029 }; /* The line separator differs only in its last bit. */
    __m128i text = _mm_loadu_si128((const void *)units);
    __m128i feeds = _mm_cmpeq_epi16(text, _mm_set1_epi16('\n')),
            returns = _mm_cmpeq_epi16(text, _mm_set1_epi16('\r')),
            separators =
                _mm_cmpeq_epi16(text | _mm_set1_epi16(1), _mm_set1_epi16(PARAGRAPH_SEPARATOR));
    return (unsigned)_mm_movemask_epi8(feeds | returns | separators);
}

/* `units` begins at the offset `start`, and has the unit before it at -1 and zeroes after it. */
static bool add_lines(struct script *script, const uint16_t *units, uint32_t start, uint32_t count)
{
    for (uint32_t group = 0; group < count; group += GROUP) {
        for (unsigned ends = line_ends_among(units + group) & 0x5555; ends; ends &= ends - 1) {
            const uint16_t *end = units + group + __builtin_ctz(ends) / 2;
            if (*end == '\n' && end[-1] == '\r')
                script->lines.starts[script->lines.count - 1]++;
            else if (!v8_script_add_line(script, start + (uint32_t)(end - units) + 1))
                return false;
        }
    }
    return true;
}

/* A script whose text cannot be read is left without lines. */
static void read_lines(const struct heap *heap, uint64_t source, struct script *script,
                       bool wants_digest)
{
    uint16_t *room = malloc((1 + CHUNK + GROUP) * sizeof *room), previous = 0;
    uint32_t length = script->lines.length;
    bool is_good = room && length > 0 && length <= LONGEST_SOURCE && v8_script_add_line(script, 0);

    for (uint32_t start = 0; is_good && start < length; start += CHUNK) {
        uint32_t count = length - start < CHUNK ? length - start : CHUNK;
        room[0] = previous;
        memset(room + 1 + count, 0, GROUP * sizeof *room);
        is_good = script->lines.count < MOST_LINES &&
                  v8_string_units(heap, source, start, room + 1, count) &&
                  add_lines(script, room + 1, start, count);
        previous = is_good ? room[count] : 0;
        uint64_t digest = script->digest;
        for (uint32_t i = 1; is_good && wants_digest && i <= count; i++)
            digest = v8_script_digest(digest, room[i]);
        script->digest = digest;
    }
    if (!is_good)
        script->lines.count = 0;
    free(room);
}

struct url_text {
    const struct heap *heap;
    uint64_t string;
};

/* A URL is ASCII, unless it is a short path, which is then read whole. */
static size_t read_url(void *data, size_t offset, char *bytes, size_t size)
{
    const struct url_text *url = data;
    size_t length = v8_string_length(url->heap, url->string), done = 0;
    if (offset == 0) {
        v8_string_text(url->heap, url->string, bytes, size);
        return strlen(bytes);
    }
    while (done < size && offset + done < length && length <= LONGEST_SOURCE) {
        uint16_t units[2048];
        size_t count = MIN(COUNT_OF(units), MIN(size - done, length - offset - done));
        if (!v8_string_units(url->heap, url->string, (uint32_t)(offset + done), units,
                             (uint32_t)count))
            break;
        for (size_t i = 0; i < count; i++)
            bytes[done++] = (char)units[i];
    }
    return done;
}

/* Returns how many bytes of memory the script takes. */
static size_t read_script(const struct heap *heap, uint64_t object, struct script *script,
                          size_t room)
{
    uint64_t source = v8_word(heap, object, SCRIPT_SOURCE);
    struct url_text url = {heap, v8_word(heap, object, heap->layout.script_map_url)};
    bool has_map = v8_string_length(heap, url.string) > 0;
    char name[LONGEST_NAME];
    v8_string_text(heap, v8_word(heap, object, SCRIPT_NAME), name, sizeof name);
    v8_script_init(script, name);
    script->lines.length = v8_string_length(heap, source);
    script->lines.first = smi_value(v8_word(heap, object, SCRIPT_FIRST_LINE));
    read_lines(heap, source, script, has_map);

    struct text_stream *stream = has_map ? malloc(sizeof *stream) : NULL;
    if (stream) {
        *stream = (struct text_stream){.read = read_url, .data = &url};
        v8_script_set_map(script, stream, room);
        free(stream);
    }
    return 2 * strlen(name) + script->lines.count * sizeof(uint32_t) + script->map.bytes;
}

static struct script_key key_of(const struct catalog *catalog, uint64_t object)
{
    const struct heap *heap = catalog->heap;
    struct script_key key = {.home = catalog->isolate, .id = v8_word(heap, object, SCRIPT_ID)};
    if (catalog->isolate)
        return key;
    char name[LONGEST_NAME];
    v8_string_text(heap, v8_word(heap, object, SCRIPT_NAME), name, sizeof name);
    for (const char *at = name; *at; at++)
        key.name_hash = key.name_hash * 131 + (uint8_t)*at;
    key.length = v8_string_length(heap, v8_word(heap, object, SCRIPT_SOURCE));
    key.home = object;
    return key;
}

struct script *v8_catalog_script(struct catalog *catalog, uint64_t object)
{
    const struct heap *heap = catalog->heap;
    struct script_record wanted = {.key = key_of(catalog, object)};
    void **tree = &catalog->scripts[wanted.key.id % TREES];
    struct script_record **found = tfind(&wanted, tree, compare_scripts);
    if (found)
        return &(*found)->script;

    struct script_record *record =
        v8_catalog_is_full(catalog)
            ? NULL
            : js_record(tree, &wanted, sizeof wanted, sizeof wanted, compare_scripts);
    if (!record)
        return NULL;
    size_t room = (catalog->limit - catalog->bytes) / 2;
    catalog->bytes += sizeof *record + read_script(heap, object, &record->script, room);
    return &record->script;
}

/* After its local variables, a function's ScopeInfo has the name and a slot's number, and then the
 * name that the parser inferred. Its start comes next, or in later releases before the locals. */
static void read_scope(const struct heap *heap, uint64_t scope, struct js_function *function)
{
    enum { HAS_NAME = 0x3000, MOST_LISTED_LOCALS = 74, SLOTS_WITHOUT_START = 3 };
    uint64_t flags = v8_word(heap, scope, SCOPE_FLAGS);
    if (!((flags | flags >> 32) & HAS_NAME))
        return; /* It is the top level of a script or module. */

    int64_t locals = smi_value(v8_word(heap, scope, SCOPE_LOCALS));
    int64_t slots = locals <= MOST_LISTED_LOCALS ? 2 * locals : 1 + locals;
    int64_t name = 8 * (1 + heap->layout.scope_variables + slots);
    int64_t start =
        heap->layout.scope_variables > SLOTS_WITHOUT_START ? SCOPE_LOCALS + 8 : name + 24;
    function->start = smi_value(v8_word(heap, scope, start));
    v8_string_text(heap, v8_word(heap, scope, name), function->name, LABEL_SIZE);
    if (!*function->name)
        v8_string_text(heap, v8_word(heap, scope, name + 16), function->name, LABEL_SIZE);
}

/* On Node 20, coverage puts an object for the debugger in between. */
uint64_t v8_script_of(const struct heap *heap, uint64_t function)
{
    uint64_t script = v8_word(heap, function, heap->layout.function_script);
    return v8_type(heap, script) == heap->layout.script_type
               ? script
               : v8_word(heap, script, DEBUG_INFO_SCRIPT);
}

static const struct js_function *find_function(struct catalog *catalog, uint64_t function,
                                               bool wants_maker)
{
    const struct heap *heap = catalog->heap;
    const struct layout *layout = &heap->layout;
    if (v8_type(heap, function) != layout->function_type)
        return NULL;
    uint64_t scope = v8_word(heap, function, layout->function_scope);
    uint64_t script = v8_script_of(heap, function);
    if (v8_type(heap, script) != layout->script_type || v8_type(heap, scope) != layout->scope_type)
        return NULL;

    union {
        struct js_function function;
        char room[sizeof(struct js_function) + LABEL_SIZE];
    } wanted = {.room = {0}};
    wanted.function.script = v8_catalog_script(catalog, script);
    read_scope(heap, scope, &wanted.function);
    if (!wanted.function.script ||
        (uint32_t)wanted.function.start > wanted.function.script->lines.length)
        return NULL;
    catalog->bytes += js_add_class(
        &wanted.function.script->methods, v8_text(heap, v8_word(heap, script, SCRIPT_SOURCE)),
        (uint32_t)wanted.function.start, wanted.function.name, LABEL_SIZE);
    void **tree = &catalog->functions[(uint32_t)wanted.function.start % TREES];
    struct js_function **found = tfind(&wanted, tree, compare_functions);
    if (found)
        return *found;

    if (wants_maker && !wanted.function.script->file)
        wanted.function.maker = find_function(catalog, v8_word(heap, script, SCRIPT_MAKER), false);
    size_t size = sizeof(struct js_function) + strlen(wanted.function.name) + 1;
    if (v8_catalog_is_full(catalog))
        return NULL;
    catalog->bytes += size + 8 * sizeof(void *);
    return js_record(tree, &wanted, size, size, compare_functions);
}

const struct js_function *v8_catalog_function(struct catalog *catalog, uint64_t function)
{
    return find_function(catalog, function, true);
}

struct place v8_function_place(const struct js_function *function, struct map_loader *loader,
                               int32_t offset)
{
    return v8_script_place(function->script, loader,
                           (uint32_t)(offset < 0 ? function->start : offset));
}

const char *v8_function_label(const struct js_function *function, struct map_loader *loader,
                              char label[LABEL_SIZE])
{
    if (*function->name)
        return function->name;
    bool is_made = !function->script->file && function->maker;
    bool is_top = !is_made && function->start == 0;
    struct place place = v8_function_place(is_made ? function->maker : function, loader, -1);
    const char *file = is_top ? function->script->file : place.file;
    if (!file)
        return "(anonymous)";
    file = strrchr(file, '/') ? strrchr(file, '/') + 1 : file;
    if (is_top)
        snprintf(label, LABEL_SIZE, "(top level %.200s)", file);
    else
        snprintf(label, LABEL_SIZE, "(%s %.200s:%u)", is_made ? "eval from" : "anonymous", file,
                 place.line);
    return label;
}
