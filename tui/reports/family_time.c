#include "tui/reports/family_time.h"

#include "tui/model/sums/family.h"
#include "tui/model/sums/own_part.h"

#include <math.h>
#include <stdlib.h>

static double usage_of(const struct process *process, enum usage usage)
{
    const struct row *row = process_row(process, TABLE_PROCESS, usage_rows[usage].name);
    return row && row->width
               ? (double)cell_own_part(process, &process->cells.items[row->cell], false, true)
               : 0;
}

/* Samples miss a process's start, and the kernel's counts miss the brief forks that were sampled.
 */
double session_cpu_time(const struct session *session)
{
    double counted = 0, sampled = 0;
    process_vector members = session_sampled(session);
    for (size_t i = 0; i < members.count; i++) {
        const struct process *process = members.items[i];
        /* The kernel goes on counting through an exec, so the later program has this one's too. */
        if (!process->was_replaced)
            counted += usage_of(process, USAGE_USER_TIME) + usage_of(process, USAGE_SYSTEM_TIME);
        sampled += (double)table_sum(process, process->tables.items[TABLE_CPU], 0).value;
    }
    free(members.items);
    return fmax(counted, sampled);
}
