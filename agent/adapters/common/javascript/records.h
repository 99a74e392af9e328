/* Keeps records in a tree of tsearch, for code that also runs inside a program, where running out
 * of memory must not end it. */
#ifndef JAVASCRIPT_RECORDS_H
#define JAVASCRIPT_RECORDS_H

#include <search.h>
#include <stdlib.h>
#include <string.h>

/* Gives the record that equals the key. If there is none, it adds one of `size` bytes that begins
 * with the key and is zero after it. Gives NULL when out of memory. */
static inline void *js_record(void **tree, const void *key, size_t key_size, size_t size,
                              int (*compare)(const void *, const void *))
{
    void **found = tfind(key, tree, compare);
    if (found)
        return *found;
    void *record = calloc(1, size);
    if (record && tsearch(memcpy(record, key, key_size), tree, compare))
        return record;
    free(record);
    return NULL;
}

#endif
