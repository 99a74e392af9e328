#include "tui/model/rules/cost.h"

#include "tui/model/stacks.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A probe calls the table complete while it samples. Otherwise all time is kernel or unknown. */
bool cpu_is_trusted(const struct process *process)
{
    const struct table *cpu = process->tables.items[TABLE_CPU];
    return !process->remarks.distortion &&
           (cpu->is_complete || (cpu->used_labels & ~LABEL(CPU_STATE)));
}

static const uint32_t *key_of(const struct costs *costs, const struct row *row, const int *labels,
                              uint32_t key[COLUMN_LIMIT])
{
    for (size_t i = 0; i < costs->keys.length; i++)
        key[i] = row_label_id(row, (size_t)labels[i]);
    return key;
}

void costs_gather(struct costs *costs, struct evidence *evidence, struct rule *rule,
                  const struct table *table, label_set by)
{
    const struct process *process = evidence->process;
    const struct table *cpu = process->tables.items[TABLE_CPU];
    uint64_t earliest = larger(cpu->first_time, process->started + rule->warm_up);
    uint64_t from =
        history_align(&cpu->history, larger(earliest, time_between(rule->window, cpu->time)));
    *costs =
        (struct costs){process, table, .window = evidence_window(evidence, cpu, from, cpu->time)};
    for (int i = 0; i < (int)cpu->label_count; i++) {
        int ours = table_label(table, cpu->shape.labels[i].name);
        if (ours != NO_LABEL && by & LABEL(ours)) {
            costs->labels[costs->keys.length] = ours;
            costs->cpu_labels[costs->keys.length++] = i;
        }
    }
    uint32_t key[COLUMN_LIMIT] = {0};
    for (uint32_t i = 0; rule->cost.text && i < cpu->row_count; i++) {
        if (!(costs->window.growths[i] > 0) || !is_selected(process, cpu, &rule->cost, i))
            continue;
        uint32_t number =
            tuples_intern(&costs->keys, key_of(costs, &cpu->rows.items[i], costs->cpu_labels, key));
        EXTEND(costs->times, number + 1U);
        costs->times.items[number] += costs->window.growths[i];
    }
}

double costs_share(const struct costs *costs, const struct row *row)
{
    uint32_t key[COLUMN_LIMIT] = {0};
    uint32_t number = tuples_find(&costs->keys, key_of(costs, row, costs->labels, key));
    if (costs->window.total <
        (costs->process->findings.is_final ? LEAST_FINAL_CPU_TIME : LEAST_CPU_TIME))
        return NAN;
    return number == NONE ? 0 : costs->times.items[number] / costs->window.total;
}

const struct row *costs_blame(const struct costs *costs, struct rule *rule, const struct row *row)
{
    const struct table *cpu = costs->window.table;
    uint32_t wanted[COLUMN_LIMIT], key[COLUMN_LIMIT];
    double *weights = xcalloc(cpu->row_count, sizeof *weights), part;
    key_of(costs, row, costs->labels, wanted);
    for (uint32_t i = 0; i < cpu->row_count; i++)
        if (costs->window.growths[i] > 0 && is_selected(costs->process, cpu, &rule->blame, i) &&
            memcmp(key_of(costs, &cpu->rows.items[i], costs->cpu_labels, key), wanted,
                   costs->keys.length * sizeof *key) == 0)
            weights[i] = costs->window.growths[i];
    uint32_t heaviest = heaviest_row(costs->process, cpu, weights, &part);
    free(weights);
    return part > 0 ? &cpu->rows.items[heaviest] : NULL;
}

uint32_t costliest_stack(struct evidence *evidence, const char *cause, uint64_t from)
{
    const struct process *process = evidence->process;
    const struct table *table = process->profile[PROFILE_STACKS];
    uint32_t text = texts_find(&process->texts, cause);
    if (!table || !text)
        return 0;
    struct window window = evidence_window(evidence, table, from, table->time);
    double *weights = xcalloc(table->row_count, sizeof *weights), part;
    for (size_t i = 0; i < table->row_count; i++)
        if (window.growths[i] > 0 && row_label_id(&table->rows.items[i], STACKS_CAUSE) == text)
            weights[i] = window.growths[i];
    uint32_t heaviest = heaviest_row(process, table, weights, &part);
    free(weights);
    return heaviest == NONE ? 0 : row_stack(&table->rows.items[heaviest], STACKS_STACK);
}

void costs_free(struct costs *costs)
{
    tuples_free(&costs->keys);
    free(costs->times.items);
}
