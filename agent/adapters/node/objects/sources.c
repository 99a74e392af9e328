#include "agent/adapters/node/objects/sources.h"

#include "agent/adapters/node/objects/roots.h"
#include "agent/adapters/node/objects/text.h"

#include <limits.h>
#include <string.h>

enum { MOST_SCRIPTS = 1 << 15 };

struct assignments {
    uint64_t script, script_id; /* of the last */
    uint32_t offset, count;
};

struct reading {
    struct sources *sources;
    uint64_t script, script_id;
    bool is_own;
};

void v8_sources_open(struct sources *sources, struct engine *engine)
{
    static const struct cache_type flags = {.size = sizeof(bool)},
                                   assignments = {.size = sizeof(struct assignments)};
    *sources = (struct sources){engine, cache_open(engine->store, &flags, NULL),
                                cache_open(engine->store, &flags, NULL),
                                cache_open(engine->store, &assignments, NULL)};
}

static void take_mark(void *data, struct js_mark mark)
{
    const struct reading *reading = data;
    struct assignments *known;
    if (mark.kind == JS_PATTERN)
        cache_get(reading->sources->literals, mark.hash);
    else if (mark.kind == JS_ASSIGNMENT && reading->is_own &&
             (known = cache_get(reading->sources->assignments, mark.hash)))
        *known = (struct assignments){reading->script, reading->script_id, mark.offset,
                                      known->count + 1};
}

/* Evaluated code is left out, since its text may be made of the program's data. A file that several
 * threads have loaded is read once. */
static void read_script(struct sources *sources, uint64_t script)
{
    const struct heap *heap = &sources->engine->heap;
    char name[PATH_MAX], package[PACKAGE_SIZE];
    if (v8_type(heap, script) != heap->layout.script_type)
        return;
    v8_string_text(heap, v8_word(heap, script, SCRIPT_NAME), name, sizeof name);
    if (*name != '/' && strncmp(name, "file:", 5) != 0 && strncmp(name, "node:", 5) != 0)
        return;
    struct js_text text = v8_text(heap, v8_word(heap, script, SCRIPT_SOURCE));
    bool *is_read = cache_get(sources->scripts, hash_text(text.length, name));
    if (!is_read || *is_read || text.length > LONGEST_SOURCE)
        return;
    *is_read = true;
    js_scan(text, take_mark,
            &(struct reading){sources, script, v8_word(heap, script, SCRIPT_ID),
                              !js_package_of(name, package)});
}

/* V8 lists an isolate's scripts by age, so only those at the end can be new. Returns false if the
 * list is not known, or is too long to be read whole. */
static bool read_all_scripts(struct sources *sources, uint64_t isolate)
{
    enum { LIST_LENGTH = 16, LIST_ITEMS = 24 };
    const struct heap *heap = &sources->engine->heap;
    uint64_t list = v8_root(sources->engine, isolate, "script_list");
    uint32_t count = (uint32_t)smi_value(v8_word(heap, list, LIST_LENGTH));
    for (int64_t i = (int64_t)smaller(count, MOST_SCRIPTS); i-- > 0;) {
        uint64_t script = v8_word(heap, list, LIST_ITEMS + 8 * i) & ~(uint64_t)WEAK_BIT;
        bool *is_met =
            cache_get(sources->scripts, hash_number(isolate, v8_word(heap, script, SCRIPT_ID)));
        if (!is_met || (*is_met && is_pointer(script)))
            break;
        *is_met = true;
        read_script(sources, script);
    }
    return count > 0 && count <= MOST_SCRIPTS;
}

/* A literal's string is interned, so most patterns that a program builds cost no search. */
static const char *name_pattern(struct sources *sources, uint64_t isolate, uint64_t function,
                                uint64_t pattern, unsigned flags, char name[PATTERN_SIZE])
{
    const struct heap *heap = &sources->engine->heap;
    struct js_text text = v8_text(heap, pattern);
    uint64_t hash = js_hash(text);
    bool may_be_literal = v8_is_interned(heap, pattern);
    if (may_be_literal && !cache_peek(sources->literals, hash))
        read_script(sources, v8_script_of(heap, function));
    if (may_be_literal && !cache_peek(sources->literals, hash))
        may_be_literal = !read_all_scripts(sources, isolate);
    if (!hash || !cache_peek(sources->literals, hash))
        return may_be_literal ? JS_UNKNOWN_PATTERN : JS_BUILT_PATTERN;
    return js_write_pattern(text, flags, "gimyusldv", name) ? name : JS_UNKNOWN_PATTERN;
}

/* Before Node 24 the argument is the RegExp, which the collector may have moved. So the array of
 * data that it leads to is believed only if it has this very code. */
static uint64_t find_source(const struct heap *heap, const struct code_unit *unit,
                            uint64_t argument, uint64_t *flags)
{
    enum { REGEXP_DATA = 24, DATA_SOURCE = 16, DATA_FLAGS = 24 };
    enum { SOURCE_ITEM = 1, FLAGS_ITEM, FIRST_CODE_ITEM, CODE_ITEMS = 2 };
    if (v8_type(heap, argument) == heap->layout.regexp_data_type) {
        *flags = v8_word(heap, argument, DATA_FLAGS);
        return v8_word(heap, argument, DATA_SOURCE);
    }
    uint64_t data = v8_word(heap, argument, REGEXP_DATA);
    *flags = v8_item(heap, data, FLAGS_ITEM);
    for (int32_t i = 0; i < CODE_ITEMS; i++) {
        uint64_t code = v8_item(heap, data, FIRST_CODE_ITEM + i);
        if (code == unit->code.object || v8_word(heap, code, WRAPPED_OBJECT) == unit->code.object)
            return v8_item(heap, data, SOURCE_ITEM);
    }
    return 0;
}

const struct function *v8_regexp_function(struct sources *sources, struct code_unit *unit,
                                          struct regexp_call call, uint64_t caller)
{
    const struct engine *engine = sources->engine;
    uint64_t flags, source = find_source(&engine->heap, unit, call.regexp, &flags);
    char text[PATTERN_SIZE];
    if (v8_string_length(&engine->heap, source) > 0)
        unit->pattern = store_function(
            engine->store,
            (struct function){.name = name_pattern(sources, call.isolate, caller, source,
                                                   (uint32_t)smi_value(flags), text),
                              .is_builtin = true});
    return unit->pattern;
}

struct place v8_only_assignment(struct sources *sources, uint64_t isolate, uint64_t name)
{
    struct engine *engine = sources->engine;
    const struct heap *heap = &engine->heap;
    const struct assignments *known =
        read_all_scripts(sources, isolate)
            ? cache_peek(sources->assignments, js_hash(v8_text(heap, name)))
            : NULL;
    bool is_sure = known && known->count == 1 &&
                   v8_type(heap, known->script) == heap->layout.script_type &&
                   v8_word(heap, known->script, SCRIPT_ID) == known->script_id;
    struct script *script = is_sure ? v8_catalog_script(&engine->catalog, known->script) : NULL;
    return script ? v8_script_place(script, &engine->maps, known->offset) : (struct place){0};
}
