#include "tui/reports/documents/sheet.h"

#include <stdlib.h>

struct short_text format_time(double nanoseconds)
{
    return format_quantity(quantity_whole((wide)nanoseconds, UNIT_NANOSECONDS), false);
}

struct short_text format_share(double fraction)
{
    return format_quantity(quantity_real(fraction, UNIT_PERCENT), false);
}

static const char *cell_text(const struct grid *grid, size_t line, int field, char room[CELL_ROOM])
{
    const struct sheet *sheet = grid->data;
    snprintf(room, CELL_ROOM, "%s", sheet->cells.items[line * grid->column_count + (size_t)field]);
    return room;
}

void sheet_begin(struct sheet *sheet, const char *headings)
{
    char *copy = xstrdup(headings), *rest = copy;
    *sheet = (struct sheet){.grid = {.text = cell_text, .data = sheet}};
    for (const char *title; (title = strsep(&rest, "|"));)
        grid_add(&sheet->grid, title + (*title == '#'), *title == '#' ? LOOK_NUMBER : LOOK_TEXT,
                 (int)sheet->grid.column_count, 0);
    free(copy);
}

void sheet_row(struct sheet *sheet, struct place place)
{
    PUSH(sheet->places) = place;
    sheet->grid.line_count++;
}

void sheet_take(struct sheet *sheet, char *allocated)
{
    PUSH(sheet->cells) = allocated;
}

void sheet_text(struct sheet *sheet, const char *text)
{
    sheet_take(sheet, xstrdup(text ? text : "-"));
}

void sheet_time(struct sheet *sheet, double nanoseconds)
{
    sheet_text(sheet, format_time(nanoseconds).text);
}

void sheet_share(struct sheet *sheet, double fraction)
{
    sheet_text(sheet, format_share(fraction).text);
}

void sheet_write(const struct document *document, struct sheet *sheet, const char *title,
                 size_t limit)
{
    if (sheet->grid.line_count > 0 && limit > 0)
        document_table(document, title, &sheet->grid, limit, sheet->places.items);
    for (size_t i = 0; i < sheet->cells.count; i++)
        free(sheet->cells.items[i]);
    free(sheet->cells.items);
    free(sheet->places.items);
}
