/* Decodes the frames that list compiled code. */
#ifndef TUI_CODE_FRAMES_H
#define TUI_CODE_FRAMES_H

#include "tui/model/frames/decoding.h"

decoder decode_listing, decode_listed;

#endif
