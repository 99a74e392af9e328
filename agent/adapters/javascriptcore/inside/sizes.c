#include "sizes.h"

#include "parse.h"

#include <jittop.h>
#include <stdio.h>
#include <string.h>

struct text_stream {
    struct stream stream;
    size_t length;
    char text[8192]; /* a hundred profiles; there are about twenty */
};

static void text_print(struct stream *stream, const char *format, va_list arguments)
{
    struct text_stream *out = (struct text_stream *)stream;
    vsnprintf(out->text + out->length, sizeof out->text - out->length, format, arguments);
    out->length += strlen(out->text + out->length);
}

static const struct stream_methods text_methods = {
    .print = text_print,
    .flush = stream_do_nothing,
    .begin = stream_itself,
    .end = stream_do_nothing,
};

struct sizes sizes_refresh(const struct library *library)
{
    struct stream_table table = library_stream_table(library, &text_methods);
    struct text_stream out = {.stream = {&table}};
    library->dump_sizes((struct optional_stream){&out.stream, true});

    struct sizes sizes = {0};
    struct profile profile;
    for (const char *rest = out.text; parse_profile(&rest, &profile);) {
        if (!strcmp(profile.name, "Total"))
            continue;
        jittop_code_set(profile.name, profile.bytes, profile.count);
        sizes.profiles++;
        sizes.bytes += profile.bytes;
    }
    return sizes;
}
