/* A selection in a list. Once the user has moved it, it follows its item when the order changes. */
#ifndef TUI_CURSOR_H
#define TUI_CURSOR_H

#include "base/memory.h"

struct cursor {
    size_t position;
    size_t top;  /* the first visible position */
    uint64_t id; /* of the selected item */
    bool is_anchored;
    bool has_moved; /* since the last drawing, so `id` is out of date */
    size_t count;   /* of items, as last drawn */
    int height;
};

/* Keeps the selection among `count` items and within `height` lines. `found` is where its item is
 * now, or SIZE_MAX. Returns the end of what is visible. */
size_t cursor_settle(struct cursor *cursor, size_t count, int height, size_t found);

static inline bool cursor_follows_item(const struct cursor *cursor)
{
    return cursor->is_anchored && !cursor->has_moved;
}

void cursor_move(struct cursor *cursor, long lines);

/* Whether it is at that end of its list already. */
static inline bool cursor_would_leave(const struct cursor *cursor, long lines)
{
    return lines < 0 ? cursor->position == 0 : cursor->position + 1 >= cursor->count;
}

/* Goes to a position. If that is not on the screen, it leaves a third of the height above it. */
void cursor_jump(struct cursor *cursor, size_t position, int height);

#endif
