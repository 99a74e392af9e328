/* Picks values out of JSON in place, with no tree and no allocation. A map is mostly the text of
 * its sources, which this only steps over. */
#ifndef NODE_JSON_H
#define NODE_JSON_H

#include <stdbool.h>
#include <stddef.h>

/* The text of one value, or what is left of an object's or array's. */
struct json {
    const char *at, *end;
};

/* Gives the inside of an object or array, by its opening bracket. It is empty for other values. */
struct json json_open(struct json value, char bracket);

/* Takes the next value from that. In an object, keys and values take turns. */
bool json_next(struct json *rest, struct json *value);

/* Whether a value is this string, written without escapes. */
bool json_equals(struct json value, const char *text);

/* Writes a string in UTF-8. Gives "" and false if the value is no string or does not fit. */
bool json_string(struct json value, char *text, size_t size);

#endif
