#include "agent/adapters/node/source/json.h"

#include "agent/adapters/node/source/url.h"
#include "agent/adapters/node/source/utf8.h"

#include <string.h>

static bool is_separator(char character)
{
    return (unsigned char)character <= ' ' || character == ',' || character == ':';
}

static const char *skip_separators(const char *at, const char *end)
{
    while (at < end && is_separator(*at))
        at++;
    return at;
}

/* These two return where the value at `at` ends, or NULL if it does not. */
static const char *end_of_string(const char *at, const char *end)
{
    while ((at = memchr(at + 1, '"', (size_t)(end - at - 1)))) {
        const char *escape = at;
        while (escape[-1] == '\\')
            escape--;
        if ((at - escape) % 2 == 0)
            return at + 1;
    }
    return NULL;
}

static const char *end_of_value(const char *at, const char *end)
{
    size_t depth = 0;
    while (at && at < end) {
        bool is_closing = *at == ']' || *at == '}';
        if (depth == 0 && (is_closing || is_separator(*at)))
            return at;
        depth += (size_t)(*at == '[' || *at == '{') - is_closing;
        at = *at == '"' ? end_of_string(at, end) : at + 1;
        if (depth == 0 && at && (is_closing || at[-1] == '"'))
            return at;
    }
    return NULL;
}

struct json json_open(struct json value, char bracket)
{
    const char *at = skip_separators(value.at, value.end);
    return (struct json){at < value.end && *at == bracket ? at + 1 : value.end, value.end};
}

bool json_next(struct json *rest, struct json *value)
{
    const char *at = skip_separators(rest->at, rest->end), *end = end_of_value(at, rest->end);
    if (!end || end == at)
        return false;
    *value = (struct json){at, end};
    rest->at = end;
    return true;
}

static bool is_string(struct json value)
{
    return value.end - value.at >= 2 && *value.at == '"';
}

bool json_equals(struct json value, const char *text)
{
    size_t length = strlen(text);
    return is_string(value) && (size_t)(value.end - value.at) == length + 2 &&
           memcmp(value.at + 1, text, length) == 0;
}

/* `at` follows a backslash. Returns the last character of the escape. */
static const char *add_escape(struct utf8_writer *writer, const char *at, const char *end)
{
    static const char letters[] = "bfnrt", meanings[] = "\b\f\n\r\t";
    if (*at != 'u') {
        const char *letter = memchr(letters, *at, strlen(letters));
        utf8_add_byte(writer, (uint8_t)(letter ? meanings[letter - letters] : *at));
        return at;
    }
    int unit = 0;
    for (int i = 0; i < 4 && at + 1 < end && hex_digit(at[1]) >= 0; i++)
        unit = unit * 16 + hex_digit(*++at);
    utf8_add_unit(writer, (uint16_t)unit);
    return at;
}

bool json_string(struct json value, char *text, size_t size)
{
    *text = '\0';
    if (!is_string(value))
        return false;
    struct utf8_writer writer = {.text = text, .size = size};
    for (const char *at = value.at + 1, *end = value.end - 1; at < end; at++) {
        if (*at == '\\')
            at = add_escape(&writer, at + 1, end);
        else
            utf8_add_byte(&writer, (uint8_t)*at);
    }
    text[writer.is_full ? 0 : writer.length] = '\0';
    return !writer.is_full;
}
