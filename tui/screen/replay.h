/* The clock of a replay. */
#ifndef TUI_REPLAY_H
#define TUI_REPLAY_H

#include "tui/sources/player.h"

struct replay {
    struct player *player;
    bool is_paused;
    bool has_news; /* the screen would differ; the reader clears it */
    size_t speed;  /* an index among the speeds */
    uint64_t last_turn;
    size_t played;                   /* samples */
    uint64_t range_start, range_end; /* the positions that the user has marked, or 0 */
    struct watch pipe;
};

void replay_begin(struct replay *replay, struct player *player, struct events *events);

/* The event loop must turn once more before the replay's memory goes. */
void replay_end(struct replay *replay);

/* Plays what has fallen due, and returns when to call it again. */
uint64_t replay_turn(struct replay *replay);

void replay_toggle_pause(struct replay *replay);
void replay_seek_by(struct replay *replay, int64_t nanoseconds);
void replay_step(struct replay *replay, int direction);
void replay_change_speed(struct replay *replay, int direction);

/* Remembers the viewer's reset, or with 0 its undoing. Either ends a range. */
void replay_mark(struct replay *replay, uint64_t position);

/* Marks one end of a range. After the second, the replay pauses and shows only what lies between.
 */
void replay_mark_range(struct replay *replay);

/* How far into the recording a position is. */
uint64_t replay_offset(const struct replay *replay, uint64_t position);

/* From the first sample to the last, and to where the replay is. */
uint64_t replay_length(const struct replay *replay);
uint64_t replay_elapsed(const struct replay *replay);

double replay_speed(const struct replay *replay);

#endif
