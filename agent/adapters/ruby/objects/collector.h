/* Finds the garbage collector's functions in a Ruby that has no symbols for them.
 *
 * They are the large private functions that rb_gc reaches within a few calls. Collections that an
 * allocation sets off, and their later steps of marking and sweeping, pass through the same ones.
 */
#ifndef RUBY_COLLECTOR_H
#define RUBY_COLLECTOR_H

#include "../layout.h"

enum { MOST_COLLECTOR_FUNCTIONS = 128 };

struct collector {
    struct span functions[MOST_COLLECTOR_FUNCTIONS];
    size_t count;
};

void ruby_collector_find(struct collector *collector, const struct ruby *ruby);
bool ruby_collector_has(const struct collector *collector, uint64_t address);

#endif
