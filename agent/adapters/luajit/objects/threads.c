#include "threads.h"

#include "agent/probe/kit/capture.h"

/* One search serves to capture, and with no `capture` to find what was captured. */
struct search {
    const struct interpreter *interpreter;
    const struct sample *sample;
    struct capture *capture;
    uint64_t next_word; /* of the native stack */
    unsigned reads_left;
};

static const void *look_at(struct search *search, uint64_t address, size_t size)
{
    if (address % sizeof(uint64_t))
        return NULL;
    if (search->capture)
        return capture_read(search->capture, address, size);
    const void *bytes = sample_bytes(search->sample, address, size);
    return (uintptr_t)bytes % sizeof(uint64_t) ? NULL : bytes;
}

static bool has_words(const struct search *search)
{
    return sample_bytes(search->sample, search->next_word, sizeof(uint64_t)) &&
           search->next_word - search->sample->registers[SP] < search->sample->stack_size;
}

/* A return address in the interpreter lies just below an entry into the VM, unless it is left from
 * an earlier call. Then the entry's thread does not point back at it. */
static const struct thread *take_word(struct search *search)
{
    uint64_t entry = search->next_word += sizeof(uint64_t);
    if (!span_has(search->interpreter->span, sample_u64(search->sample, entry - sizeof entry)) ||
        !search->reads_left)
        return NULL;
    search->reads_left--;
    const struct thread *thread =
        look_at(search, sample_u64(search->sample, entry + offsetof(struct vm_entry, thread)),
                sizeof *thread);
    return thread && thread->tag == THREAD_TAG && entry_of(thread) == entry ? thread : NULL;
}

/* C code that changes the register DISPATCH has saved it on the stack. */
static uint64_t find_state(struct search *search)
{
    const struct states *states = search->interpreter->states;
    uint64_t distance = states->layout.dispatch, only = luajit_only_state(states);
    if (only)
        return only;
    if (luajit_has_state(states, search->sample->registers[DISPATCH] - distance))
        return search->sample->registers[DISPATCH] - distance;
    while (has_words(search)) {
        uint64_t global = sample_u64(search->sample, search->next_word) - distance;
        const struct thread *thread = take_word(search);
        if (thread || luajit_has_state(states, global))
            return thread ? thread->global : global;
    }
    return 0;
}

static bool is_running(const struct search *search, const struct thread *thread)
{
    enum { LARGEST_NATIVE_STACK = 64 << 20 };
    return thread && thread->tag == THREAD_TAG && entry_of(thread) &&
           entry_of(thread) + sizeof(struct vm_entry) - search->sample->registers[SP] <
               LARGEST_NATIVE_STACK;
}

static void find_threads(struct search *search, struct running *running)
{
    const struct thread *first = look_at(search, running->state->main_thread, sizeof *first),
                        *thread = look_at(search, running->calls->running_thread, sizeof *thread);
    search->next_word = search->sample->registers[SP];
    if (is_running(search, thread)) {
        running->threads[running->count++] = thread;
        search->next_word = entry_of(thread);
    }
    while (!(running->count && running->threads[running->count - 1] == first) &&
           running->count < MOST_THREADS && has_words(search))
        if ((thread = take_word(search)) && thread->global == running->global)
            running->threads[running->count++] = thread;
    if (!running->count && is_running(search, first))
        running->threads[running->count++] = first;
    running->is_whole = (running->count && running->threads[running->count - 1] == first) ||
                        (!is_running(search, first) && running->count < MOST_THREADS);
}

/* The main thread lies just before the global state, so one read takes both and the compiler. */
static struct running find_running(struct search search)
{
    enum { MOST_READS = 16 };
    struct running running = {0};
    if (!__atomic_load_n(&search.interpreter->is_known, __ATOMIC_ACQUIRE))
        return running;
    const struct block_layout *layout = &search.interpreter->states->layout;
    search.next_word = search.sample->registers[SP];
    search.reads_left = MOST_READS;
    uint64_t global = find_state(&search);
    const char *block =
        global ? look_at(&search, global - layout->thread_bytes,
                         layout->thread_bytes + layout->compiler + sizeof(struct compiler))
               : NULL;
    if (!block)
        return running;
    block += layout->thread_bytes;
    running = (struct running){.global = global,
                               .state = (const void *)block,
                               .calls = (const void *)(block + layout->c_calls),
                               .compiler = (const void *)(block + layout->compiler)};
    find_threads(&search, &running);
    return running;
}

struct running luajit_running(const struct interpreter *interpreter, const struct sample *sample)
{
    return find_running((struct search){.interpreter = interpreter, .sample = sample});
}

static void capture_stack(struct capture *capture, const struct thread *thread, uint64_t top)
{
    enum { MOST_BYTES = 64 << 10 };
    size_t size = smaller(top - thread->stack, MOST_BYTES);
    if (is_base_in(thread, top))
        capture_read(capture, top - size, size);
}

/* The closure of a frame tells whether a base is the right one, but may soon be freed. */
static void capture_closure(struct capture *capture, const struct thread *thread, uint64_t base)
{
    uint64_t value = is_base_in(thread, base) ? capture_u64(capture, base - 2 * SLOT) : 0;
    if (object_in(value, CLOSURE_TAG))
        capture_read(capture, object_in(value, CLOSURE_TAG), sizeof(struct closure));
}

/* A trace is one block, which ends with the entries of its snapshots. */
static void capture_trace(struct capture *capture, const struct running *running)
{
    enum { MOST_BYTES = 32 << 10 };
    int32_t activity = running->state->activity;
    uint64_t number = activity == VM_EXITING ? running->compiler->exited_trace : (uint64_t)activity;
    uint64_t address =
        number <= UINT16_MAX ? capture_u64(capture, running->compiler->traces + number * SLOT) : 0;
    const struct trace *trace = capture_read(capture, address, sizeof *trace);
    uint64_t size = trace ? trace->entries + trace->entry_count * sizeof(uint32_t) - address : 0;
    if (size > sizeof *trace && size <= MOST_BYTES)
        capture_read(capture, address, size);
}

void luajit_capture(const struct interpreter *interpreter, const struct sample *sample,
                    struct capture *capture)
{
    /* The thread's own base is not kept up to date for a helper that cannot raise an error. */
    enum { ABOVE_BASE = 2048 };
    struct running running = find_running(
        (struct search){.interpreter = interpreter, .sample = sample, .capture = capture});
    if (!running.count)
        return;
    const struct thread *thread = running.threads[0];
    bool is_interpreting = span_has(interpreter->span, sample->registers[PC]);
    uint64_t trace_base = running.calls->trace_base,
             base = sample->registers[is_interpreting ? BASE : SPARE_BASE];
    if (!is_base_in(thread, base) || (trace_base && !is_interpreting))
        base = trace_base ? trace_base : thread->base;
    uint64_t top = trace_base ? trace_base : smaller(thread->base + ABOVE_BASE, thread->stack_end);
    capture_stack(capture, thread, larger(base, top));
    capture_closure(capture, thread, base);
    if (__atomic_load_n(&interpreter->states->is_flushing, __ATOMIC_RELAXED))
        capture_trace(capture, &running);
    for (size_t i = 1; i < running.count; i++) {
        capture_stack(capture, running.threads[i], running.threads[i]->base);
        capture_closure(capture, running.threads[i], running.threads[i]->base);
    }
}
