/* The split of a process's CPU time as a bar, and over time as a chart with its findings marked. */
#ifndef TUI_HTML_TIMELINE_H
#define TUI_HTML_TIMELINE_H

#include "tui/model/process.h"

#include <stdio.h>

void html_write_timeline(FILE *out, const struct process *process);

#endif
