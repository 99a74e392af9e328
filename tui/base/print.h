/* Sentences that may hold a host's text. */
#ifndef TUI_PRINT_H
#define TUI_PRINT_H

#include "tui/base/program.h"

PRINTF_LIKE(2) void print_line(FILE *out, const char *format, ...);

/* Wrapped to 80 columns. */
void print_paragraph(FILE *out, const char *indent, const char *text);

/* How many bytes of the text go on a line this wide: up to a space if there is one. */
size_t wrap_length(const char *text, int width);

#endif
