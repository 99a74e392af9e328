/* Applies the frames of an agent or a probe to the model. */
#ifndef TUI_DECODE_H
#define TUI_DECODE_H

#include "tui/model/frames/decoding.h"

/* A frame that makes no sense ends the stream: see the process's `error`. */
void decode_frame(struct process *process, enum source_kind source, const struct frame *frame);

/* Ends the stream, with an allocated reason or NULL. What was committed stays. */
void decode_end(struct process *process, enum source_kind source, enum state state, char *error);

#endif
