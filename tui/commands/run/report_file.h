/* Where `run` writes its report. */
#ifndef TUI_REPORT_FILE_H
#define TUI_REPORT_FILE_H

#include "tui/commands/options.h"
#include "tui/sources/recordings/recording_file.h"

/* It is opened before the command starts, so that a wrong path does not cost a long run. What the
 * file holds stays until there is a report. Says why not and gives NULL if it is of no use. */
FILE *report_file_open(const struct options *options, const struct recording_file *recording);

/* Readies it for the report. Says why not, if it cannot. */
bool report_file_empty(FILE *out, const char *path);

void report_file_close(FILE *out);

#endif
