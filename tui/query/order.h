/* The order of a result's lines. */
#ifndef TUI_ORDER_H
#define TUI_ORDER_H

#include "tui/query/query.h"

/* Puts the right lines at these positions, in time that is linear if they are few. */
void order_range(struct result *result, size_t first, size_t end);

/* Where the line with this id belongs, or SIZE_MAX. */
size_t order_position(struct result *result, uint32_t id);

/* The line at a position that has been ordered; past the last one, the total. */
static inline const struct line *result_line(const struct result *result, size_t position)
{
    return position < result->lines.count ? &result->lines.items[result->ranks.items[position].line]
                                          : &result->total;
}

/* Numbers go from the largest unless inverted, labels from the smallest. */
static inline bool query_is_descending(const struct query *query)
{
    return (query->sort >= FIELD_VALUE && query->sort != FIELD_KIND) != query->is_inverted;
}

#endif
