/* What a process's stacks add to its JSON object. */
#ifndef TUI_JSON_STACKS_H
#define TUI_JSON_STACKS_H

#include "tui/reports/json_parts.h"

/* Writes "stacks", "waits", "threads" and "frames", each after a comma. */
void json_write_stacks(FILE *out, const struct process *process);

/* Adds "hot_spots" to the object of a process. */
void json_put_hot_spots(json_object *object, const struct process *process);

/* Adds "evidence", "via" and "covers" to the object of a finding. */
void json_put_grounds(json_object *object, const struct process *process,
                      const struct finding *finding);

#endif
