/* Reads structures, which say what properties an object has and where. */
#ifndef JITTOP_JAVASCRIPTCORE_SHAPES_H
#define JITTOP_JAVASCRIPTCORE_SHAPES_H

#include "../vm.h"

struct jsc_property {
    uint64_t name; /* a string */
    uint32_t offset;
    uint8_t attributes;
};

typedef VECTOR(struct jsc_property) jsc_properties;

/* These give 0 unless there is a structure with this id, or a live cell at this address. */
uint64_t jsc_structure_with_id(struct jsc_vm *vm, uint32_t id);
uint64_t jsc_structure_of(struct jsc_vm *vm, uint64_t cell);

/* Gives a structure's properties in the order of their offsets, for the caller to free. There are
 * none if they cannot be told. */
jsc_properties jsc_structure_properties(struct jsc_vm *vm, uint64_t structure);

uint64_t jsc_property_value(const struct jsc_vm *vm, uint64_t object, struct jsc_property property);

/* Writes a structure as in "Point {x, y}". Returns false if its properties cannot be told. */
bool jsc_structure_describe(struct jsc_vm *vm, uint64_t structure, char *text, size_t size);

#endif
