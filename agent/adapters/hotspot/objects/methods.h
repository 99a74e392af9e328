/* The names, files and lines of Java methods, by the address of the JVM's Method. */
#ifndef HOTSPOT_METHODS_H
#define HOTSPOT_METHODS_H

#include "agent/probe/kit/stack.h"
#include "classes.h"

enum { NO_BCI = -1 };

struct line_start {
    uint32_t bci, line;
    const char *file; /* NULL unless a source map has moved the line to another file */
};

struct method {
    uint64_t address, pool;
    const struct java_class *class;
    const struct function *function; /* named as "com.acme.Cart.price(Item, int)" */
    const char *short_name;          /* the end of that name, without the package */
    struct span bytecode;
    struct line_start *lines;
    size_t line_count;
    bool is_native;
    bool is_glue;         /* It is left out of stacks, as it is out of Java's own. */
    bool makes_exception; /* It constructs one, or fills in its stack trace. */
    bool enters_virtual_thread, parks_virtual_thread;
    uint64_t stamp, checked_at;
};

/* A method, and the index of the bytecode that it is at. */
struct java_frame {
    const struct method *method;
    int32_t bci;
};

static inline uint64_t address_of(struct java_frame frame)
{
    return frame.method->bytecode.start + (uint64_t)frame.bci;
}

struct methods {
    struct jvm *jvm;
    struct classes classes;
    struct cache *by_address;
};

void hotspot_methods_open(struct methods *methods, struct jvm *jvm);

/* Gives NULL unless there is a method at the address. */
const struct method *hotspot_method(const struct methods *methods, uint64_t address);

/* Gives NULL also if another method may have been there at that time. */
const struct method *hotspot_method_at(const struct methods *methods, uint64_t address,
                                       uint64_t time);

/* Gives the function and the line, which is 0 for NO_BCI unless the method has only one. */
struct stack_frame hotspot_frame_of(const struct methods *methods, struct java_frame frame);

#endif
