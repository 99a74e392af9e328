/* Where a class came from: its jar or module, whether it is the user's own, and its source map.
 *
 * Own classes are those of a folder, which takes in WEB-INF/classes, BOOT-INF/classes and compiled
 * JSPs, and those of a jar that share their top package, such as com.acme, with the main class. */
#ifndef HOTSPOT_CLASSES_H
#define HOTSPOT_CLASSES_H

#include "instances.h"
#include "source_map.h"

struct java_class {
    const char *name;    /* such as "com/acme/Cart" */
    const char *package; /* such as "guava" or "java.base"; NULL for a folder or if unknown */
    bool is_own;
    bool is_throwable;
    struct source_map source_map;
};

struct classes {
    struct jvm *jvm;
    struct cache *by_address;
    char launched_file[1024];   /* the whole path in "java Main.java", or "" */
    char main_jar[NAME_SIZE];   /* the name in "java -jar app.jar", or "" */
    char own_prefix[NAME_SIZE]; /* such as "com/acme/"; "" for the unnamed package */
    bool has_own_prefix;        /* The main class is known, and is no framework's launcher. */
};

void hotspot_classes_open(struct classes *classes, struct jvm *jvm);

/* Gives NULL unless there is a class at the address. */
const struct java_class *hotspot_class(const struct classes *classes, uint64_t address);

#endif
