/* Counts the code that V8 makes, and the time that this takes, from its callbacks. */
#ifndef NODE_COMPILES_H
#define NODE_COMPILES_H

#include "agent/adapters/node/inside/api.h"
#include "agent/adapters/node/objects/code.h"

/* Counts new code, and returns its tier. */
enum tier compiles_add_code(const struct code_event *event);

/* Takes each piece of the code that V8 started with, among which are the interpreter's handlers. */
void compiles_learn_opcode(struct opcode_names *names, const struct code_event *event);

/* These two are V8's callbacks for histograms. Only those that time a compiler are wanted. */
void *compiles_find_timer(const char *histogram, int least, int most, size_t buckets);
void compiles_add_time(void *timer, int microseconds);

#endif
