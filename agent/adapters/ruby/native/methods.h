/* Names the C functions behind Ruby's own methods, in a Ruby that has no symbols for them.
 *
 * Ruby defines each with a call such as rb_define_method(class, "sort", function, 0), and its
 * machine code loads both addresses just before. */
#ifndef RUBY_METHODS_H
#define RUBY_METHODS_H

#include "../objects/layout.h"

struct methods {
    struct address_map names; /* by the address at which a function starts */
    struct texts texts;
};

/* Ruby must have booted, so that the dynamic linker has bound these calls. */
void ruby_methods_find(struct methods *methods, const struct ruby *ruby);
void ruby_methods_close(struct methods *methods);

/* Gives the name of a method whose function has this address in it, or NULL. */
const char *ruby_method_at(const struct methods *methods, const struct ruby *ruby,
                           uint64_t address);

#endif
