/* Decodes the frames in which a host explains its numbers. */
#ifndef TUI_DECLARATIONS_H
#define TUI_DECLARATIONS_H

#include "tui/model/frames/decoding.h"

decoder decode_describe, decode_complete, decode_lower_bound, decode_ratio, decode_jit_options,
    decode_note, decode_distortion, decode_rule;

#endif
