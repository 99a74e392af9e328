/* Lets a report quote source, by the rules of tui/sources/source_file.h. */
#ifndef TUI_QUOTING_H
#define TUI_QUOTING_H

#include "tui/reports/request.h"
#include "tui/sources/source_file.h"

struct quoted_file {
    const struct process *process;
    char *name;
    struct source_file file;
};

/* It keeps the files that were read last. Set `finder`, and leave the rest zero. */
struct quoting {
    struct source_finder *finder;
    VECTOR(struct quoted_file) files;
};

struct source_reader quoting_reader(struct quoting *quoting);
void quoting_free(struct quoting *quoting);

#endif
