/* What the parts of an HTML page share: its state, its escapes and its links. */
#ifndef TUI_HTML_PAGE_H
#define TUI_HTML_PAGE_H

#include "tui/reports/documents/document.h"

/* A link to a line of source, from which the listing leads back. */
struct link_to_source {
    uint32_t file; /* a text of `files` */
    uint64_t line;
    uint32_t origin; /* a text of `origins` */
    size_t id;
    bool is_prominent; /* so that it gets more lines around it */
};

struct page {
    FILE *out; /* the document writes its body to memory, since the contents must precede it */
    char *body, *contents, *title;
    size_t body_size, contents_size;
    FILE *contents_out;
    const char *section; /* the title of the present one */
    bool has_headings;   /* it tells of several processes, and lists those as its contents */
    size_t next_id, row_count;
    size_t timelines; /* so far; each one follows the findings that it marks */

    struct texts files, origins;
    size_t listings; /* how often the source has been written */
    VECTOR(struct link_to_source) links;
    struct map places; /* the files and lines that links lead to, on the whole page */
    size_t places_before_section;
    bool lacks_source;
};

/* Writes markup of ours around a text that may be a host's. It is safe in a quoted attribute too.
 */
void html_wrap(FILE *out, const char *before, const char *text, const char *after);

/* The same for a title of ours or a host's name for a thing, which becomes a phrase: "ABORT_FILE"
 * reads "Abort file". */
void html_wrap_title(FILE *out, const char *before, const char *title, const char *after);

/* Writes the attributes of a link to a place, and has the source of that place listed. Writes
 * nothing and returns false if that cannot be read. The listing names the link by `origin`, or if
 * that is NULL by its section. */
bool html_link(const struct document *document, struct place place, const char *origin);

/* Writes a text that leads to a place if it can. */
void html_linked_text(const struct document *document, const char *text, struct place place,
                      const char *origin);

/* These come from page.css and page.js. */
extern const char html_style[], html_script[];

#endif
