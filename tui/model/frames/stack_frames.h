/* Decodes the frames that define functions, frames and stacks, and the labels that name a stack. */
#ifndef TUI_STACK_FRAMES_H
#define TUI_STACK_FRAMES_H

#include "tui/model/frames/decoding.h"

decoder decode_functions, decode_frames, decode_stacks;

/* Turns the stream's number in a label into a stack of the process; NONE if it has no such stack.
 */
uint32_t decode_stack_label(const struct decoding *in, const msgpack_object *label);

/* Ends the stack of a new row with the frames that say what its time was spent in. */
void finish_stack_labels(struct process *process, const struct table *table, uint32_t *labels);

#endif
