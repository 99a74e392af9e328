/* The rules on what only the reader sees: modes, and the lines at fault for samples. */
#ifndef JITTOP_LUAJIT_RULES_H
#define JITTOP_LUAJIT_RULES_H

#include "../obstacles.h"

void luajit_add_reader_rules(bool is_sampling);

/* Tells whether a builtin, which may be NULL, is one that has no place in hot code. */
bool luajit_is_costly(const char *builtin);

/* `finding` is the id of the sample's cause. */
void luajit_count_obstacle(const struct obstacle *obstacle, const char *finding, unsigned samples);
void luajit_count_crossing(const struct site *call, const char *callee, unsigned samples);

/* Takes the start of a function that is under jit.off. */
void luajit_count_excluded(const struct site *start, unsigned samples);

#endif
