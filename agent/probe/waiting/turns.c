#include "agent/probe/waiting/turns.h"

static struct stall stall_until(const struct turns *turns, uint64_t end, uint64_t queued)
{
    uint64_t began = turns->last.turn;
    uint64_t least = larger(SHORTEST_STALL, SHORTEST_STALL / 2 + queued - turns->queued_before);
    if (!turns->known_until || end < began + least)
        return (struct stall){0};
    return (struct stall){began, end - began};
}

/* The end lies between two looks, and is no later than the start of the next turn. */
static struct stall end_turn(struct turns *turns, struct loop_look look)
{
    uint64_t end =
        turns->known_until + smaller((look.time - turns->known_until) / 2, 10 * MILLISECOND);
    if (look.turn > turns->last.turn)
        end = smaller(end, look.turn);
    struct stall stall = stall_until(turns, end, look.queued);
    turns->known_until = 0;
    return stall;
}

struct stall turns_look(struct turns *turns, struct loop_look look)
{
    struct stall stall = {0};
    bool is_new = look.turn != turns->last.turn;
    if (is_new || look.state == LOOP_IS_IDLE)
        stall = end_turn(turns, look);
    if (is_new)
        turns->queued_before = turns->last.time ? turns->last.queued : look.queued;
    turns->is_over = look.state == LOOP_IS_IDLE || (turns->is_over && !is_new) || !look.turn ||
                     look.turn > look.time;
    /* A thread that has just woken still shows the old turn, so only work proves that it lasts. */
    bool has_worked = !is_new && look.running > turns->last.running + MILLISECOND;
    if (!turns->is_over && (has_worked || look.state == LOOP_IS_BLOCKED))
        turns->known_until = look.time;
    turns->last = look;
    return stall;
}

struct stall turns_present_stall(const struct turns *turns)
{
    return stall_until(turns, turns->known_until, turns->last.queued);
}

bool turns_are_slow(const struct turns *turns)
{
    return !turns->is_over && turns->last.time > turns->last.turn + SHORTEST_STALL / 4;
}
