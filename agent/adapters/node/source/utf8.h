/* Turns the UTF-16 of JavaScript and of JSON's escapes into UTF-8. */
#ifndef NODE_UTF8_H
#define NODE_UTF8_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* It leaves room for a NUL, and drops everything from the first character that does not fit. */
struct utf8_writer {
    char *text;
    size_t size, length;
    uint16_t lead; /* the first half of a surrogate pair */
    bool is_full;
};

void utf8_add_byte(struct utf8_writer *writer, uint8_t byte);

/* Half of a pair is dropped if it stands alone. */
void utf8_add_unit(struct utf8_writer *writer, uint16_t unit);

#endif
