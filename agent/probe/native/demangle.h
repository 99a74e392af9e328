/* Turns the symbol of a C++ or Rust function into the name that its author would say. */
#ifndef PROBE_DEMANGLE_H
#define PROBE_DEMANGLE_H

#include <stddef.h>

/* Writes a name without return type, template arguments, parameters or a compiler's suffix, so
 * that all copies of a function have one name: "_ZN4Heap7collectEi.cold" is "Heap::collect". */
void demangle(const char *symbol, char *name, size_t size);

#endif
