/* What the parts of an HTML page share. */
#ifndef TUI_HTML_PARTS_H
#define TUI_HTML_PARTS_H

#include <stdio.h>

/* Writes markup of ours around a text that may be a host's. It is safe in a quoted attribute too.
 */
void html_wrap(FILE *out, const char *before, const char *text, const char *after);

/* The style sheet, and the script that sorts tables. */
extern const char html_style[], html_script[];

#endif
