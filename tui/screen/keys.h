/* What keys and the mouse do. keys.def binds them. */
#ifndef TUI_KEYS_H
#define TUI_KEYS_H

#include "tui/screen/tabs.h"
#include "tui/screen/terminal.h"

/* All that a key can act on. */
struct keyboard {
    struct scene *scene;
    struct tabs *tabs;
    struct terminal *terminal;
    const struct controls *controls;
    bool has_quit;
};

/* Takes a key that edits the filter. Returns false, and does nothing, for any other. */
bool keys_type(struct settings *settings, int key);

/* It acts on what was last drawn, so the screen must be drawn between two keys. */
void keys_obey(struct keyboard *keyboard, int key);

#endif
