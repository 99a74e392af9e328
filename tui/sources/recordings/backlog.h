/* While the dashboard is paused, frames wait in a temporary recording. Not reading them would hold
 * up a host that exits. */
#ifndef TUI_BACKLOG_H
#define TUI_BACKLOG_H

#include "tui/sources/recordings/recording_file.h"

/* Moves what has gathered in memory to the file. False if that is full; nothing is lost then. */
bool backlog_spill(struct recording_file *backlog);

/* Applies all of it to the session, and closes it. */
void backlog_play(struct recording_file *backlog, struct session *session);

#endif
