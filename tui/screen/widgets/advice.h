/* What follows a finding's message: its line and callers, its evidence, and what to try. */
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
    char *coverage; /* what the share of the finding that was last drawn covers, or NULL */
};

/* Takes a line from the area, if the place's source can be read. */
void quote_draw(struct quote *quote, const struct scene *scene, struct place place,
                struct area *area);

/* Takes the lines that it uses from the area. Where they are few, the advice keeps its own. */
void advice_draw(struct quote *quote, const struct scene *scene, const struct finding *finding,
                 struct area *area);

void quote_free(struct quote *quote);

#endif
