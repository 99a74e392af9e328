/* Where V8 keeps things. Node exports most of this as constants named v8dbg_*. The rest is a row
 * for each range of releases. Every object that is read by these offsets has its type checked. */
#ifndef NODE_LAYOUT_H
#define NODE_LAYOUT_H

#include <stdbool.h>
#include <stdint.h>

/* A release of V8 as one number: 11.3, which Node 20 has, is 1103. */
enum { V8_OF_NODE_18 = 1002, V8_OF_NODE_20 = 1103, V8_NEWEST_KNOWN = 1406 };

/* These offsets, of a feedback vector and its cell, are the same in every release. */
enum { CELL_VALUE = 8, VECTOR_LENGTH = 8, VECTOR_FUNCTION = 24 };

/* So are these, of a script. */
enum {
    SCRIPT_SOURCE = 8,
    SCRIPT_NAME = 16,
    SCRIPT_FIRST_LINE = 24,
    SCRIPT_ID = 64,
    SCRIPT_MAKER = 72
};

/* Offsets are in bytes from the start of an object. */
struct layout {
    int32_t release;

    int32_t bytecode_type, code_type, stream_type, interpreter_data_type, function_type;
    int32_t scope_type, script_type, wrapper_type, map_type, object_type, array_type;
    int32_t closure_type, vector_type, typed_array_type, weak_array_type;
    int32_t oddball_type, accessor_type, property_cell_type, regexp_data_type;

    int32_t closure_function; /* from a JSFunction to its SharedFunctionInfo */
    int32_t closure_cell;     /* and to the cell that holds its feedback vector */
    int32_t vector_slots;
    int32_t function_scope, function_script;
    int32_t scope_variables; /* the index of a ScopeInfo's first slot that may be absent */
    int32_t script_map_url;
    int32_t bytecode_positions, bytecode_constants, bytecode_start;
    int32_t first_register; /* the slot of the interpreter's r0, in words from the frame pointer */
    int32_t descriptors_start; /* in the array of the properties of a shape */
    int32_t dictionary_bit;    /* of a map's third bit field */

    /* Machine code follows the header of an InstructionStream, which points to its Code. Node 18
     * has one object for both. */
    int32_t stream_header;
    int32_t stream_relocations; /* 0 where the Code has them */
    int32_t code_data, code_positions, code_flags, code_size;
    int32_t baseline_kind;        /* the kind of Sparkplug's code */
    int32_t kinds_from_regexp;    /* how much lower that of a regular expression's is */
    int32_t has_unsigned_offsets; /* in tables of source positions */

    /* The size of the header of Maglev's table of calls, or 0 if it is not known. */
    int32_t safepoints_header;

    /* These are indexes into the deoptimisation data of optimised code. */
    int32_t literals_index, id_index, function_index, inlinings_index;

    int32_t frame_function, frame_bytecode, frame_offset; /* from the frame pointer */
    int32_t wasm_frame;                                   /* the type that marks such a frame */
};

/* V8 lists its flags in an array of these. All but the type are addresses. */
struct flag {
    uint64_t type, name, value, default_value, other_fields[3];
};

/* Gives the 32 bits at an exported symbol, or returns false. */
typedef bool layout_lookup(void *data, const char *symbol, int32_t *value);

/* Returns NULL, or a phrase that says what keeps this V8 from being read. */
const char *v8_load_layout(struct layout *layout, layout_lookup *lookup, void *data);

#endif
