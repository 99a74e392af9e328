#include "tui/query/grid.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum {
    ALIGNED_TEXT = 72, /* in a report, longer text pushes its own line out, not all of them */
    SHORTEST_BAR = 6,
    LONGEST_BAR = 14,
    SHORTEST_TREND = 11,
    LONGEST_TREND = 30
};

void column_set_title(struct column *column, const char *title)
{
    size_t length = strnlen(title, sizeof column->title - 1);
    while (length > 0 && (title[length] & 0xc0) == 0x80)
        length--;
    for (size_t i = 0; i < length; i++)
        column->title[i] = (char)(title[i] & 0x80 ? title[i] : toupper(title[i]));
    column->title[length] = '\0';
}

void column_title_period(struct column *column, uint64_t length)
{
    snprintf(column->title, sizeof column->title, "LAST %.20s",
             length == 60 * SECOND ? "MINUTE" : format_duration(length).text);
}

struct column *grid_add(struct grid *grid, const char *title, enum look look, int field,
                        int priority)
{
    struct column *column = &grid->columns[grid->column_count++];
    *column = (struct column){.look = look, .field = field, .priority = priority};
    column->readable = priority == 0 ? 40 : 20;
    column_set_title(column, title);
    return column;
}

struct column *grid_column(struct grid *grid, int field)
{
    for (size_t i = 0; i < grid->column_count; i++)
        if (grid->columns[i].field == field)
            return &grid->columns[i];
    return NULL;
}

const char *cell_of_quantity(char room[CELL_ROOM], struct quantity quantity, bool exact)
{
    struct short_text formatted = format_quantity(quantity, exact);
    return memcpy(room, formatted.text, sizeof formatted.text);
}

static void widen(int *width, int wanted)
{
    *width = wanted > *width ? wanted : *width;
}

void grid_measure(struct grid *grid, size_t first, size_t end, bool ascii)
{
    char room[CELL_ROOM];
    for (struct column *column = grid->columns; column < grid->columns + grid->column_count;
         column++) {
        if (column->look == LOOK_BAR || column->look == LOOK_TREND)
            continue;
        widen(&column->natural, text_width(column->title, ascii) + (column->field == grid->sorted));
        for (size_t line = first; line < end; line++)
            widen(&column->natural, text_width(grid->text(grid, line, column->field, room), ascii));
        if (grid->has_total)
            widen(&column->natural,
                  text_width(grid->text(grid, grid->line_count, column->field, room), ascii));
    }
}

void grid_hold_widths(struct grid *grid, int *widths)
{
    for (struct column *column = grid->columns; column < grid->columns + grid->column_count;
         column++) {
        if (column->look == LOOK_BAR || column->look == LOOK_TREND)
            continue;
        widen(&widths[column->field], column->natural);
        column->natural = widths[column->field];
    }
}

static int narrowest(const struct column *column)
{
    if (column->look == LOOK_BAR || column->look == LOOK_TREND)
        return column->look == LOOK_BAR ? SHORTEST_BAR : SHORTEST_TREND;
    bool may_be_cut = column->look == LOOK_TEXT && column->natural > column->readable;
    return may_be_cut ? column->readable : column->natural;
}

static int widest(const struct column *column)
{
    if (column->look == LOOK_BAR || column->look == LOOK_TREND)
        return column->look == LOOK_BAR ? LONGEST_BAR : LONGEST_TREND;
    return column->natural;
}

/* The column that is least needed, of those with at least this priority. */
static struct column *most_dispensable(struct grid *grid, int priority)
{
    struct column *chosen = NULL;
    for (struct column *column = grid->columns; column < grid->columns + grid->column_count;
         column++)
        if (column->width && column->priority >= priority &&
            (priority == 0 || column->field != grid->sorted) &&
            (!chosen || column->priority >= chosen->priority))
            chosen = column;
    return chosen;
}

static int drop_columns(struct grid *grid, int spare, int priority)
{
    for (struct column *column; spare < 0 && (column = most_dispensable(grid, priority));) {
        spare += column->width + COLUMN_GAP;
        column->width = 0;
    }
    return spare;
}

/* Deals out the spare room, or takes back what is missing, one cell at a time. */
static int deal(struct grid *grid, int spare, unsigned looks)
{
    enum { SHORTEST_TEXT = 5 };
    for (int before = 0; spare != before;) {
        before = spare;
        for (struct column *column = grid->columns; column < grid->columns + grid->column_count;
             column++) {
            int change = spare > 0 ? column->width < widest(column)
                                   : -(spare < 0 && column->width > SHORTEST_TEXT);
            if (column->width && looks & 1U << column->look) {
                column->width += change;
                spare -= change;
            }
        }
    }
    return spare;
}

void grid_fit(struct grid *grid, int width)
{
    int spare = width + COLUMN_GAP;
    for (struct column *column = grid->columns; column < grid->columns + grid->column_count;
         column++) {
        column->width = narrowest(column);
        spare -= column->width + COLUMN_GAP;
    }
    spare = drop_columns(grid, spare, 1);
    spare = deal(grid, spare, 1 << LOOK_TEXT);
    spare = drop_columns(grid, spare, 0);
    deal(grid, spare, 1 << LOOK_TEXT | 1 << LOOK_BAR | 1 << LOOK_TREND);
}

/* Titles are line SIZE_MAX. Spaces are owed until text follows, so that no line ends in them. */
static void print_grid_line(const struct grid *grid, size_t line, bool ascii, FILE *out)
{
    char room[CELL_ROOM];
    int owed = 0;
    for (const struct column *column = grid->columns; column < grid->columns + grid->column_count;
         column++) {
        if (column->look == LOOK_BAR || column->look == LOOK_TREND)
            continue;
        const char *text =
            line == SIZE_MAX ? column->title : grid->text(grid, line, column->field, room);
        int padding = (column->natural < ALIGNED_TEXT ? column->natural : ALIGNED_TEXT) -
                      text_width(text, ascii);
        widen(&padding, 0);
        owed += column->look == LOOK_NUMBER ? padding : 0;
        if (*text) {
            char *printable = text_printable(text, ascii);
            fprintf(out, "%*s%s", owed, "", printable);
            free(printable);
            owed = 0;
        }
        owed += COLUMN_GAP + (column->look == LOOK_TEXT ? padding : 0);
    }
    fputc('\n', out);
}

void grid_print(struct grid *grid, size_t limit, bool ascii, FILE *out)
{
    limit = smaller(limit, grid->line_count);
    grid->sorted = -1;
    grid_measure(grid, 0, limit, ascii);
    print_grid_line(grid, SIZE_MAX, ascii, out);
    for (size_t line = 0; line < limit; line++)
        print_grid_line(grid, line, ascii, out);
    if (limit < grid->line_count)
        fprintf(out, "... and %s more; --format json has them all\n",
                format_quantity(quantity_whole((wide)(grid->line_count - limit), UNIT_COUNT), true)
                    .text);
    if (grid->has_total)
        print_grid_line(grid, grid->line_count, ascii, out);
}
