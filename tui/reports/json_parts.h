/* Small steps on top of json-c, for the report and the diff. */
#ifndef TUI_JSON_PARTS_H
#define TUI_JSON_PARTS_H

#include "tui/model/names.h"

#include <json.h>
#include <stdio.h>

/* Each makes an empty object or array, and adds it to another. */
json_object *json_object_in(json_object *array);
json_object *json_object_under(json_object *object, const char *key);
json_object *json_array_under(json_object *object, const char *key);

/* Each adds nothing for a value that is absent, or under a key that is taken. */
void json_put_text(json_object *object, const char *key, const char *text);
void json_put_whole(json_object *object, const char *key, wide value);
void json_put_real(json_object *object, const char *key, double value);
void json_put_quantity(json_object *object, const char *key, struct quantity quantity);
void json_put_flag(json_object *object, const char *key, bool flag);
void json_put_label(json_object *object, const struct label_column *column, const char *text);
void json_put_place(json_object *object, const char *function, struct place place);

/* Writes a value and frees it. With `is_open`, an object's closing brace is left to the caller,
 * who can then stream a million rows into it without holding them. */
void json_emit(FILE *out, json_object *value, bool is_open);

#endif
