/* Finds objects that libjvm.so keeps in static variables which its tables do not list. */
#ifndef HOTSPOT_STATICS_H
#define HOTSPOT_STATICS_H

#include "jvm.h"

/* An object is known by a field that points at a constant text, such as its name. */
struct named_object {
    const char *symbol; /* of the variable that points at the object */
    const char *text;   /* a pattern of the shell */
    size_t reach;       /* The field is within so many bytes of the object's start. */
};

/* Gives the address of that field, or 0. Where the symbol was stripped, it tries every variable,
 * which takes some milliseconds. */
uint64_t hotspot_find_object(const struct jvm *jvm, const struct named_object *object);

#endif
