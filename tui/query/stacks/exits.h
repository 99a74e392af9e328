/* Joins the table of exits with the functions of stacks. */
#ifndef TUI_STACK_EXITS_H
#define TUI_STACK_EXITS_H

#include "tui/model/process.h"

struct function_exits {
    double count, rate; /* the rate is NaN if it is not known */
};

/* An allocated list by function, or NULL if no exit names a function or a place. */
struct function_exits *exits_by_function(const struct process *process);

#endif
