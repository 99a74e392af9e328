/* Where a release of PHP keeps what the reader needs. */
#ifndef PHP_LAYOUT_H
#define PHP_LAYOUT_H

#include "agent/adapters/php/objects/opcache.h"

/* These are the same in all of PHP 8. */
enum {
    FUNCTION_TYPE = 0,
    FUNCTION_NAME = 8,
    FUNCTION_CLASS = 16,
    FUNCTION_HEAD = 216, /* bytes that hold all that is read of a function */
    CLASS_NAME = 8,

    /* A zend_execute_data, which its arguments follow. */
    FRAME_INSTRUCTION = 0,
    FRAME_FUNCTION = 24,
    FRAME_THIS = 32,
    FRAME_FLAGS = 40,
    FRAME_CALLER = 48,
    FRAME_SIZE = 80,
    FRAME_IS_CLOSURE = 1 << 22,

    GENERATOR_FRAME = 56,
    LINK_TO_PLACEHOLDER = 32 /* from a generator's pointer to the one that it waits for */
};

/* A zend_op. A jump has its distance in bytes in an operand. The JIT changes `handler`, so a
 * copy does not have the present one. */
struct instruction {
    uint64_t handler;
    int32_t operands[2];
    uint32_t result, extended, line;
    uint8_t opcode, types[3];
};

/* These fields of the executor's globals lie together. */
struct executor {
    uint64_t stack_top, stack_end, stack_page, page_size, frame;
};

struct release {
    uint32_t api;                                                          /* ZEND_MODULE_API_NO */
    uint16_t instruction_count, instructions, file, first_line, extension; /* in a function */
    uint16_t trace_distance;                                               /* in its extension */
    uint16_t trace_size;
};

struct layout {
    struct target *target;
    struct module *module;
    const struct release *release; /* or NULL if it is not known */
    char version[24];
    struct span interpreter;
    uint64_t opcode_names, frameless_functions;

    /* These are 0 until PHP has set them up. The first is read while capturing. */
    _Atomic uint64_t executor;
    uint64_t settings; /* the hash table of php.ini's entries */

    struct opcache opcache;
    struct copies heads, instructions;
};

/* Gives the program or library that holds PHP, unless that is built for threads. */
struct module *php_module(struct target *target);

void php_layout_open(struct layout *layout, struct target *target);

/* Looks for what is still missing. */
void php_layout_complete(struct layout *layout);

/* Gives an opcode's name without "ZEND_", or NULL. */
const char *php_layout_opcode_name(const struct layout *layout, uint8_t opcode);

#endif
