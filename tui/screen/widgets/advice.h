/* What follows a finding's message: the line that it points at, and what to try. */
#ifndef TUI_ADVICE_H
#define TUI_ADVICE_H

#include "tui/screen/scene.h"
#include "tui/screen/widgets/paint.h"

/* The line of source that was last quoted, kept so that its file is read once. */
struct quote {
    uint64_t stream, line;
    char *file;
    char *text; /* NULL if it could not be read */
    bool is_newer;
};

/* Takes the lines that it uses from the area: one for the quote, and at most `most_lines` more. */
void advice_draw(struct quote *quote, const struct scene *scene, const struct finding *finding,
                 struct area *area, int most_lines);

void quote_free(struct quote *quote);

#endif
