/* The texts that Node's adapter and reader take from a program: a script, a source map, the URL
 * that names one, and a line of V8's log or trace. */
#include "agent/adapters/node/inside/deopts.h"
#include "agent/adapters/node/source/script.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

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
static int open_file(void *data, const char *path)
{
    const struct input *input = data;
    int file = memfd_create("map", 0);
    if (*path != '/' || write(file, input->data, input->size) < 0)
        abort();
    return file;
}

static size_t read_text(void *text, size_t offset, char *bytes, size_t size)
{
    size_t length = 0;
    for (size_t end = strlen(text); length < size && offset + length < end; length++)
        bytes[length] = ((const char *)text)[offset + length];
    return length;
}

static void look_up_places(struct input *input, const char *name, char *map_url)
{
    enum { LINES = 8, COLUMNS = 16, ROOM = 1 << 20 };
    struct map_loader loader = {.open_file = open_file, .data = input, .room = ROOM};
    struct script script;
    v8_script_init(&script, name);
    script.lines.length = LINES * COLUMNS;
    for (uint32_t line = 0; line < LINES; line++)
        v8_script_add_line(&script, line * COLUMNS);
    for (size_t i = 0; i < input->size; i++)
        script.digest = v8_script_digest(script.digest, input->data[i]);
    v8_script_set_map(&script, &(struct text_stream){.read = read_text, .data = map_url}, ROOM);
    for (uint32_t offset = 0; offset < script.lines.length; offset++) {
        struct place place = v8_script_place(&script, &loader, offset);
        if (place.line == 0 || (place.file && strlen(place.file) > input->size + 4096))
            abort();
    }
    v8_script_free(&script);
}

static bool read_units(const void *data, uint64_t string, uint32_t start, uint16_t *units,
                       uint32_t count)
{
    const struct input *input = data;
    if (string || (uint64_t)start + count > input->size)
        abort();
    for (uint32_t i = 0; i < count; i++)
        units[i] = input->data[start + i];
    return true;
}

static void name_methods(const struct input *input)
{
    struct js_methods methods = {0};
    for (uint32_t offset = 0; offset < input->size; offset++) {
        char name[16] = "get total";
        js_add_class(&methods, (struct js_text){read_units, input, 0, (uint32_t)input->size},
                     offset, name, sizeof name);
        if (!strstr(name, "total"))
            abort();
    }
    free(methods.items);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct input input = {data, size};
    char *text = copy_of(&input);
    look_up_places(&input, "file:///app/out/main.js", (char[]){"main.js.map"});
    look_up_places(&input, text, text);
    name_methods(&input);

    struct deopt deopt;
    if (deopt_parse(text, &deopt) && strchr(deopt.reason, ','))
        abort();
    if (deopt_parse_bailout(text, &deopt) && strstr(deopt.reason, "): begin"))
        abort();
    free(text);
    return 0;
}
