/* Reads Ruby's values: strings, arrays, the names of ids, and the names of classes. */
#ifndef RUBY_VALUES_H
#define RUBY_VALUES_H

#include "../layout.h"

/* The VM's internal objects share one type, and are told apart by further bits. */
enum value_type {
    TYPE_OBJECT = 0x01,
    TYPE_CLASS = 0x02,
    TYPE_MODULE = 0x03,
    TYPE_STRING = 0x05,
    TYPE_REGEXP = 0x06,
    TYPE_ARRAY = 0x07,
    TYPE_DATA = 0x0c,
    TYPE_INCLUDED_MODULE = 0x1c,
    TYPE_INTERNAL = 0x1a,
    TYPE_SPECIAL_VARIABLES = 0x201a,
    TYPE_METHOD = 0x601a,
    TYPE_ISEQ = 0x701a
};

/* Gives 0 for what is no object. */
uint32_t ruby_type_of(const struct ruby *ruby, uint64_t value);

/* Gives where a String's bytes are, or an empty span. */
struct span ruby_string_bytes(const struct ruby *ruby, uint64_t string);

/* Gives 0 if it is no Array, or a shorter one. */
uint64_t ruby_array_item(const struct ruby *ruby, uint64_t array, uint64_t index);

/* Sets `symbols` once Ruby has its table of names, with or without the module's symbols. */
void ruby_find_symbols(struct ruby *ruby);

/* These give the store's texts, or NULL. An anonymous class has no name. */
const char *ruby_string(const struct ruby *ruby, uint64_t string);
const char *ruby_id_name(const struct ruby *ruby, uint64_t id);
const char *ruby_class_name(const struct ruby *ruby, uint64_t class);

bool ruby_is_singleton(const struct ruby *ruby, uint64_t class);

/* Gives what precedes the name of a method of this class: "Cart#", "Cart." or "". */
const char *ruby_method_prefix(const struct ruby *ruby, uint64_t class);

#endif
