/* The order of a sheet's lines. */
#ifndef TUI_ORDER_H
#define TUI_ORDER_H

#include "tui/query/sheet.h"

/* Gives each line its key. Part of sheet_build. */
void order_prepare(struct sheet *sheet);

/* Puts the right lines at these positions, in time that is linear if they are few. */
void order_range(struct sheet *sheet, size_t first, size_t end);

/* Where the line with this id belongs, or SIZE_MAX. */
size_t order_position(const struct sheet *sheet, uint32_t id);

/* The line at a position that has been ordered; past the last one, the total. */
static inline const struct line *sheet_line(const struct sheet *sheet, size_t position)
{
    return position < sheet->lines.count ? &sheet->lines.items[sheet->ranks.items[position].line]
                                         : &sheet->total;
}

/* Numbers go from the largest unless inverted, labels from the smallest. */
static inline bool query_is_descending(const struct query *query)
{
    return (query->sort >= FIELD_VALUE && query->sort != FIELD_KIND) != query->is_inverted;
}

#endif
