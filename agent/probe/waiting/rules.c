#include "agent/probe/waiting/rules.h"

#include "agent/probe/waiting/calls.h"
#include "agent/probe/waiting/stalls.h"

#include <jittop.h>
#include <stdio.h>

const char cause_of_throttling[] = "throttled";
static const char blocked_loop[] = "blocked-event-loop", contention[] = "lock-contention",
                  global_lock[] = "global-lock";

/* A limit is how many threads wait on average. */
static const jittop_rule wait_rules[] = {
    {.id = blocked_loop,
     .limit = 0.1,
     .message = "{place} blocks the event loop in {callee}",
     .advice = "Nothing else is served while the loop's thread waits. Use the asynchronous form of "
               "the call, or move it to a worker.",
     .hides = "stall"},
    {.id = contention,
     .limit = 0.75,
     .message = "{place} keeps {threads} waiting for a lock{held}",
     .advice =
         "The threads contend for one lock, and pass it one at a time. Hold it for less "
         "long, and never across I/O or a sleep; or split it, or share nothing that changes."},
    {.id = global_lock,
     .limit = 1.5,
     .message = "The VM's global lock keeps {threads} waiting while one computes",
     .advice = "Only one thread of a process runs the VM's code at a time, so more threads only "
               "add contention. Make the hot spots cheaper, or use more processes and fewer "
               "threads in each."},
    {.id = cause_of_throttling,
     .limit = 0.1,
     .message = "The cgroup's CPU quota is used up, and keeps {threads} waiting",
     .advice = "The kernel throttles all threads until the quota's next period, which shows as "
               "pauses. Raise the container's CPU limit, or run fewer busy threads."},
};

void declare_waiting_rules(void)
{
    for (size_t i = 0; i < COUNT_OF(wait_rules); i++) {
        char selector[64];
        jittop_rule rule = wait_rules[i];
        snprintf(selector, sizeof selector, "cause=%s", rule.id);
        rule.table = profile_shapes[PROFILE_WAITS].name;
        rule.where = selector;
        rule.measure = JITTOP_RATE;
        rule.flags = JITTOP_TOTAL;
        rule.limit *= SECOND;
        rule.window = 1.5;
        jittop_add_rule(&rule);
    }
    const char *stalls = profile_shapes[PROFILE_STALLS].name;
    jittop_describe(stalls, STATE_OF_LOOP_STALL, JITTOP_COUNT, "The event loop stalled");
    jittop_describe(stalls, cpu_state_names[CPU_GC], JITTOP_COUNT,
                    "The collector stalled the process");
    jittop_add_rule(&(jittop_rule){
        .id = "stall",
        .table = stalls,
        .flags = JITTOP_TOTAL,
        .limit = 1,
        .window = 30,
        .message = "{state.help} {times} in {window}, for up to {longest} (at {at}), in {place}",
        .advice = "Nothing was served meanwhile. Split long work into steps that return to the "
                  "event loop, or move it to a worker. If the collector ran, keep fewer objects "
                  "alive, or choose a collector with shorter pauses."});
}

/* A wait for the VM's own work, such as a collection, is none of the program's making. */
static bool is_for_vm(const char *symbol, const struct stack *stack)
{
    static const char *const symbols[] = {"safepoint", "handshake", "garbage collection"};
    for (size_t i = 0; i < COUNT_OF(symbols); i++)
        if (strcmp(symbol, symbols[i]) == 0)
            return true;
    return stack->state == CPU_GC || stack->state == CPU_COMPILER;
}

const char *cause_of_wait(const struct wait *wait, const struct stack *stack)
{
    const char *symbol = wait->symbol ? wait->symbol : "";
    if (wait->kind == WAIT_IDLE || !stack->count || is_for_vm(symbol, stack))
        return NULL;
    if (strcmp(symbol, GLOBAL_LOCK) == 0)
        return global_lock;
    if (wait->is_event_loop)
        return blocked_loop;
    return wait->kind == WAIT_LOCK && symbol != unknown_condition ? contention : NULL;
}
