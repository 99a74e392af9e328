/* Names the code of JavaScript alike on every engine: its classes, packages and patterns. */
#ifndef JAVASCRIPT_NAMES_H
#define JAVASCRIPT_NAMES_H

#include "agent/adapters/common/javascript/scanner.h"

/* The methods of one script. A zeroed struct has yet to be read. */
struct js_methods {
    struct js_method *items; /* for the owner to free */
    size_t count;
    bool is_read;
};

/* Turns the name of the function whose parameters are at `offset` into one such as "Cart.total",
 * if it is a method and that fits. The first call scans the text. Returns the bytes that it took.
 */
size_t js_add_class(struct js_methods *methods, struct js_text text, uint32_t offset, char *name,
                    size_t size);

/* Says whether a name matches any of the shell's patterns, which are joined by "|". */
bool js_name_matches(const char *patterns, const char *name);

/* Says whether a property's name looks like an identifier that someone wrote. Any other key may be
 * the program's data, and is not shown. */
bool js_is_plain_name(const char *name);

/* Gives the name, or "?" in place of one that is not shown. */
const char *js_shown_name(const char *name);

/* The package of Node's own modules. */
#define NODE_PACKAGE "node"

enum { PACKAGE_SIZE = 216 };

/* Writes the package that a file belongs to, or returns false for one of the program's own. */
bool js_package_of(const char *file, char package[PACKAGE_SIZE]);

/* A pattern is shown only if a file has it as a literal, since any other may hold data. */
#define JS_UNKNOWN_PATTERN "(regular expression)"
#define JS_BUILT_PATTERN "(regular expression built at run time)"

enum { PATTERN_SIZE = 400 };

/* Writes a name such as "/a+/g". The engine has a letter for each bit of `flags`. */
bool js_write_pattern(struct js_text pattern, unsigned flags, const char *letters,
                      char name[PATTERN_SIZE]);

#endif
