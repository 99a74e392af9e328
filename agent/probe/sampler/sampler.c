#include "agent/probe/sampler/sampler.h"

#include "agent/probe/target/memory.h"
#include "proto/protocol.h"

#include <asm/perf_regs.h>
#include <errno.h>
#include <linux/hw_breakpoint.h>
#include <stdlib.h>

enum {
    SPOOL_CAPACITY = 3 << 20,
    LARGEST_RECORD = 1 << 16,
    MOST_NEW_CODE = 4096,
    LARGEST_STACK = 32768,
    BREAKPOINT_RING_SIZE = 512 * 1024
};

/* The kernel writes the registers in this order, which is that of its own numbers. */
static const struct {
    uint8_t theirs, ours;
} register_order[REGISTERS] = {
    {PERF_REG_X86_AX, RAX},  {PERF_REG_X86_BX, RBX},  {PERF_REG_X86_CX, RCX},
    {PERF_REG_X86_DX, RDX},  {PERF_REG_X86_SI, RSI},  {PERF_REG_X86_DI, RDI},
    {PERF_REG_X86_BP, RBP},  {PERF_REG_X86_SP, RSP},  {PERF_REG_X86_IP, RIP},
    {PERF_REG_X86_R8, R8},   {PERF_REG_X86_R9, R9},   {PERF_REG_X86_R10, R10},
    {PERF_REG_X86_R11, R11}, {PERF_REG_X86_R12, R12}, {PERF_REG_X86_R13, R13},
    {PERF_REG_X86_R14, R14}, {PERF_REG_X86_R15, R15}};

/* These are the records of perf_event_open(2), for the attributes that are set here. */
struct sample_record {
    struct perf_event_header header;
    uint32_t pid, tid;
    uint64_t time, event_id, abi;
    uint64_t words[]; /* the registers, the room for the stack, that room, and what it holds */
};

struct name_record {
    struct perf_event_header header;
    uint32_t pid, tid;
    char name[];
};

struct mapping_record {
    struct perf_event_header header;
    uint32_t pid, tid;
    uint64_t address, size, offset;
    char path[];
};

struct loss_record {
    struct perf_event_header header;
    uint64_t event_id, count;
};

struct spooled_sample {
    const struct sample_record *record;
    const uint8_t *stack;
    uint32_t stack_size;
    enum sample_kind kind;
};

static struct perf_event_attr sample_attributes(size_t stack_size, uint32_t registers)
{
    struct perf_event_attr attributes = {
        .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_REGS_USER |
                       PERF_SAMPLE_STACK_USER,
        .sample_stack_user = (uint32_t)(smaller(stack_size, LARGEST_STACK) + 7) / 8 * 8};
    for (size_t i = 0; i < REGISTERS; i++)
        if (registers >> register_order[i].ours & 1)
            attributes.sample_regs_user |= UINT64_C(1) << register_order[i].theirs;
    return attributes;
}

struct events_failure sampler_start_clock(struct sampler *sampler, uint64_t period,
                                          size_t stack_size, uint64_t drain_interval)
{
    struct perf_event_attr attributes = sample_attributes(stack_size, ALL_REGISTERS);
    attributes.type = PERF_TYPE_SOFTWARE;
    attributes.config = PERF_COUNT_SW_CPU_CLOCK;
    attributes.sample_period = period;
    attributes.comm = attributes.mmap = true;
    size_t ring_size = 2 * (drain_interval / period + 1) * stack_size;
    return events_open(&sampler->events[SAMPLE_OF_CLOCK], attributes, ring_size, sampler->threads);
}

static __attribute__((noinline)) void trial_function(void)
{
    __asm__ volatile("");
}

/* Some hypervisors accept a breakpoint and never fire it, which would read as no hits at all. */
static bool do_breakpoints_fire(struct perf_event_attr attributes)
{
    attributes.bp_addr = (uintptr_t)trial_function;
    attributes.disabled = false;
    return events_count_own(attributes, trial_function) > 0;
}

struct events_failure sampler_reserve_breakpoint(struct sampler *sampler, size_t stack_size,
                                                 uint32_t registers)
{
    struct events *events = &sampler->events[SAMPLE_OF_BREAKPOINT];
    struct perf_event_attr attributes =
        sample_attributes(stack_size, registers | 1 << RSP | 1 << RIP);
    attributes.type = PERF_TYPE_BREAKPOINT;
    attributes.bp_type = HW_BREAKPOINT_X;
    attributes.bp_addr = PAGE;
    attributes.bp_len = sizeof(long);
    attributes.sample_period = 1;
    attributes.disabled = true;
    struct events_failure failure =
        events_open(events, attributes, BREAKPOINT_RING_SIZE, sampler->threads);
    bool is_unsupported = failure.error == ENOENT || failure.error == EOPNOTSUPP;
    if (is_unsupported || (!failure.step && !do_breakpoints_fire(attributes)))
        failure = (struct events_failure){EVENTS_NO_HARDWARE, EOPNOTSUPP};
    else if (events->threads_left_out) /* A reader takes the hits to be all that there were. */
        failure = (struct events_failure){EVENTS_NOT_ON_TARGET, EMFILE};
    if (failure.step)
        events_close(events);
    return failure;
}

int sampler_set_breakpoint(struct sampler *sampler, uint64_t address)
{
    struct events *events = &sampler->events[SAMPLE_OF_BREAKPOINT];
    events->attributes.bp_addr = address;
    events->attributes.disabled = false;
    /* A thread that starts during the first pass may copy its parent's old attributes. */
    int error = events_modify(events);
    return error ? error : events_modify(events);
}

void sampler_close(struct sampler *sampler)
{
    for (enum sample_kind kind = 0; kind < SAMPLE_KINDS; kind++)
        events_close(&sampler->events[kind]);
    free(sampler->new_code.items);
    free(sampler->spool);
    free(sampler->samples.items);
}

/* `event_ids` holds, by thread, the one event of this ring whose samples are used. */
static void keep_sample(struct sampler *sampler, enum sample_kind kind,
                        const struct sample_record *record, struct address_map *event_ids)
{
    sampler->hits_taken += kind == SAMPLE_OF_BREAKPOINT;
    if (record->abi != PERF_SAMPLE_REGS_ABI_64)
        return;
    uint64_t *event_id = address_map_add(event_ids, record->tid);
    if (*event_id && *event_id != record->event_id)
        return;
    *event_id = record->event_id;
    const uint64_t *room =
        record->words + __builtin_popcountll(sampler->events[kind].attributes.sample_regs_user);
    const uint8_t *stack = (const uint8_t *)(room + 1);
    uint64_t filled = *room ? room[1 + *room / sizeof *room] : 0;
    APPEND(sampler->samples) = (struct spooled_sample){record, stack, (uint32_t)filled, kind};
    sampler->spool_size = (size_t)(stack - sampler->spool) + (filled + 7) / 8 * 8;
}

static void note_mapping(struct sampler *sampler, const struct mapping_record *record)
{
    uint64_t last = record->address + record->size - 1;
    size_t count = sampler->new_code.count;
    if (*record->path == '/' && strcmp(record->path, "//anon") != 0 &&
        strcmp(record->path, "/dev/zero (deleted)") != 0)
        sampler->may_have_new_module = true;
    else if (count < MOST_NEW_CODE && (!count || sampler->new_code.items[count - 1] != last))
        APPEND(sampler->new_code) = last;
}

static void note_record(struct sampler *sampler, enum sample_kind kind,
                        const struct perf_event_header *header)
{
    if (header->type == PERF_RECORD_COMM) {
        const struct name_record *record = (const void *)header;
        threads_rename(sampler->threads, (pid_t)record->tid, record->name);
    } else if (header->type == PERF_RECORD_MMAP) {
        note_mapping(sampler, (const void *)header);
    } else if (header->type == PERF_RECORD_LOST && kind == SAMPLE_OF_BREAKPOINT) {
        sampler->losses_reported += ((const struct loss_record *)(const void *)header)->count;
    } else if (header->type == PERF_RECORD_LOST) {
        sampler->may_have_new_module = true;
    }
}

static bool has_room(const struct sampler *sampler)
{
    return sampler->spool_size + LARGEST_RECORD <= SPOOL_CAPACITY;
}

static void collect_ring(struct sampler *sampler, enum sample_kind kind, const struct ring *ring)
{
    struct address_map event_ids = ADDRESS_MAP(uint64_t);
    if (!sampler->spool)
        sampler->spool = allocate(SPOOL_CAPACITY, 1);
    while (has_room(sampler)) {
        struct perf_event_header *header = (void *)(sampler->spool + sampler->spool_size);
        if (!ring_take(ring, header))
            break;
        if (header->type == PERF_RECORD_SAMPLE)
            keep_sample(sampler, kind, (const void *)header, &event_ids);
        else
            note_record(sampler, kind, header);
    }
    address_map_clear(&event_ids);
}

/* The kernel reports a loss only with the next record, and after a burst there may be none. So when
 * a ring is full, the hits are also counted. */
bool sampler_collect(struct sampler *sampler)
{
    if (events_have_full_ring(&sampler->events[SAMPLE_OF_BREAKPOINT]))
        sampler->hits_counted = events_count(&sampler->events[SAMPLE_OF_BREAKPOINT]);
    for (enum sample_kind kind = 0; kind < SAMPLE_KINDS; kind++)
        for (size_t i = 0; i < sampler->events[kind].rings.count; i++)
            collect_ring(sampler, kind, &sampler->events[kind].rings.items[i]);
    if (!has_room(sampler))
        return false;
    uint64_t missing = sampler->hits_counted - smaller(sampler->hits_counted, sampler->hits_taken);
    sampler->lost_hits = larger(sampler->lost_hits, larger(sampler->losses_reported, missing));
    return true;
}

static int by_time(const void *left, const void *right)
{
    uint64_t a = ((const struct spooled_sample *)left)->record->time;
    uint64_t b = ((const struct spooled_sample *)right)->record->time;
    return (a > b) - (a < b);
}

void sampler_drain(struct sampler *sampler,
                   void (*visit)(void *data, enum sample_kind kind, struct sample *sample),
                   void *data)
{
    if (sampler->samples.count)
        qsort(sampler->samples.items, sampler->samples.count, sizeof(struct spooled_sample),
              by_time);
    for (size_t i = 0; i < sampler->samples.count; i++) {
        const struct spooled_sample *spooled = &sampler->samples.items[i];
        struct sample sample = {.tid = (pid_t)spooled->record->tid,
                                .time = spooled->record->time,
                                .stack = spooled->stack,
                                .stack_size = spooled->stack_size};
        uint64_t present = sampler->events[spooled->kind].attributes.sample_regs_user;
        const uint64_t *word = spooled->record->words;
        for (size_t j = 0; j < REGISTERS; j++)
            if (present >> register_order[j].theirs & 1)
                sample.registers[register_order[j].ours] = *word++;
        visit(data, spooled->kind, &sample);
    }
    sampler->samples.count = sampler->spool_size = sampler->new_code.count = 0;
    sampler->may_have_new_module = false;
}
