/* The lines above and below a view. Each takes what it uses from the area. */
#ifndef TUI_HEADER_H
#define TUI_HEADER_H

#include "tui/screen/state.h"

void header_draw(struct dashboard *dashboard, struct area *area);

void tabs_draw(struct dashboard *dashboard, struct pen pen);

/* The main keys, or the filter while it is being typed. */
void footer_draw(struct dashboard *dashboard, struct pen pen);

#endif
