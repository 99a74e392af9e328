/* Counts the code that V8 makes, and the time that this takes, from its callbacks. */
#ifndef NODE_COMPILES_H
#define NODE_COMPILES_H

#include "agent/adapters/node/inside/api.h"
#include "agent/adapters/node/inside/sites.h"

/* Counts new code, and returns its tier. */
enum tier compiles_add_code(const struct code_event *event);

/* V8 lists the interpreter's handlers in the order of their opcodes. `*count` starts at 0. */
void compiles_learn_opcode(struct sites *sites, const struct code_event *event, size_t *count);

/* These two are V8's callbacks for histograms. Only those that time a compiler are wanted. */
void *compiles_find_timer(const char *histogram, int least, int most, size_t buckets);
void compiles_add_time(void *timer, int microseconds);

#endif
