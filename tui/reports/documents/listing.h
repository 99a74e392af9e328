/* The lines of source around some places in one file, and what happened at each. */
#ifndef TUI_LISTING_H
#define TUI_LISTING_H

#include "tui/reports/documents/document.h"

struct listed_line {
    uint64_t number;
    char *text;
    double share; /* of CPU time, with that of its calls where stacks tell it */
    char *counts; /* such as "exits: 3", or NULL */
    bool has_finding;
};

/* A line, and how many around it are wanted too. */
struct wanted_line {
    uint64_t number, context;
};

struct listing {
    VECTOR(struct listed_line) lines; /* ascending */
    bool is_newer;                    /* than the process */
};

/* It reorders the wanted lines. */
struct listing listing_of(const struct report *report, const struct process *process,
                          const char *file, struct wanted_line *wanted, size_t count);
void listing_free(struct listing *listing);

/* How many spaces all of these lines begin with, but for the blank ones. */
size_t listed_indent(const struct listed_line *lines, size_t count);

/* An allocated copy of a line, which ends in "..." if it was wider. */
char *shortened(const char *text, int width);

#endif
