/* The list of processes: workers under their parent, with the figures that show an odd one. */
#ifndef TUI_ROSTER_H
#define TUI_ROSTER_H

#include "tui/model/session.h"
#include "tui/query/grid.h"

enum roster_field {
    ROSTER_PID,
    ROSTER_COMMAND,
    ROSTER_VM,
    ROSTER_CODE,
    ROSTER_EXITS,
    ROSTER_EXIT_RATE,
    ROSTER_CPU,
    ROSTER_MEMORY,
    ROSTER_UPTIME,
    ROSTER_STATE
};

struct member {
    const struct process *process;
    int depth;
    double key;
    size_t first_child, next_sibling; /* counted from 1 */
};

struct roster {
    struct grid grid;
    VECTOR(struct member) members; /* in the order shown */
    int sort;                      /* a roster_field */
    bool is_inverted, is_exact;
};

void roster_sort_by_name(struct roster *roster, const char *name);
void roster_build(struct roster *roster, const struct session *session, const char *filter,
                  bool with_rates);

/* The headline figures of a process, for this list and for the dashboard's header. */
struct figure process_figure(const struct process *process, enum roster_field field);

#endif
