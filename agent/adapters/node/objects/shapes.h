/* Reads the shapes of objects, which V8 calls maps, and the hash tables that stand in for them. */
#ifndef NODE_SHAPES_H
#define NODE_SHAPES_H

#include "agent/adapters/node/objects/heap.h"

enum { PROPERTY_SIZE = 40 };

/* Says whether this is the shape of objects that a program can see. */
bool v8_is_shape(const struct heap *heap, uint64_t map);
bool v8_is_dictionary(const struct heap *heap, uint64_t map);

/* Gives the SharedFunctionInfo of the constructor that made objects of this shape. */
uint64_t v8_shape_constructor(const struct heap *heap, uint64_t map);
uint64_t v8_shape_prototype(const struct heap *heap, uint64_t map);

/* A name is a string of which V8 has only one, so equal names have equal addresses. */
uint32_t v8_shape_property_count(const struct heap *heap, uint64_t map);
uint64_t v8_shape_property(const struct heap *heap, uint64_t map, uint32_t index);

/* Writes a name that looks as if it were in the source, and returns false for one that may be the
 * program's data. */
bool v8_write_property(const struct heap *heap, uint64_t name, char text[PROPERTY_SIZE]);

enum dictionary_reason {
    DICTIONARY_UNEXPLAINED,
    DICTIONARY_WITHOUT_PROTOTYPE,
    DICTIONARY_AFTER_DELETE,
    DICTIONARY_WITH_ACCESSOR,
    DICTIONARY_OF_MANY_KEYS,
    DICTIONARY_REASONS
};

/* Tells from its traces what made an object a dictionary. `accessor` gets the name of one. */
enum dictionary_reason v8_explain_dictionary(const struct heap *heap, uint64_t object,
                                             uint64_t *accessor);

#endif
