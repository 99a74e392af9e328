/* Takes a reader through its whole life, on a real VM whose memory and samples are damaged.
 *
 * The VM differs from run to run, so an input that was saved may not bring its failure back. The
 * sanitizer's report is what to go by. */
#include "damage.h"
#include "specimen.h"

#include "agent/probe/generic/generic.h"
#include "agent/probe/kit/capture.h"
#include "agent/probe/kit/wait.h"
#include "agent/probe/recognise.h"
#include "agent/probe/target/symbols.h"
#include "agent/registry/registry.h"

#include <stdlib.h>
#include <sys/syscall.h>

enum { DRAINS = 3, SAMPLES_IN_A_DRAIN = 32 };

/* An input starts with this, and the rest is damage. */
struct choices {
    uint8_t reader, first_sample;
    uint8_t lacks_breakpoint : 1, skips_refresh : 1, sampling : 6; /* which only 1 turns off */
    uint8_t lost_hits;
};

static struct specimen *specimen;

int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

WRAP(symbols_next);

/* The VM's files are never damaged, and a pass over their symbols would take most of each run. */
bool wrapped_symbols_next(const struct symbols *symbols, size_t *cursor, const char *prefix,
                          size_t length, struct symbol_entry *found)
{
    struct answer {
        size_t cursor;
        struct symbol_entry entry;
        bool is_found;
    };
    static struct address_map answers = {.value_size = sizeof(struct answer)};
    uint64_t question = hash_text((uintptr_t)symbols + (*cursor << 40) + (length << 32), prefix);
    struct answer *answer = address_map_add(&answers, question);
    if (!answer->cursor) {
        answer->is_found = real_symbols_next(symbols, cursor, prefix, length, &answer->entry);
        answer->cursor = *cursor;
    }
    *cursor = answer->cursor;
    *found = answer->entry;
    return answer->is_found;
}

/* The sanitizer sees whether a text is still there, and has an end. */
static void check_text(const char *text)
{
    if (text && strlen(text) > 1 << 20)
        abort();
}

static uint8_t *damaged_copy(const uint8_t *bytes, size_t *size)
{
    uint8_t *copy = memcpy(xcalloc(*size, 1), bytes, *size);
    damage_bytes(0, copy, smaller(*size, 512));
    *size = damage_bytes(0, copy, *size) ? *size : 0;
    return copy;
}

/* A waiting thread has few registers, and is captured anew. */
static void show_as_waiting(struct resolver *resolver, struct sample sample)
{
    static uint64_t room[CAPTURE_ROOM / sizeof(uint64_t)];
    const struct vm_reader *reader = resolver->reader;
    struct capture capture = {.memory = specimen->memory, .room = (uint8_t *)room};
    if (reader->capture)
        reader->capture(resolver->state, &sample, &capture);
    for (size_t i = 0; i < REGISTERS; i++)
        sample.registers[i] = i == PC || i == SP ? sample.registers[i] : 0;
    sample.is_waiting = true;
    if (reader->capture)
        reader->capture(resolver->state, &sample, &capture);
    sample.pieces = capture.pieces;
    sample.piece_count = capture.piece_count;
    const struct stack *stack = resolver_walk(resolver, &sample);
    struct wait wait = {.system_call = SYS_futex, .kind = WAIT_LOCK};
    if (reader->explain_wait)
        reader->explain_wait(resolver->state, &sample, stack, &wait);
    check_text(wait.symbol);
    check_text(reader->thread_name ? reader->thread_name(resolver->state, sample.tid) : NULL);
}

static void show_sample(struct resolver *resolver, enum sample_kind kind, size_t index)
{
    struct sample sample = specimen->samples[kind].items[index % specimen->samples[kind].count];
    struct sample_piece pieces[MOST_PIECES + 1];
    damage_bytes(0, sample.registers, sizeof sample.registers);
    sample.stack = damaged_copy(sample.stack, &sample.stack_size);
    for (size_t i = 0; i < sample.piece_count; i++) {
        pieces[i] = sample.pieces[i];
        pieces[i].bytes = damaged_copy(pieces[i].bytes, &pieces[i].size);
    }
    sample.pieces = pieces;
    /* A reader gives no name to what is older than its knowledge. */
    sample.time = sample.target_time = clock_now();
    sample.unwinder = resolver->unwinder;
    if (kind == SAMPLE_OF_BREAKPOINT && resolver->reader->hit)
        resolver->reader->hit(resolver->state, &sample);
    else if (index % 8 == 0)
        show_as_waiting(resolver, sample);
    else
        resolver_resolve(resolver, &sample, NULL);
    free((void *)sample.stack);
    for (size_t i = 0; i < sample.piece_count; i++)
        free((void *)pieces[i].bytes);
}

/* Any process can pose as any VM, so a host without a reader of its own at times gets any. */
static const struct vm_reader *choose_reader(size_t choice)
{
    size_t count = 1;
    while (vm_readers[count])
        count++;
    bool is_fixed = specimen->reader != &generic_reader || choice < UINT8_MAX - 2 * count;
    return is_fixed ? specimen->reader : vm_readers[choice % count];
}

static void run_reader(void *data)
{
    const struct choices *choices = data;
    const struct vm_reader *reader = choose_reader(choices->reader);
    struct target *target = specimen->target;
    struct watch_status status = {.is_sampling = choices->sampling != 1,
                                  .breakpoint_refusal = choices->lacks_breakpoint ? "none" : NULL};
    reader->recognise(target);
    struct resolver *resolver = resolver_open(target, reader, &status);
    void *state = resolver->state;
    check_text(reader->title ? reader->title(state) : NULL);
    for (size_t drain = 0; drain < DRAINS; drain++) {
        store_begin_drain(target_store(target));
        if (reader->poll)
            reader->poll(state);
        /* Half of each drain's samples were in the last one too, to try what a reader caches. */
        size_t first = choices->first_sample + drain * SAMPLES_IN_A_DRAIN / 2;
        for (enum sample_kind kind = 0; kind < SAMPLE_KINDS; kind++)
            for (size_t i = 0; i < smaller(specimen->samples[kind].count, SAMPLES_IN_A_DRAIN); i++)
                if (kind == SAMPLE_OF_CLOCK ? status.is_sampling : status.is_breakpoint_set)
                    show_sample(resolver, kind, first + i);
        if (reader->breakpoint && !status.is_breakpoint_set && !status.breakpoint_refusal)
            status.is_breakpoint_set = reader->breakpoint(state);
        if (reader->is_calm)
            reader->is_calm(state);
        status.lost_hits += status.is_breakpoint_set ? choices->lost_hits : 0;
        if (reader->refresh && drain > 0 && !choices->skips_refresh)
            reader->refresh(state);
    }
    resolver_close(resolver);
    struct registry *registry = registry_lock();
    registry->outbox.size = 0;
    registry_unlock(registry);
}

static void run_on_all_samples(void *data)
{
    size_t count = smaller(specimen->samples[SAMPLE_OF_CLOCK].count, UINT8_MAX);
    (void)data;
    for (size_t first = 0; first <= count; first += 2 * SAMPLES_IN_A_DRAIN)
        run_reader(&(struct choices){.first_sample = (uint8_t)first});
}

/* A run takes milliseconds, so most mutations keep some of the faults and try many new ones. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    size_t start = sizeof(struct choices);
    room = smaller(room, start + MOST_FAULTS * FAULT_SIZE);
    if (rand_r(&seed) % 4 == 0 || size < start)
        return LLVMFuzzerMutate(data, smaller(size, room), room);
    size_t kept = rand_r(&seed) % 2 ? 0 : start + (size_t)rand_r(&seed) % (size - start + 1);
    size = smaller(room, kept + (1 + (size_t)rand_r(&seed) % MOST_FAULTS) * FAULT_SIZE);
    for (size_t i = kept; i < size; i++)
        data[i] = (uint8_t)rand_r(&seed);
    return size;
}

int LLVMFuzzerInitialize(int *count, char ***arguments)
{
    (void)count, (void)arguments;
    specimen = specimen_take();
    damage_during(NULL, 0, run_on_all_samples, NULL);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct choices choices;
    if (size < sizeof choices)
        return 0;
    memcpy(&choices, data, sizeof choices);
    damage_during(data + sizeof choices, size - sizeof choices, run_reader, &choices);
    return 0;
}
