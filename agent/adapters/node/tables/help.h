/* Declares the tables, their help and the one rule that rests on a count. */
#ifndef NODE_HELP_H
#define NODE_HELP_H

#include <jittop.h>

/* These have a row for each function and reason. */
#define REOPTIMIZED_TABLE "reoptimized"
#define INVALIDATED_TABLE "invalidated"

#define FLAGS_TABLE "flags"

#define REASON_UNSEEN "not seen"
#define REASON_NOT_DEOPTIMIZED "code was dropped"

/* The reader calls the first, and the adapter the second. */
void v8_declare_outside(void);
void v8_declare_inside(void);

#endif
