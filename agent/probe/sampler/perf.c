#include "agent/probe/sampler/perf.h"

#include "proto/protocol.h"

#include <linux/hw_breakpoint.h>
#include <sys/syscall.h>
#include <unistd.h>

static const struct {
    uint8_t theirs, ours;
} register_order[REGISTERS] = PERF_REGISTER_LIST;

static void ask_for_samples(struct perf_event_attr *attributes, const struct event *event)
{
    attributes->inherit = attributes->sample_id_all = true;
    attributes->sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
                              PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_PERIOD | PERF_SAMPLE_REGS_USER |
                              PERF_SAMPLE_STACK_USER;
    attributes->sample_stack_user =
        (uint32_t)(smaller(event->stack_size, LARGEST_STACK) + 7) / 8 * 8;
    attributes->wakeup_events = event->wakes_at_once;
    for (size_t i = 0; i < REGISTERS; i++)
        if (event->registers >> register_order[i].ours & 1)
            attributes->sample_regs_user |= UINT64_C(1) << register_order[i].theirs;
}

int event_open(const struct event *event, pid_t tid, int cpu)
{
    struct perf_event_attr attributes = {.size = sizeof attributes,
                                         .type = PERF_TYPE_SOFTWARE,
                                         .config = PERF_COUNT_SW_DUMMY,
                                         .exclude_kernel = true,
                                         .exclude_hv = true,
                                         .remove_on_exec = true,
                                         .use_clockid = true,
                                         .clockid = CLOCK_MONOTONIC};
    if (event->type == EVENT_IDLE) {
        attributes.disabled = true;
    } else if (event->type == EVENT_TIMER) {
        ask_for_samples(&attributes, event);
        attributes.config = PERF_COUNT_SW_CPU_CLOCK;
        attributes.sample_period = event->period;
        attributes.exclude_kernel = !event->samples_kernel;
        attributes.mmap = event->tells_of_mappings;
        attributes.comm = attributes.task = attributes.context_switch = true;
    } else if (event->type == EVENT_BREAKPOINT) {
        ask_for_samples(&attributes, event);
        attributes.inherit_thread = true;
        attributes.type = PERF_TYPE_BREAKPOINT;
        attributes.config = 0;
        attributes.bp_type = HW_BREAKPOINT_X;
        attributes.bp_addr = event->address;
        attributes.bp_len = sizeof(long);
        attributes.sample_period = 1;
    }
    return (int)syscall(SYS_perf_event_open, &attributes, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

uint64_t event_count(int file)
{
    uint64_t count;
    return read(file, &count, sizeof count) == sizeof count ? count : 0;
}

void registers_unpack(uint64_t registers[REGISTERS], uint32_t mask, const uint64_t *words)
{
    for (size_t i = 0; i < REGISTERS; i++)
        registers[register_order[i].ours] = mask >> register_order[i].ours & 1 ? *words++ : 0;
}
