/* Where each release of CRuby keeps what the reader needs, on x86-64. A Ruby's own headers declare
 * none of it, so every use checks what it finds there. */
#ifndef RUBY_LAYOUT_H
#define RUBY_LAYOUT_H

#include "agent/probe/reader.h"

/* These hold for every release. An iseq is the bytecode of one method, block or file. */
enum {
    OBJECT_TYPE_MASK = 0x1f,
    OBJECT_PLAIN = 0x01,
    OBJECT_STRING = 0x05,
    OBJECT_ARRAY = 0x07,
    OBJECT_LAYOUT_FLAG = 1 << 13, /* An Array holds its items itself, and a String does not. */

    STRING_LENGTH = 0x10,
    STRING_POINTER = 0x18,
    ARRAY_ITEMS = 0x10,
    ARRAY_POINTER = 0x20,

    ISEQ_FLAGS_MASK = 0xf01f,
    ISEQ_FLAGS = 0x701a,
    ISEQ_SIZE = 40,
    ISEQ_BODY = 0x10,

    BODY_CODE_WORDS = 0x04,
    BODY_CODE = 0x08,
    BODY_PATH = 0x40,
    BODY_LABEL = 0x50,

    FRAME_PC = 0x00,
    FRAME_ISEQ = 0x10,
    FRAME_SELF = 0x18,

    /* A context is the state of one fiber. Its frames grow down from the end of its stack. */
    CONTEXT_STACK = 0x00,
    CONTEXT_STACK_WORDS = 0x08,
    CONTEXT_FRAME = 0x10,

    /* The interpreter and both JITs keep these in registers that calls preserve. */
    INTERPRETER_PC = R14,
    INTERPRETER_FRAME = R15,
    COMPILED_FRAME = R13
};

struct ruby_layout {
    int release; /* 304 for Ruby 3.4 */

    uint32_t string_bytes; /* in a String that holds its bytes itself */
    uint32_t frame_size;

    uint32_t body_lines; /* The entries, their number and their index follow one another. */
    uint32_t body_entry; /* The address of its machine code, which the count of calls follows. */
    uint32_t body_yjit_data, body_zjit_data;

    uint32_t heap_page_size;
    uint32_t page_start, page_list;

    uint64_t call_threshold; /* unless an option sets another */
};

/* What every part of the reader knows of the Ruby that it reads. */
struct ruby {
    struct target *target;
    struct module *module;
    const struct ruby_layout *layout;
};

/* Gives NULL for a release that is not known. */
const struct ruby_layout *ruby_layout_of(int release);

/* Returns a copy of a section of Ruby's module, which a NUL follows, for the caller to free. */
void *ruby_read_section(const struct ruby *ruby, const char *name, size_t *size);

#endif
