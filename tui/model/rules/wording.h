/* Fills in the blanks of a rule's message and advice. */
#ifndef TUI_WORDING_H
#define TUI_WORDING_H

#include "tui/model/rules/rule_engine.h"

/* A breach, and what is needed to put it into words. */
struct subject {
    const struct process *process;
    const struct table *table;
    const struct breach *breach;
    const char *phrase; /* of its row; NULL for a total */
};

/* Returns an allocated text. A name in braces that is no blank stays as it is. */
char *fill_in(const char *template, const struct subject *subject);

#endif
