/* The help and the rules that the module and the reader both declare. */
#ifndef JITTOP_LUAJIT_EXPLAIN_H
#define JITTOP_LUAJIT_EXPLAIN_H

#include "tables.h"

#define BLOCKED_LOOP_MESSAGE "{place} {cause}, so its loop is never compiled"

void luajit_explain(void);

#endif
