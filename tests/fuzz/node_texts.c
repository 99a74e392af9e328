/* The texts that Node's adapter and reader take from a program: a source map, the URL that names
 * one, and a line of V8's log or trace. */
#include "agent/adapters/node/inside/deopts.h"
#include "agent/adapters/node/source/script.h"

#include <stdlib.h>
#include <string.h>

struct input {
    const uint8_t *data;
    size_t size;
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static char *copy_of(const struct input *input)
{
    char *copy = calloc(input->size + 1, 1);
    if (!copy)
        abort();
    return memcpy(copy, input->data, input->size);
}

/* Every file holds the input. A path that is not absolute would depend on the probe's folder. */
static char *read_file(void *input, const char *path, size_t limit, size_t *size)
{
    if (*path != '/')
        abort();
    *size = ((struct input *)input)->size;
    return *size <= limit ? copy_of(input) : NULL;
}

static void look_up_places(struct input *input, const char *name, char *map_url)
{
    enum { LINES = 8, COLUMNS = 16 };
    struct map_loader loader = {.read_file = read_file, .data = input};
    struct script script;
    v8_script_init(&script, name);
    script.map_url = map_url;
    script.length = LINES * COLUMNS;
    for (uint32_t line = 0; line < LINES; line++)
        v8_script_add_line(&script, line * COLUMNS);
    for (uint32_t offset = 0; offset < script.length; offset++) {
        struct place place = v8_script_place(&script, &loader, offset);
        if (place.line == 0 || (place.file && strlen(place.file) > input->size + 4096))
            abort();
    }
    v8_script_free(&script);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct input input = {data, size};
    char *text = copy_of(&input);
    look_up_places(&input, "file:///app/out/main.js", strdup("main.js.map"));
    look_up_places(&input, text, copy_of(&input));

    struct deopt deopt;
    if (deopt_parse(text, &deopt) && strchr(deopt.reason, ','))
        abort();
    if (deopt_parse_bailout(text, &deopt) && strstr(deopt.reason, "): begin"))
        abort();
    free(text);
    return 0;
}
