/* What a diff says of stacks. Unless both sides have them, each of these writes nothing. */
#ifndef TUI_SHIFT_PARTS_H
#define TUI_SHIFT_PARTS_H

#include "tui/reports/diff/shift.h"
#include "tui/reports/documents/document.h"

/* The own code, and the functions with their callees, that have gained or lost most. */
void write_shifted_spots(const struct document *document, const struct shift *shift, size_t limit);
void write_shifted_functions(const struct document *document, const struct shift *shift,
                             size_t limit);

/* Only a page has these. */
void write_shifted_flames(const struct document *document, const struct shift *shift);

#endif
