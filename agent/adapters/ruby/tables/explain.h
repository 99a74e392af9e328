/* Declares help, notes and rules, alike from inside Ruby and from the probe. */
#ifndef RUBY_EXPLAIN_H
#define RUBY_EXPLAIN_H

#include "statistics.h"

/* Declares a JIT's help and rules. Those of ruby_any_jit go first. */
void ruby_explain_jit(const struct jit *jit);

/* Declares the ratios that these statistics allow, and notes what they lack. */
void ruby_explain_statistics(const struct statistics *statistics);

#endif
