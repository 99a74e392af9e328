#include "classes.h"

#include "agent/adapters/common/javascript/names.h"

#include "agent/adapters/common/javascript/records.h"
#include <search.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_BYTES = 2 << 20 };

struct script {
    struct script_key {
        uint64_t provider, characters, length;
    } key;
    struct js_methods methods;
    bool is_counted;
};

static int compare_scripts(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct script_key));
}

static void free_script(void *script)
{
    free(((struct script *)script)->methods.items);
    free(script);
}

void jsc_classes_clear(struct jsc_classes *classes)
{
    tdestroy(classes->scripts, free_script);
    *classes = (struct jsc_classes){0};
}

void jsc_add_class(struct jsc_classes *classes, const struct jsc_memory *memory,
                   const struct jsc_function *function, char *name, size_t size)
{
    struct js_text text = jsc_function_script(memory, function);
    if (function->is_script || function->is_builtin || *name == '<' || text.length == 0)
        return;
    if (classes->bytes > MOST_BYTES)
        jsc_classes_clear(classes);
    struct script_key key = {function->provider, text.string, text.length};
    struct script *script =
        js_record(&classes->scripts, &key, sizeof key, sizeof *script, compare_scripts);
    if (!script)
        return;
    classes->bytes += script->is_counted ? 0 : 2 * sizeof *script;
    script->is_counted = true;
    classes->bytes +=
        js_add_class(&script->methods, text,
                     jsc_u32(memory, function->block.executable + EXECUTABLE_START), name, size);
}
