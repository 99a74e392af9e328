/* The help and rules that the adapter and the reader share. */
#ifndef JITTOP_JAVASCRIPTCORE_EXPLAIN_H
#define JITTOP_JAVASCRIPTCORE_EXPLAIN_H

#include "names.h"

#define JSC_HOW_TO_COUNT_EXITS                                                                     \
    "Exits of exceptions and of code that was freed are missing. \"jittop run\" without --light "  \
    "counts all."

/* Declares the help for code sizes and exits, and all rules. */
void jsc_explain(void);

/* These declare the tables that only the adapter has, or only the reader. */
void jsc_explain_exits(void);
void jsc_explain_samples(void);

#endif
