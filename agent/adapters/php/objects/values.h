/* PHP's strings and hash tables. */
#ifndef PHP_VALUES_H
#define PHP_VALUES_H

#include "agent/probe/target/target.h"

enum { TYPE_STRING = 6 }; /* In a value, this alone is the type of a string that is never freed. */

/* A zval. */
struct value {
    uint64_t pointer;
    uint32_t type, next;
};

/* Gives the store's copy of a zend_string up to its first NUL, or NULL if that is none or empty. */
const char *php_string_text(struct target *target, uint64_t string);

/* Gives the pointer that a hash table has under a key, or 0. */
uint64_t php_table_find(struct target *target, uint64_t table, const char *key);

#endif
