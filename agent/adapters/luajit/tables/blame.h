/* The tables in which the reader names the line that is at fault for a sample. */
#ifndef JITTOP_LUAJIT_BLAME_H
#define JITTOP_LUAJIT_BLAME_H

#include "../obstacles.h"

void luajit_add_blame_tables(void);

/* `finding` is the id of the sample's cause. */
void luajit_count_obstacle(const struct obstacle *obstacle, const char *finding, unsigned samples);
void luajit_count_crossing(const struct site *call, const char *callee, unsigned samples);

/* Takes the start of a function that is under jit.off. */
void luajit_count_excluded(const struct site *start, unsigned samples);

#endif
