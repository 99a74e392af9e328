/* The clock of a replay. */
#ifndef TUI_REPLAY_H
#define TUI_REPLAY_H

#include "tui/screen/state.h"

void replay_begin(struct dashboard *dashboard);

/* Plays what has fallen due, and returns when to call it again. */
uint64_t replay_turn(struct dashboard *dashboard);

void replay_seek_by(struct dashboard *dashboard, int64_t nanoseconds);
void replay_step(struct dashboard *dashboard, int direction);
void replay_change_speed(struct dashboard *dashboard, int direction);

/* From the first sample to the last, and to where the replay is. */
uint64_t replay_length(const struct dashboard *dashboard);
uint64_t replay_elapsed(const struct dashboard *dashboard);

double replay_speed(const struct dashboard *dashboard);

#endif
