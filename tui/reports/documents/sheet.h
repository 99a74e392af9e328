/* A table that a report fills in cell by cell. */
#ifndef TUI_REPORT_SHEET_H
#define TUI_REPORT_SHEET_H

#include "tui/reports/documents/document.h"

/* A page holds at most this many rows of one table. */
enum { PAGE_ROWS = 2000 };

struct sheet {
    struct grid grid;
    VECTOR(char *) cells;
    VECTOR(struct place) places;
};

/* Headings are joined by "|", and that of a column of numbers begins with "#". */
void sheet_begin(struct sheet *sheet, const char *headings);

/* Begins a row that leads to this place. Its cells follow, one for each heading. */
void sheet_row(struct sheet *sheet, struct place place);
void sheet_text(struct sheet *sheet, const char *text);
void sheet_take(struct sheet *sheet, char *allocated);
void sheet_time(struct sheet *sheet, double nanoseconds);
void sheet_share(struct sheet *sheet, double fraction);

/* Writes the first rows, unless there are none, and frees the sheet. */
void sheet_write(const struct document *document, struct sheet *sheet, const char *title,
                 size_t limit);

struct short_text format_time(double nanoseconds);
struct short_text format_share(double fraction);

#endif
