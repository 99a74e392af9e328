/* A function goes by "name#hash", which must be the same from inside and from outside. */
#ifndef JITTOP_JAVASCRIPTCORE_NAME_H
#define JITTOP_JAVASCRIPTCORE_NAME_H

#include <string.h>

enum { MOST_NAME = 200, HASH_LENGTH = 6, NAME_SIZE = MOST_NAME + 16 };

/* Cuts a long name at a whole character, so that its hash and its place still fit in a label. */
static inline void jsc_name_shorten(char *name)
{
    if (strlen(name) <= MOST_NAME)
        return;
    size_t length = MOST_NAME - strlen("...");
    while (length > 0 && (name[length] & 0xc0) == 0x80)
        length--;
    memcpy(name + length, "...", sizeof "...");
}

#endif
