/* What every command needs: its locale, its files, and a way to say what went wrong. */
#ifndef TUI_PROGRAM_H
#define TUI_PROGRAM_H

#include "base/memory.h"

#include <stdio.h>

enum status { STATUS_OK, STATUS_FAILED, STATUS_USAGE, STATUS_EXCEEDED };
enum { STATUS_KILLED = 128 }; /* plus the signal, as shells have it */

/* Sets up what every part relies on: a UTF-8 LC_CTYPE. */
void program_begin(void);

/* Whether the user's own locale is not UTF-8. */
bool output_is_ascii(void);

/* Prints one line: the thing, the cause and the next step. Always returns false. */
PRINTF_LIKE(1) bool complain(const char *format, ...);

/* Flushes a stream and says so if anything was lost. A reader that left early is no error. */
bool finish_output(FILE *out, const char *name);

/* The allocated path of LIBDIR/jittop/NAME, found from where this program is. */
char *installed_path(const char *name);

#endif
