#include "agent/adapters/node/objects/regexp.h"

#include "agent/adapters/node/objects/text.h"

#include <stdio.h>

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

const struct function *v8_regexp_pattern(const struct engine *engine, struct code_unit *unit,
                                         uint64_t argument)
{
    static const char letters[] = "gimyusldv";
    enum { LONGEST_PATTERN = 120 };
    const struct heap *heap = &engine->heap;
    uint64_t flags, source = find_source(heap, unit, argument, &flags);
    char pattern[LONGEST_PATTERN], name[LONGEST_PATTERN + 32];
    v8_string_text(heap, source, pattern, sizeof pattern);
    if (!*pattern)
        return unit->pattern;
    bool is_cut = strlen(pattern) < v8_string_length(heap, source);
    size_t length = (size_t)snprintf(name, sizeof name, "/%s%s/", pattern, is_cut ? "…" : "");
    for (size_t i = 0; letters[i]; i++)
        if ((uint32_t)smi_value(flags) >> i & 1)
            name[length++] = letters[i];
    name[length] = '\0';
    return unit->pattern =
               store_function(engine->store, (struct function){.name = name, .is_builtin = true});
}
