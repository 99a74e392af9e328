/* CPU time and waiting time as a gzipped profile for pprof, Pyroscope and Parca. */
#ifndef TUI_PPROF_H
#define TUI_PPROF_H

#include "tui/reports/request.h"

/* One profile of all processes. A filter keeps the stacks in which a function, file or package has
 * it. */
void pprof_write(const struct session *session, const struct report *report);

/* What a process had counted at some moment. */
struct pprof_start {
    uint64_t time;
    VECTOR(uint64_t) values; /* by cell; the caller frees it */
};

struct pprof_start pprof_start_now(const struct process *process);
void pprof_write_since(const struct process *process, const struct pprof_start *start, FILE *out);

#endif
