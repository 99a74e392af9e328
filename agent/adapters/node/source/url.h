/* The URLs that name scripts, source maps and the sources in them. */
#ifndef NODE_URL_H
#define NODE_URL_H

#include <stdbool.h>

bool url_is_file(const char *url);

/* Gives the path that a URL means, seen from the file `base`, which may be NULL. A URL with another
 * scheme than file: stays as it is. No file is looked at. The caller frees the result, which is
 * NULL when out of memory. */
char *url_resolve(const char *base, const char *url);

/* Replaces a data: URL by the text that it holds. Returns false for any other URL. */
bool url_decode_data(char *url);

/* The value of a digit of base 64, or -1. A map writes its numbers in these digits too. */
int base64_digit(char character);

#endif
