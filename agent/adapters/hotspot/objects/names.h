/* Spells the names in a class file as a Java programmer does. A class comes as "com/acme/Cart". */
#ifndef HOTSPOT_NAMES_H
#define HOTSPOT_NAMES_H

#include "instances.h"

/* Gives "com.acme.Cart.price(Item, int[])". The address in the name of a hidden class is left out,
 * so that two runs agree. */
const char *hotspot_function_name(struct store *store, const char *class, const char *name,
                                  const char *descriptor);

/* Gives "com/acme/Cart.java", or `known_path` if that ends so. */
const char *hotspot_file_name(struct store *store, const char *class, const char *source,
                              const char *known_path);

/* Gives "Cart", or "Cart[]" for an array of them. */
const char *hotspot_simple_name(struct store *store, const char *class);

/* The length includes the last slash. */
size_t hotspot_package_length(const char *class);

bool hotspot_is_of_jdk(const char *class);

/* Says whether the JDK generated the class to link a lambda or a method handle. */
bool hotspot_is_glue(const char *class);

#endif
