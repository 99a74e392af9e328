/* Where a command writes its report. */
#ifndef TUI_REPORT_FILE_H
#define TUI_REPORT_FILE_H

#include "tui/commands/options.h"
#include "tui/sources/recordings/recording_file.h"

struct report_file {
    FILE *out;
    const char *name;
    bool is_new; /* it did not exist, and holds no report yet */
};

/* Opens the file of --output, or else takes `usual`. This comes first, so that a wrong path does
 * not cost a long run, and what the file holds stays until there is a report. `recording` is one
 * that is being made, or NULL. Says why not, if the file is of no use. */
bool report_file_open(struct report_file *file, const struct options *options, FILE *usual,
                      const struct recording_file *recording);

/* These come before and after the report. Each says why not, if it fails. */
bool report_file_begin(struct report_file *file);
bool report_file_finish(const struct report_file *file);

/* A new file that got no report is removed. */
void report_file_close(struct report_file *file);

#endif
