/* The lines above the tabs: which process this is, how it is doing, and how to read its numbers. */
#ifndef TUI_HEADER_H
#define TUI_HEADER_H

#include "tui/screen/scene.h"
#include "tui/screen/widgets/controls.h"

/* Takes the lines that it uses from the area. */
void header_draw(const struct scene *scene, struct controls *controls, struct area *area);

#endif
