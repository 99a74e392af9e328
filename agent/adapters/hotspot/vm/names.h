/* Spells the names in a class file as a Java programmer does. A class comes as "com/acme/Cart". */
#ifndef HOTSPOT_NAMES_H
#define HOTSPOT_NAMES_H

#include <stdbool.h>
#include <stddef.h>

enum { NAME_SIZE = 512 }; /* Every text given here is shorter. */

/* Gives "com.acme.Cart.price(Item, int[])", for the caller to free. The address in the name of a
 * hidden class is left out, so that two runs agree. */
char *hotspot_function_name(const char *class, const char *name, const char *descriptor);

/* Gives "com/acme/Cart.java", or `known_path` if that ends so, for the caller to free. */
char *hotspot_file_name(const char *class, const char *source, const char *known_path);

/* The length includes the last slash. */
size_t hotspot_package_length(const char *class);

bool hotspot_is_library(const char *class);

#endif
