#include "agent/probe/waiting/stalls.h"

#include <jittop.h>
#include <stdlib.h>

void stalls_close(struct stalls *stalls)
{
    free(stalls->ended.items);
}

struct glimpse glimpse_of(const struct stack *stack, uint32_t number, uint64_t time)
{
    struct glimpse glimpse = {time, number, number, stack->state == CPU_GC};
    for (const struct stack_frame *frame = stack->frames; frame < stack->frames + stack->count;
         frame++)
        if (frame->function->is_own) {
            glimpse.line = hash_number(frame->function->hash, frame->line);
            break;
        }
    return glimpse;
}

void stalls_add_glimpse(struct stalls *stalls, struct glimpse glimpse)
{
    stalls->glimpses[stalls->glimpse_count++ % GLIMPSES] = glimpse;
}

/* The stacks of real programs all differ, so the line that is seen most chooses among them. */
static struct profile_row row_of(const struct stalls *stalls, struct stall stall)
{
    struct address_map times_seen = ADDRESS_MAP(size_t);
    struct profile_row row = {0};
    size_t seen = 0, collecting = 0, most = 0;
    for (size_t i = 0; i < smaller(stalls->glimpse_count, GLIMPSES); i++) {
        const struct glimpse *glimpse = &stalls->glimpses[i];
        if (glimpse->time - stall.began > stall.length)
            continue;
        seen++;
        collecting += glimpse->is_collecting;
        size_t *times = address_map_add(&times_seen, glimpse->line);
        if (++*times > most) {
            most = *times;
            row.numbers[STALLS_STACK] = glimpse->stack;
        }
    }
    address_map_clear(&times_seen);
    bool is_collectors = 2 * collecting > seen || stalls->is_collectors;
    row.texts[STALLS_STATE] = is_collectors ? cpu_state_names[CPU_GC] : STATE_OF_LOOP_STALL;
    return row;
}

void stalls_show(struct stalls *stalls, struct profile *profile, const char *thread,
                 struct stall stall)
{
    if (!stall.length)
        return;
    uint64_t **cells = stalls->cells;
    /* A start that a reader works out from another clock may vary a little. */
    if (!cells[0] || stall.began > stalls->shown.began + SHORTEST_STALL / 2) {
        struct profile_row row = row_of(stalls, stall);
        row.texts[STALLS_THREAD] = thread;
        for (size_t value = 0; value <= STALLS_AT; value++)
            cells[value] = profile_cell(profile, PROFILE_STALLS, value, row);
        stalls->shown = (struct stall){stall.began, 0};
        jittop_add(cells[STALLS_COUNT], 1);
    }
    if (stall.length <= stalls->shown.length)
        return;
    jittop_add(cells[STALLS_NANOSECONDS], stall.length - stalls->shown.length);
    stalls->shown.length = stall.length;
    if (stall.length > *cells[STALLS_LONGEST]) {
        jittop_set(cells[STALLS_LONGEST], (int64_t)stall.length);
        jittop_set(cells[STALLS_AT], (int64_t)stall.began);
    }
}
