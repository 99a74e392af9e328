/* The list of processes: workers under their parent, with the quantities that show an odd one. */
#ifndef TUI_PROCESS_LIST_H
#define TUI_PROCESS_LIST_H

#include "tui/model/sessions/session.h"
#include "tui/query/grid.h"

enum process_list_field {
    LIST_PID,
    LIST_COMMAND,
    LIST_VM,
    LIST_CODE,
    LIST_EXITS,
    LIST_EXIT_RATE,
    LIST_CPU,
    LIST_MEMORY,
    LIST_UPTIME,
    LIST_STATE
};

struct member {
    const struct process *process;
    const char *name;   /* in place of its command, or NULL */
    const char *oddity; /* how it differs from the other workers, or NULL */
    int depth;
    double key;
    size_t first_child, next_sibling; /* counted from 1 */
};

struct process_list {
    struct grid grid;
    VECTOR(struct member) members; /* in the order shown */
    int sort;                      /* a process_list_field */
    bool is_inverted, is_exact;
};

void process_list_sort_by_name(struct process_list *list, const char *name);
void process_list_build(struct process_list *list, const struct session *session,
                        const char *filter, bool with_rates);

/* The headline quantities of a process, for this list and for the dashboard's header. */
struct quantity process_quantity(const struct process *process, enum process_list_field field);

#endif
