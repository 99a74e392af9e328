/* Where each release of CRuby keeps what the reader needs. A Ruby's own headers declare little of
 * it, so every use checks what it finds there. */
#ifndef RUBY_LAYOUT_H
#define RUBY_LAYOUT_H

#include "agent/adapters/common/declare.h"
#include "agent/probe/kit/store.h"
#include "agent/probe/reader.h"

/* These hold for every release. */
enum {
    LOWEST_OBJECT = 1 << 20, /* No smaller number is an address. */
    OBJECT_CLASS = 0x08,
    OBJECT_LAYOUT_FLAG = 1 << 13, /* An Array holds its items itself, and a String does not. */

    STRING_LENGTH = 0x10,
    STRING_POINTER = 0x18,
    ARRAY_ITEMS = 0x10,
    ARRAY_LENGTH = 0x10,
    ARRAY_POINTER = 0x20,
    REGEXP_PROGRAM = 0x10,
    REGEXP_SOURCE = 0x18,

    /* An iseq is the bytecode of one method, block or file. */
    ISEQ_BODY = 0x10,
    BODY_TYPE = 0x00,
    BODY_CODE_WORDS = 0x04,
    BODY_CODE = 0x08,
    BODY_PATH = 0x40,
    BODY_BASE_LABEL = 0x48,
    BODY_LABEL = 0x50,
    BODY_FIRST_LINE = 0x58,

    METHOD_CLASS = 0x08,
    METHOD_DEFINITION = 0x10,
    DEFINITION_CODE = 0x08, /* an iseq, or a C function */
    DEFINITION_NAME = 0x20,

    /* An environment holds a frame's variables, and ends with these three words. */
    ENV_METHOD = -0x10,
    ENV_OUTER = -0x08,
    ENV_FLAGS = 0x00,
    ENV_IS_OUTERMOST = 0x02,
    ENV_IS_CALLED_FROM_C = 0x20,
    ENV_KIND_MASK = 0x7fff0001,
    ENV_KIND_C_METHOD = 0x55550001,

    /* A context is the state of one fiber. Its frames grow down from the end of its stack, and
     * their values up from the start. */
    CONTEXT_STACK = 0x00,
    CONTEXT_STACK_WORDS = 0x08,
    CONTEXT_FRAME = 0x10,
    CONTEXT_FIBER = 0x28,
    CONTEXT_THREAD = 0x30,
    FIBER_CONTEXT = 0x50,

    THREAD_RACTOR = 0x18,
    THREAD_VM = 0x20,
    VM_RACTORS = 0x08,
    VM_MAIN_RACTOR = 0x20,
    VM_MAIN_THREAD = 0x28
};

struct ruby_layout {
    int release; /* 304 for Ruby 3.4 */

    uint32_t string_bytes;  /* in a String that holds its bytes itself */
    uint32_t last_operator; /* The ids up to this one are their own serial numbers. */
    uint32_t singleton_flag;
    uint32_t class_name, class_attached; /* or 0 where they are among its variables */
    uint32_t frame_size;

    uint32_t body_lines;  /* The entries, their number and their index follow one another. */
    uint32_t body_method; /* the iseq of the method or the file that a block is in */
    uint32_t body_entry;  /* The address of its machine code, which the count of calls follows. */
    uint32_t body_yjit_data, body_zjit_data;
    uint64_t call_threshold; /* unless an option sets another */

    uint32_t context_native_stack; /* its start, its end and its size */
    uint32_t fiber_resumer;        /* which the fiber that it has resumed follows */
    uint32_t thread_context, thread_mutex, thread_name;
    uint32_t thread_tid; /* From Ruby 3.2 on it is in the record of the native thread. */
    uint32_t ractor_threads, ractor_lock_owner, ractor_lock_queue, ractor_running, ractor_link;
};

/* What every part of the reader knows of the Ruby that it reads. */
struct ruby {
    struct target *target;
    struct store *store;
    struct module *module;
    const struct ruby_layout *layout;
    uint64_t now;     /* when this drain began */
    uint64_t vm;      /* These two are 0 until Ruby has set them up. */
    uint64_t symbols; /* the variable that holds the Array of all names */
};

static inline const struct function *ruby_builtin(const struct ruby *ruby, const char *name)
{
    return store_function(ruby->store, (struct function){.name = name, .is_builtin = true});
}

/* Gives NULL for a release that is not known. */
const struct ruby_layout *ruby_layout_of(int release);

/* These return a copy of a part of Ruby's module, which a NUL follows, for the caller to free. */
void *ruby_read_section(const struct ruby *ruby, const char *name, size_t *size);
void *ruby_read_span(const struct ruby *ruby, struct span span, size_t *size);

#endif
