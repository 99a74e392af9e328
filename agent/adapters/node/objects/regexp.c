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

const struct function *v8_regexp_function(struct sources *sources, struct code_unit *unit,
                                          struct regexp_call call, uint64_t caller)
{
    const struct engine *engine = sources->engine;
    uint64_t flags, source = find_source(&engine->heap, unit, call.regexp, &flags);
    char text[PATTERN_SIZE];
    if (v8_string_length(&engine->heap, source) > 0)
        unit->pattern = store_function(
            engine->store,
            (struct function){.name = v8_name_pattern(sources, call.isolate, caller, source,
                                                      (uint32_t)smi_value(flags), text),
                              .is_builtin = true});
    return unit->pattern;
}
