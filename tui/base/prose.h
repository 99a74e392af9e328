/* Sentences that may hold a host's text. */
#ifndef TUI_PROSE_H
#define TUI_PROSE_H

#include "tui/base/program.h"

PRINTF_LIKE(2) void prose_line(FILE *out, const char *format, ...);

/* Wrapped to 80 columns. */
void prose_paragraph(FILE *out, const char *indent, const char *text);

/* How many bytes of the text go on a line this wide: up to a space if there is one. */
size_t prose_break(const char *text, int width);

#endif
