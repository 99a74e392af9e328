/* A report for people, as parts that text, Markdown and HTML each write in their own way. Any text
 * may be a host's, so a format lets none of it act as markup. */
#ifndef TUI_DOCUMENT_H
#define TUI_DOCUMENT_H

#include "tui/query/grid.h"
#include "tui/query/stacks/grounds.h"
#include "tui/reports/request.h"

enum tone { TONE_PLAIN, TONE_NOTE, TONE_GOOD, TONE_BAD };

enum callout_kind { CALLOUT_TROUBLE, CALLOUT_CLEARED, CALLOUT_HOT_SPOT };

/* A finding, a hot spot, or a reason for which a check fails. Any text but the message may be NULL.
 */
struct callout {
    enum callout_kind kind;
    const char *message, *advice;
    const char *status; /* one line on its id and its times */
    size_t number;      /* by which a timeline marks it, or 0 */
    struct place place;
    struct grounds grounds;

    /* document_callout fills these in. */
    const struct process *process;
    const char *quote;  /* the line at its place */
    const char *remark; /* on that line's file */
};

/* A box of a flame graph. Its start and its width are fractions of the whole. */
struct drawn_box {
    uint32_t depth;
    double start, width;
    const char *name;
    char *detail;
    enum function_kind kind;
    double
        change; /* in a graph of differences: from -1 for the most lost to 1 for the most gained */
    struct place place;
};

struct drawing {
    const char *title;
    bool shows_change;
    bool is_folded_away; /* until the reader asks for it */
    VECTOR(struct drawn_box) boxes;
};

struct document;

struct document_format {
    void (*begin)(struct document *document, const char *title);
    void (*heading)(const struct document *document, const char *text);
    void (*subheading)(const struct document *document, const char *text);
    void (*paragraph)(const struct document *document, enum tone tone, const char *text);
    void (*callout)(const struct document *document, const struct callout *callout);
    void (*table)(const struct document *document, const char *title, struct grid *grid,
                  size_t limit, const struct place *places);
    bool lacks_titles; /* so that a table's first heading must name it */

    /* A page has all of these, and room for every table. Other formats have none. */
    void (*section)(const struct document *document, const char *title);
    void (*timeline)(const struct document *document, const struct process *process);
    void (*flame)(const struct document *document, const struct drawing *drawing);
    void (*code)(const struct document *document, const char *title, struct grid *grid,
                 const struct place *places, bool is_open);
    void (*source)(
        const struct document *document); /* what links have led to since the last call */
    void (*end)(struct document *document);
};

struct document {
    const struct document_format *format;
    const struct report *report;
    FILE *out;
    const struct process *process; /* whose source a page's links lead to; NULL for no links */
    struct page *page;
};

static inline bool document_is_page(const struct document *document)
{
    return document->format->section != NULL;
}

/* Begins a part that a page lists in its contents. */
void document_section(const struct document *document, const char *title);

PRINTF_LIKE(3)
void document_say(const struct document *document, enum tone tone, const char *format, ...);

/* Writes up to `limit` lines. The title may be NULL. So may `places`, which has for each of them
 * where it leads. */
void document_table(const struct document *document, const char *title, struct grid *grid,
                    size_t limit, const struct place *places);

/* Quotes the line from the process's files, if it can be read. */
void document_callout(const struct document *document, const struct process *process,
                      struct callout callout);

/* Frees the drawing's boxes too. */
void document_flame(const struct document *document, struct drawing *drawing);

void document_end(struct document *document);

#endif
