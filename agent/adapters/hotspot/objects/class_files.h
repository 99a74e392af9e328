/* Reads what a JVM does not keep in memory from the folders and jars that its classes came from. */
#ifndef HOTSPOT_CLASS_FILES_H
#define HOTSPOT_CLASS_FILES_H

#include "agent/probe/target/target.h"

/* Gives the bytes of a file and a NUL, for the caller to free, or NULL. `location` is the path of a
 * folder or a jar, in which "!/" leads into a jar, as in "/srv/app.jar!/BOOT-INF/classes!/". */
char *hotspot_read_resource(struct target *target, const char *location, const char *name,
                            size_t *size);

#endif
