/* The last line: the keys that apply now, or the filter while it is being typed. */
#ifndef TUI_FOOTER_H
#define TUI_FOOTER_H

#include "tui/screen/tabs.h"

void footer_draw(const struct scene *scene, const struct tabs *tabs, struct controls *controls,
                 struct pen pen);

#endif
