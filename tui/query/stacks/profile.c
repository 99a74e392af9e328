#include "tui/query/stacks/profile.h"

#include <math.h>
#include <stdlib.h>

bool profile_next(const struct process *process, enum profile_table which, struct stack_time *time)
{
    const struct table *table = process->profile[which];
    bool is_wait = which != PROFILE_STACKS;
    while (table && time->next_row < table->row_count) {
        const struct row *row = &table->rows.items[time->next_row++];
        if (row_amount(process, table, row) == 0)
            continue;
        *time = (struct stack_time){
            .stack = row_stack(row, STACKS_STACK),
            .holder = is_wait ? row_stack(row, WAITS_HOLDER) : 0,
            .nanoseconds = (uint64_t)cell_shown(&process->cells.items[row->cell]),
            .state = row_label(process, row, is_wait ? WAITS_KIND : STACKS_STATE),
            .symbol = row_label(process, row, is_wait ? WAITS_SYMBOL : STACKS_SYMBOL),
            .thread = row_label(process, row, is_wait ? WAITS_THREAD : STACKS_THREAD),
            .cause = row_label(process, row, is_wait ? WAITS_CAUSE : STACKS_CAUSE),
            .next_row = time->next_row};
        return true;
    }
    return false;
}

bool profile_has(const struct process *process, enum profile_table which)
{
    return process->profile[which] && !table_is_empty(process, process->profile[which]);
}

bool has_frames(const struct process *process)
{
    for (uint32_t i = 1; i < process->store.functions.count; i++)
        if (function_get(process, i)->kind <= FUNCTION_OWN)
            return profile_has(process, PROFILE_STACKS) || profile_has(process, PROFILE_WAITS);
    return false;
}

uint32_t thread_matching(const struct process *process, const char *text)
{
    for (enum profile_table which = PROFILE_STACKS; which <= PROFILE_WAITS; which++)
        for (struct stack_time time = {0}; profile_next(process, which, &time);)
            if (time.thread && strcasestr(time.thread, text))
                return texts_find(&process->texts, time.thread);
    return 0;
}

uint32_t stack_of_program(const struct process *process, uint32_t stack)
{
    while (stack && stack_function(process, stack)->kind > FUNCTION_GAP)
        stack = stack_get(process, stack)->parent;
    return stack;
}

double *stack_totals(const struct process *process, struct time_choice choice)
{
    const struct table *table = choice_table(process, choice);
    double *totals = xcalloc(process->store.stacks.count, sizeof *totals);
    for (size_t i = 0; table && i < table->row_count; i++)
        totals[row_stack(&table->rows.items[i], STACKS_STACK)] +=
            choice_amount(process, choice, &table->rows.items[i]);

    /* A stack often follows its parent, and the sum of such a run then stays in a register. */
    double carried = 0;
    for (uint32_t stack = (uint32_t)process->store.stacks.count; --stack > 0;) {
        uint32_t parent = process->store.parents.items[stack];
        carried = totals[stack] += carried;
        if (parent != stack - 1) {
            totals[parent] += carried;
            carried = 0;
        }
    }
    totals[0] += carried;
    return totals;
}

struct activity activity_of(const struct process *process)
{
    const struct table *cpu = process->tables.items[TABLE_CPU],
                       *waits = process->profile[PROFILE_WAITS];
    struct activity activity = {.cpu = (double)table_sum(process, cpu, 0).value};
    for (size_t i = 0; waits && i < waits->row_count; i++) {
        const struct row *row = &waits->rows.items[i];
        enum wait_kind kind = row_wait_kind(process, row);
        double time = row_amount(process, waits, row);
        activity.queued += kind == WAIT_CPU || row_waits_for_turn(process, row) ? time : 0;
        activity.waits[kind < WAIT_IDLE ? kind : WAIT_IDLE] += time;
        activity.waiting += kind < WAIT_IDLE ? time : 0;
    }
    activity.has_children = process->member_count || texts_find(&process->texts, "(forked)");
    const struct table *clock = waits && waits->time ? waits : cpu;
    activity.elapsed = (double)time_between(table_since(process, clock), clock->time);
    return activity;
}

/* A busy program often has a thread or two asleep beside its work, such as a timer and the one that
 * started the others. They hold nothing up. Nor does waiting for a child whose work is counted. */
bool activity_is_blocked(const struct activity *activity)
{
    const double margin = 1.25, harmless_sleepers = 2;
    double running = activity->cpu + activity->waits[WAIT_CPU],
           blocked = activity->waiting - activity->queued;
    if (running >= activity->elapsed / 2)
        blocked -= fmin(activity->waits[WAIT_SLEEP], harmless_sleepers * activity->elapsed);
    if (activity->has_children)
        blocked -= fmin(activity->waits[WAIT_CHILD], 2 * running);
    return blocked > margin * running;
}

bool activity_is_idle(const struct activity *activity)
{
    double busy = activity->cpu + activity->waiting;
    return busy < 0.01 * activity->elapsed && busy < (double)SECOND;
}
