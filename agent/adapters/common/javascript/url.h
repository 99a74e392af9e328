/* The URLs that name scripts, source maps and the sources in them. */
#ifndef JAVASCRIPT_URL_H
#define JAVASCRIPT_URL_H

#include <stdbool.h>
#include <stddef.h>

bool url_has_scheme(const char *url);
bool url_is_data(const char *url);

/* Gives the path that a URL means, seen from the file `base`, which may be NULL. A URL with another
 * scheme than file: stays one, but loses what may be secret: its user, password, query and data.
 * No file is looked at. The caller frees the result, which is NULL when out of memory. */
char *url_resolve(const char *base, const char *url);

/* These decode in place, add no NUL, and return the new length. */
size_t url_decode_percents(char *text, size_t length);
size_t url_decode_base64(char *text, size_t length);

/* The value of a digit of base 64, or -1. A map writes its numbers in these digits too. */
static inline int base64_digit(int character)
{
    if (character >= 'A' && character <= 'Z')
        return character - 'A';
    if (character >= 'a' && character <= 'z')
        return character - 'a' + 26;
    if (character >= '0' && character <= '9')
        return character - '0' + 52;
    return character == '+' ? 62 : character == '/' ? 63 : -1;
}

#endif
