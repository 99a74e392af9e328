/* A report for people, as parts that text, Markdown and HTML each write in their own way. Any text
 * may be a host's, so a format lets none of it act as markup. */
#ifndef TUI_DOCUMENT_H
#define TUI_DOCUMENT_H

#include "tui/query/grid.h"
#include "tui/reports/request.h"

enum tone { TONE_PLAIN, TONE_NOTE, TONE_GOOD, TONE_BAD };

/* A finding, or a reason for which a check fails. */
struct callout {
    const char *message;
    const char *status; /* one line on its id and its times, or NULL */
    const char *advice; /* or NULL */
    struct place place;
    const char *quote;  /* that line, or NULL */
    const char *remark; /* on its file, or NULL */
    size_t number;      /* by which a timeline marks it, or 0 */
    bool is_cleared;
};

/* A line of source and what happened at it. A NULL text stands for lines that are left out. */
struct listed_line {
    uint64_t number;
    char *text, *margin;
    double share; /* of CPU time */
    bool has_finding;
};

struct document;

struct document_format {
    void (*begin)(const struct document *document, const char *title);
    void (*heading)(const struct document *document, const char *text);
    void (*paragraph)(const struct document *document, enum tone tone, const char *text);
    void (*callout)(const struct document *document, const struct callout *callout);
    void (*table)(const struct document *document, const char *title, struct grid *grid,
                  size_t limit);
    bool lacks_titles; /* so that a table's first heading must name it */

    /* These may be NULL. A format that has a listing has room, and gets every table too. */
    void (*timeline)(const struct document *document, const struct process *process);
    void (*listing)(const struct document *document, const char *title,
                    const struct listed_line *lines, size_t count);
    void (*end)(const struct document *document);
};

struct document {
    const struct document_format *format;
    const struct report *report;
    FILE *out;
};

PRINTF_LIKE(3)
void document_say(const struct document *document, enum tone tone, const char *format, ...);

/* Quotes the line from the process's files, if it can be read. */
void document_callout(const struct document *document, const struct process *process,
                      struct callout callout);

void document_end(const struct document *document);

#endif
