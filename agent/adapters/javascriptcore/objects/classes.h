/* Gives a method its class, alike from inside the process and from outside it. */
#ifndef JITTOP_JAVASCRIPTCORE_CLASSES_H
#define JITTOP_JAVASCRIPTCORE_CLASSES_H

#include "block.h"

/* What is known of the scripts that were met. A zeroed struct is empty. */
struct jsc_classes {
    void *scripts; /* of tsearch */
    size_t bytes;
};

/* Turns "total" or "total#hash" into a name that begins with "Cart.". */
void jsc_add_class(struct jsc_classes *classes, const struct jsc_memory *memory,
                   const struct jsc_function *function, char *name, size_t size);

void jsc_classes_clear(struct jsc_classes *classes);

#endif
