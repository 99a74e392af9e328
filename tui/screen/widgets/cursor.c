#include "tui/screen/widgets/cursor.h"

#include "proto/protocol.h"

size_t cursor_settle(struct cursor *cursor, size_t count, int height, size_t found)
{
    size_t room = height > 0 ? (size_t)height : 1;
    cursor->position = smaller(found == SIZE_MAX ? cursor->position : found, count - (count > 0));
    cursor->top = smaller(cursor->top, smaller(cursor->position, count - smaller(count, room)));
    cursor->top = larger(cursor->top + room, cursor->position + 1) - room;
    cursor->count = count;
    cursor->height = height;
    cursor->has_moved = false;
    return height > 0 ? smaller(count, cursor->top + room) : cursor->top;
}

void cursor_move(struct cursor *cursor, long lines)
{
    size_t distance = lines < 0 ? (size_t)-lines : (size_t)lines;
    cursor->position =
        lines < 0 ? cursor->position - smaller(cursor->position, distance)
                  : smaller(cursor->position + distance, cursor->count - (cursor->count > 0));
    cursor->is_anchored = cursor->has_moved = true;
}

void cursor_jump(struct cursor *cursor, size_t position, int height)
{
    if (cursor->count == 0 || position < cursor->top || position >= cursor->top + (size_t)height)
        cursor->top = position - smaller(position, (size_t)height / 3);
    cursor->position = position;
}
