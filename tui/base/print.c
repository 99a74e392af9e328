#include "tui/base/print.h"

#include "tui/base/text.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

void print_line(FILE *out, const char *format, ...)
{
    char *line;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&line, format, arguments);
    va_end(arguments);
    replace_text(&line, text_printable(must(length < 0 ? NULL : line), output_is_ascii()));
    fprintf(out, "%s\n", line);
    free(line);
}

size_t wrap_length(const char *text, int width)
{
    const char *at = text, *space = NULL;
    while (*at) {
        const char *before = at;
        space = *at == ' ' && at > text ? at : space;
        width -= text_next_glyph(&at, output_is_ascii()).width;
        if (width < 0 && before > text)
            return (size_t)((space ? space : before) - text);
    }
    return (size_t)(at - text);
}

void print_paragraph(FILE *out, const char *indent, const char *text)
{
    enum { WIDTH = 80 };
    for (size_t length; *text; text += length + strspn(text + length, " ")) {
        length = wrap_length(text, WIDTH - (int)strlen(indent));
        print_line(out, "%s%.*s", indent, (int)length, text);
    }
}
