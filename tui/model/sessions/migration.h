/* All that a recording of an earlier jittop needs in order to read like one of today's. Live
 * streams never come through here. */
#ifndef TUI_MIGRATION_H
#define TUI_MIGRATION_H

#include "tui/model/sessions/session.h"

/* Applies a frame to the session, as its writer meant it. */
void migration_apply(struct session *session, const struct stream_info *stream,
                     const struct frame *frame);

#endif
