/* Columns of text, and how they share a width. Screens and text reports both lay out this way. */
#ifndef TUI_GRID_H
#define TUI_GRID_H

#include "tui/base/quantity.h"
#include "tui/base/text.h"

#include <stdio.h>

enum look { LOOK_TEXT, LOOK_NUMBER, LOOK_BAR, LOOK_TREND };

struct column {
    char title[48];
    enum look look;
    int field;          /* what the grid's owner knows it by */
    int priority;       /* the highest is the first to go when there is too little room */
    bool is_echo;       /* it would sort just as another does */
    bool keeps_end;     /* its text is cut at the start, as suits a path or a qualified name */
    bool is_verbatim;   /* its text is only ever cut at the end, as suits code */
    int readable;       /* other columns are dropped before its text is cut shorter than this */
    int natural, width; /* a width of 0: dropped */
};

enum { MOST_COLUMNS = 2 * COLUMN_LIMIT + 12, COLUMN_GAP = 2, CELL_ROOM = 2 * TEXT_ROOM + 64 };

struct grid {
    struct column columns[MOST_COLUMNS];
    size_t column_count;
    size_t line_count;
    bool has_total; /* as line number `line_count` */
    int sorted;     /* a field, or -1 */
    bool is_descending;

    /* Lines are numbered in the order shown. The text may be put together in `room`. */
    const char *(*text)(const struct grid *grid, size_t line, int field, char room[CELL_ROOM]);
    void *data;
};

struct column *grid_add(struct grid *grid, const char *title, enum look look, int field,
                        int priority);

/* It is put in capitals, and cut between two characters if it is too long. */
void column_set_title(struct column *column, const char *title);

/* Names a chart by the time that it covers, as in "LAST MINUTE". */
void column_title_period(struct column *column, uint64_t length);

/* NULL if there is none. */
struct column *grid_column(struct grid *grid, int field);

/* Widens the columns for these lines and the total. */
void grid_measure(struct grid *grid, size_t first, size_t end, bool ascii);

/* Keeps columns from narrowing, so that they hold still. `widths` remembers them by field. */
void grid_hold_widths(struct grid *grid, int *widths);

/* Sets each width. Text may be cut, and columns dropped, but never a digit. */
void grid_fit(struct grid *grid, int width);

/* Writes the titles, the first `limit` lines and the total, uncut. */
void grid_print(struct grid *grid, size_t limit, bool ascii, FILE *out);

/* For a `text` function. */
const char *cell_of_quantity(char room[CELL_ROOM], struct quantity quantity, bool exact);

#endif
