/* The line that says what is slow and where: the top finding, or else the top hot spot. */
#ifndef TUI_ANSWER_H
#define TUI_ANSWER_H

#include "tui/screen/scene.h"
#include "tui/screen/widgets/controls.h"

/* Takes the lines that it uses from the area. */
void answer_draw(const struct scene *scene, struct controls *controls, struct area *area,
                 int most_lines);

#endif
