/* The names, files and lines of Java methods, by the address of the JVM's Method. */
#ifndef HOTSPOT_METHODS_H
#define HOTSPOT_METHODS_H

#include "jvm.h"

enum { NO_BCI = -1 };

struct line_start {
    uint32_t bci, line;
};

struct method {
    uint64_t address;
    char *function;         /* such as "com.acme.Cart.price(Item, int)" */
    const char *short_name; /* the end of `function`, without the package */
    char *file;             /* such as "com/acme/Cart.java", or NULL */
    struct span bytecode;
    ARRAY(struct line_start) lines;
    bool is_native;
    /* It is the JDK's, glue that the JDK generated, or an exception's constructor. What such a
     * method asks of the VM is its caller's doing. */
    bool is_library;

    /* A sample from before this time may have been in another method at the same address. */
    uint64_t trusted_from;
    uint64_t checked_at, signature;
};

struct methods {
    struct jvm *jvm;
    struct address_map by_address;
};

void hotspot_methods_open(struct methods *methods, struct jvm *jvm);
void hotspot_methods_close(struct methods *methods);

/* Bounds the cache. Methods that were given out are valid until this or the next look. */
void hotspot_methods_trim(struct methods *methods);

/* Gives NULL unless there is a method at the address. */
const struct method *hotspot_method(struct methods *methods, uint64_t address);

/* Gives the line of a bytecode, for NO_BCI that of the first, or 0 if the class has no lines. */
uint32_t hotspot_method_line(const struct method *method, int32_t bci);

#endif
