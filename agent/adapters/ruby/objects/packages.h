/* Tells from a file's path which gem or part of the standard library it belongs to. */
#ifndef RUBY_PACKAGES_H
#define RUBY_PACKAGES_H

#include "../layout.h"

/* Gives the store's text, such as "activerecord" or "json", or NULL for any other file. */
const char *ruby_package_of(struct store *store, const char *path);

/* Sets a function's file, package and flags from the path that Ruby has for its code. `launchers`
 * is the folder of the program ruby, where RubyGems puts the commands of gems. */
void ruby_place_function(const struct ruby *ruby, const char *launchers, const char *path,
                         struct function *function);

#endif
