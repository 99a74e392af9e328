/* Which of a process's two streams speaks for each table. The agent counts exactly, so a table that
 * it knows hides the probe's of that name. The two are never added. */
#ifndef TUI_OWNERSHIP_H
#define TUI_OWNERSHIP_H

#include "tui/model/process.h"

/* Says that a source has a row in the table, or has called it complete. */
void table_claim(struct process *process, struct table *table, enum source_kind source);

/* Brings each table's flags, and the notes that are shown, in line with who speaks for it. */
void process_settle_owners(struct process *process);

/* Hides all that the probe has said, so that another can take its place. */
void process_retire_probe(struct process *process);

/* Replaces what a source has said of a table, or with NULL of the process. It takes over `text`. */
void process_set_note(struct process *process, enum source_kind source, const char *table,
                      char *text);

#endif
