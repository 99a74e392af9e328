/* What keys and the mouse do. keys.def binds them. */
#ifndef TUI_KEYS_H
#define TUI_KEYS_H

#include "tui/screen/state.h"

/* It acts on what was last drawn, so draw between two keys. */
void keys_obey(struct dashboard *dashboard, int key);

#endif
