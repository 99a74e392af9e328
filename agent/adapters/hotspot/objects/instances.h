/* Reads classes, and the objects of the Java heap.
 *
 * A collector may move an object while it is read. So each field is looked up by name in the class
 * that the object has at that moment, and a chain of references that has gone astray ends in 0. */
#ifndef HOTSPOT_INSTANCES_H
#define HOTSPOT_INSTANCES_H

#include "jvm.h"

enum { NAME_SIZE = 512 }; /* Every name is cut to less than this. */

/* The fields of the JDK's classes that are read. */
enum field_name {
    FIELD_ARGUMENTS,
    FIELD_BLOCKER,
    FIELD_BOTTOM,
    FIELD_CARRIER,
    FIELD_CODER,
    FIELD_CODE_SOURCE,
    FIELD_CONTINUATION,
    FIELD_DOMAIN,
    FIELD_INJECTED_DOMAIN,
    FIELD_JAVA_THREAD,
    FIELD_LOCATION,
    FIELD_MODULE,
    FIELD_NAME,
    FIELD_OWNER,
    FIELD_PARENT,
    FIELD_PATH,
    FIELD_PROTOCOL,
    FIELD_SIZE,
    FIELD_SP,
    FIELD_TAIL,
    FIELD_VALUE
};

/* Learns how a JVM that has started lays out its objects. */
void hotspot_instances_open(struct jvm *jvm);

/* Reads one of the JVM's texts, which it calls symbols. */
bool hotspot_read_symbol(const struct jvm *jvm, uint64_t symbol, char text[NAME_SIZE]);

/* Reads a text of a constant pool. */
bool hotspot_read_constant(const struct jvm *jvm, uint64_t pool, uint64_t index,
                           char text[NAME_SIZE]);

/* Gives a number that changes when another class may have taken the address. */
uint64_t hotspot_class_stamp(const struct jvm *jvm, uint64_t class);

/* Gives a name such as "com/acme/Cart". */
bool hotspot_class_name(const struct jvm *jvm, uint64_t class, char name[NAME_SIZE]);

/* Says whether the class is the one of this name, or derives from it. */
bool hotspot_class_extends(const struct jvm *jvm, uint64_t class, const char *name);

/* Gives the java.lang.Class of a class. */
uint64_t hotspot_class_mirror(const struct jvm *jvm, uint64_t class);

uint64_t hotspot_class_of(const struct jvm *jvm, uint64_t object);

/* Gives the object that a reference of 4 or 8 bytes stands for. */
uint64_t hotspot_referent(const struct object_format *format, uint64_t reference, size_t size);

/* Gives the object that a word of the JVM's own memory refers to, perhaps through a handle. */
uint64_t hotspot_object_at(const struct jvm *jvm, uint64_t address, bool is_handle);

/* These give the address of an object's field, and the object that the field refers to, or 0. */
uint64_t hotspot_field_address(const struct jvm *jvm, uint64_t object, enum field_name name);
uint64_t hotspot_field(const struct jvm *jvm, uint64_t object, enum field_name name);

/* Writes a String as UTF-8, cut to fit. It writes "" and returns false for any other object. */
bool hotspot_read_string(const struct jvm *jvm, uint64_t string, char *text, size_t size);

#endif
