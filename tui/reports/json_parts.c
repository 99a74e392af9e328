#include "tui/reports/json_parts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

json_object *json_object_in(json_object *array)
{
    json_object *object = must(json_object_new_object());
    json_object_array_add(array, object);
    return object;
}

json_object *json_object_under(json_object *object, const char *key)
{
    json_object *inner = must(json_object_new_object());
    json_object_object_add(object, key, inner);
    return inner;
}

json_object *json_array_under(json_object *object, const char *key)
{
    json_object *array = must(json_object_new_array());
    json_object_object_add(object, key, array);
    return array;
}

static void put(json_object *object, const char *key, json_object *value)
{
    if (json_object_object_get_ex(object, key, NULL))
        json_object_put(value);
    else
        json_object_object_add(object, key, must(value));
}

void json_put_text(json_object *object, const char *key, const char *text)
{
    if (text)
        put(object, key, json_object_new_string(text));
}

/* Given as digits, since json-c has no integer that holds both the signed and the unsigned. */
void json_put_whole(json_object *object, const char *key, wide value)
{
    put(object, key, json_object_new_double_s((double)value, format_digits(value).text));
}

void json_put_real(json_object *object, const char *key, double value)
{
    char digits[32];
    snprintf(digits, sizeof digits, "%.15g", value);
    if (isfinite(value))
        put(object, key, json_object_new_double_s(value, digits));
}

void json_put_quantity(json_object *object, const char *key, struct quantity quantity)
{
    if (quantity.form == QUANTITY_WHOLE)
        json_put_whole(object, key, quantity.whole);
    else if (quantity.form != QUANTITY_ABSENT)
        json_put_real(object, key, quantity.real);
}

void json_put_flag(json_object *object, const char *key, bool flag)
{
    put(object, key, json_object_new_boolean(flag));
}

static bool is_whole_number(const char *text)
{
    text += *text == '-';
    return *text && !text[strspn(text, "0123456789")];
}

/* A name is always text, so that every table's rows can be read alike. */
void json_put_label(json_object *object, const struct label_column *column, const char *text)
{
    if (text && column->type == LABEL_FLAG)
        json_put_flag(object, column->name, strcmp(text, "true") == 0);
    else if (text && column->type == LABEL_NUMBER && strcmp(column->name, "name") != 0 &&
             is_whole_number(text))
        json_put_whole(object, column->name,
                       *text == '-' ? (wide)strtoll(text, NULL, 10)
                                    : (wide)strtoull(text, NULL, 10));
    else
        json_put_text(object, column->name, text);
}

void json_put_place(json_object *object, const char *function, struct place place)
{
    json_put_text(object, "function", function);
    json_put_text(object, "file", place.file);
    if (place.line)
        json_put_whole(object, "line", place.line);
}

void json_emit(FILE *out, json_object *value, bool is_open)
{
    size_t size;
    const char *text = json_object_to_json_string_length(
        value, JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE, &size);
    const unsigned char *at = must((void *)text), *end = at + size - is_open;
    /* JSON allows DEL and the C1 controls as they are, but a terminal would obey them. */
    for (; at < end; at++) {
        if (*at == 0x7f || (*at == 0xc2 && at[1] < 0xa0))
            fprintf(out, "\\u%04x", *at == 0x7f ? *at : *++at);
        else
            putc_unlocked(*at, out);
    }
    json_object_put(value);
}
