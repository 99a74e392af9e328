#include "tui/query/time_split.h"

#include "tui/model/names.h"
#include "tui/model/rules/cost.h"

#include <stdlib.h>
#include <string.h>

enum cpu_state row_state(const struct process *process, const struct row *row)
{
    return state_named(row_label(process, row, CPU_STATE));
}

struct time_split time_split_of(const struct process *process)
{
    const struct table *cpu = process->tables.items[TABLE_CPU];
    struct time_split split = {0};
    for (size_t i = 0; i < cpu->row_count; i++) {
        const struct row *row = &cpu->rows.items[i];
        double time = row_exists(process, cpu, row)
                          ? (double)cell_shown(&process->cells.items[row->cell])
                          : 0;
        split.times[row_state(process, row)] += time;
        split.total += time;
    }
    return split;
}

char *time_split_phrase(const struct time_split *split)
{
    const double least_share = 0.02;
    struct time_split left = *split;
    char *phrase = xstrdup("");
    for (;;) {
        size_t largest = 0;
        for (size_t state = 1; state < CPU_STATES; state++)
            largest = left.times[state] > left.times[largest] ? state : largest;
        bool is_rest = !(left.times[largest] >= least_share * split->total) || left.total <= 0;
        double share = (is_rest ? left.total : left.times[largest]) / split->total;
        if (share >= 0.005)
            replace_text(&phrase,
                         xasprintf("%s%s%s %.0f%%", phrase, *phrase ? ", " : "",
                                   is_rest ? "other" : state_titles[largest], 100 * share));
        if (is_rest)
            return phrase;
        left.total -= left.times[largest];
        left.times[largest] = 0;
    }
}

bool time_is_too_short(const struct process *process)
{
    return cpu_is_trusted(process) && time_split_of(process).total < LEAST_CPU_TIME;
}
