#include "frames.h"

#include "../x86_64.h"
#include "agent/probe/kit/capture.h"
#include "agent/probe/kit/stack.h"
#include "agent/probe/target/namespace.h"

enum {
    CONTEXT_SIZE = 0x1e0, /* with the fields that follow it in its fiber */
    MOST_VALUE_BYTES = 56 << 10,
    UNSAVED_VALUE_BYTES = 128, /* Compiled code stores its stack pointer only before some calls. */
    MOST_FIBERS = 6,
    MOST_THREADS = 1 << 14,
    MOST_MISSES = 12
};

struct known_thread {
    uint64_t address;
    pid_t inner;
    /* Searches that fail become ever rarer, until there is a new thread. */
    uint64_t misses, next_search, newest;
};

bool ruby_view_read(struct view view, uint64_t address, void *bytes, size_t size)
{
    return sample_read(view.sample, address, bytes, size) ||
           (view.sample->is_waiting && target_read(view.ruby->target, address, bytes, size));
}

uint64_t ruby_view_word(struct view view, uint64_t address)
{
    uint64_t word;
    return sample_read(view.sample, address, &word, sizeof word)
               ? word
               : target_u64(view.ruby->target, address);
}

/* ---- Contexts ------------------------------------------------------------------------------ */

static bool parse_context(const struct ruby_layout *layout, uint64_t address, const uint64_t *words,
                          struct context *context)
{
    if (!words)
        return false;
    const uint64_t *native = &words[layout->context_native_stack / 8];
    const uint64_t *fibers = &words[(layout->fiber_resumer - FIBER_CONTEXT) / 8];
    uint64_t start = words[CONTEXT_STACK / 8], end = start + 8 * words[CONTEXT_STACK_WORDS / 8];
    *context = (struct context){.address = address,
                                .thread = words[CONTEXT_THREAD / 8],
                                .values = {start, end},
                                .frames = {words[CONTEXT_FRAME / 8], end},
                                .native = {native[0] - native[2], native[0]},
                                .fiber = words[CONTEXT_FIBER / 8],
                                .resumer = fibers[0],
                                .resumed = fibers[1]};
    return start && span_has(context->values, context->frames.start) &&
           (end - context->frames.start) % layout->frame_size == 0;
}

bool ruby_view_context(struct view view, uint64_t address, struct context *context)
{
    uint64_t words[CONTEXT_SIZE / 8];
    return ruby_view_read(view, address, words, sizeof words) &&
           parse_context(view.ruby->layout, address, words, context);
}

/* Each fiber has a native stack of its own. */
static bool has_sample(const struct context *context, const struct sample *sample)
{
    return span_has(context->native, sample->registers[SP]);
}

/* ---- Capturing ----------------------------------------------------------------------------- */

static bool capture_context(const struct threads *threads, struct capture *capture,
                            uint64_t address, struct context *context)
{
    return address && parse_context(threads->layout, address,
                                    capture_read(capture, address, CONTEXT_SIZE), context);
}

/* A C method that makes a Proc of a block written in C, as enumerators do, moves its environment to
 * the heap. Only that environment tells which method it is. The outermost frame is a dummy. */
static void capture_moved_methods(const struct threads *threads, struct capture *capture,
                                  const struct context *context, const void *frames, size_t size)
{
    size_t step = threads->layout->frame_size;
    for (size_t at = 0; at + step < size; at += step) {
        const struct frame *frame = (const void *)((const char *)frames + at);
        if (!frame->iseq && !span_has(context->values, frame->env))
            capture_read(capture, frame->env + (uint64_t)ENV_METHOD, 3 * sizeof(uint64_t));
    }
}

static void capture_stack(const struct threads *threads, struct capture *capture,
                          const struct context *context)
{
    size_t size = smaller(context->frames.end - context->frames.start,
                          (size_t)MOST_FRAMES * threads->layout->frame_size);
    const struct frame *top = capture_read(capture, context->frames.start, size);
    if (!top)
        return;
    uint64_t end = span_has(context->values, top->env) ? larger(top->sp, top->env) : top->sp;
    end = smaller(end + UNSAVED_VALUE_BYTES, context->frames.start);
    if (end > context->values.start) {
        size_t value_bytes = smaller(end - context->values.start, MOST_VALUE_BYTES);
        capture_read(capture, end - value_bytes, value_bytes);
    }
    capture_moved_methods(threads, capture, context, top, size);
}

static bool capture_through(const struct threads *threads, const struct sample *sample,
                            struct capture *capture, uint64_t variable, struct context *context)
{
    return capture_context(threads, capture, capture_u64(capture, variable), context) &&
           has_sample(context, sample);
}

/* Each read keeps the host waiting. Most samples are in the fiber of their thread's last one, and
 * most others in one that has a GVL. Ruby clears the context of a fiber that has ended. */
void ruby_capture(const struct threads *threads, const struct sample *sample,
                  struct capture *capture)
{
    uint64_t hint = threads->hints[(size_t)sample->tid % THREAD_HINTS];
    struct context context = {0};
    if (!threads->running[0])
        return;
    bool is_found =
        capture_context(threads, capture, hint, &context) && has_sample(&context, sample);
    uint64_t thread = context.thread;
    for (size_t i = 0; !is_found && i < MOST_RACTORS && threads->running[i]; i++)
        is_found = capture_through(threads, sample, capture, threads->running[i], &context);
    is_found =
        is_found || (thread && capture_through(threads, sample, capture,
                                               thread + threads->layout->thread_context, &context));
    for (int i = 0; is_found && i < MOST_FIBERS; i++) {
        capture_stack(threads, capture, &context);
        is_found = context.resumer &&
                   capture_context(threads, capture, context.resumer + FIBER_CONTEXT, &context);
    }
}

/* ---- Threads ------------------------------------------------------------------------------- */

static bool is_vm(struct target *target, uint64_t vm)
{
    return vm && target_u64(target, target_u64(target, vm + VM_MAIN_THREAD) + THREAD_VM) == vm;
}

/* The variable is private, but this exported function loads it, or its address. */
static uint64_t find_vm(const struct ruby *ruby)
{
    uint8_t bytes[128];
    uint64_t function = module_export(ruby->module, "ruby_vm_at_exit");
    target_read(ruby->target, function, bytes, sizeof bytes);
    for (size_t i = 0; i + LONGEST_GUESS <= sizeof bytes; i++) {
        uint64_t address = ruby_x86_guess_variable(&bytes[i], function + i);
        for (int loads = 0; address && loads < 2; loads++) {
            if (is_vm(ruby->target, address = target_u64(ruby->target, address)))
                return address;
        }
    }
    return 0;
}

/* The ractors form a ring, which the main one leads. */
static void list_ractors(struct threads *threads, const struct ruby *ruby)
{
    uint64_t ring = ruby->vm + VM_RACTORS, link = ring;
    for (size_t i = 0; i < MOST_RACTORS; i++) {
        link = link && target_u64(ruby->target, link) != ring ? target_u64(ruby->target, link) : 0;
        if (link || i)
            threads->running[i] =
                link ? link - ruby->layout->ractor_link + ruby->layout->ractor_running : 0;
    }
}

void ruby_threads_open(struct threads *threads, struct ruby *ruby)
{
    enum { MOST_GROWTH = 8 };
    uint64_t vm = find_vm(ruby), ractor = target_u64(ruby->target, vm + VM_MAIN_RACTOR);
    uint64_t growth =
        target_u64(ruby->target, vm + VM_RACTORS) - ractor - ruby->layout->ractor_link;
    if (!vm || growth > MOST_GROWTH)
        return;
    ruby->vm = vm;
    threads->layout = ruby->layout;
    threads->by_tid = ADDRESS_MAP(struct known_thread);
    threads->growth = (uint32_t)growth;
    list_ractors(threads, ruby);
}

void ruby_threads_close(struct threads *threads)
{
    address_map_clear(&threads->by_tid);
}

static bool is_main(const struct ruby *ruby, uint64_t thread)
{
    return thread == target_u64(ruby->target, ruby->vm + VM_MAIN_THREAD);
}

/* Gives the id that a thread has within its container, or 0. The main thread's is of no use, since
 * it stays that of the parent after a fork. */
static pid_t inner_tid_of(const struct ruby *ruby, uint64_t thread)
{
    enum { NATIVE_THREAD = 0x28 };
    struct target *target = ruby->target;
    if (target_u64(target, thread + THREAD_VM) != ruby->vm)
        return 0;
    uint64_t native =
        ruby->layout->release == 301 ? thread : target_u64(target, thread + NATIVE_THREAD);
    return native ? (pid_t)target_u32(target, native + ruby->layout->thread_tid) : 0;
}

pid_t ruby_tid_of(const struct threads *threads, const struct ruby *ruby, uint64_t thread)
{
    pid_t inner = inner_tid_of(ruby, thread);
    if (is_main(ruby, thread) || inner <= 0)
        return is_main(ruby, thread) ? target_pid(ruby->target) : 0;
    const struct known_thread *known;
    uint64_t tid;
    for (size_t cursor = 0; (known = address_map_next(&threads->by_tid, &cursor, &tid));) {
        if (known->address == thread && known->inner == inner)
            return (pid_t)tid;
    }
    return target_outer_tid(ruby->target, inner);
}

/* The threads of each ractor form a ring too. New threads are at the end. */
static uint64_t search_threads(const struct threads *threads, const struct ruby *ruby, pid_t inner)
{
    struct target *target = ruby->target;
    uint64_t ractors = ruby->vm + VM_RACTORS, steps = 0;
    for (uint64_t link = target_u64(target, ractors);
         link && link != ractors && steps++ < MOST_THREADS; link = target_u64(target, link)) {
        uint64_t ring =
            link - threads->layout->ractor_link - threads->growth + threads->layout->ractor_threads;
        for (uint64_t thread = target_u64(target, ring + 8);
             thread && thread != ring && steps++ < MOST_THREADS;
             thread = target_u64(target, thread + 8)) {
            if (inner_tid_of(ruby, thread) == inner)
                return thread;
        }
    }
    return 0;
}

static uint64_t context_in(const struct ruby *ruby, uint64_t thread)
{
    return thread ? target_u64(ruby->target, thread + ruby->layout->thread_context) : 0;
}

/* A native thread serves one Ruby thread after another, and Ruby's timer serves none. One that has
 * ended keeps its id, but not its stack. */
uint64_t ruby_thread_with(struct threads *threads, const struct ruby *ruby, pid_t tid)
{
    if (tid == target_pid(ruby->target))
        return target_u64(ruby->target, ruby->vm + VM_MAIN_THREAD);
    struct known_thread *known =
        address_map_add_within(&threads->by_tid, (uint64_t)tid, MOST_THREADS);
    if (known->address && inner_tid_of(ruby, known->address) == known->inner &&
        target_u64(ruby->target, context_in(ruby, known->address) + CONTEXT_STACK))
        return known->address;
    uint64_t ractor = target_u64(ruby->target, ruby->vm + VM_MAIN_RACTOR);
    uint64_t newest = target_u64(ruby->target, ractor + ruby->layout->ractor_threads + 8);
    if (newest == known->newest && ruby->now < known->next_search)
        return 0;
    known->misses = newest == known->newest ? known->misses : 0;
    known->newest = newest;
    known->inner = target_inner_tid(ruby->target, tid);
    known->address = known->inner ? search_threads(threads, ruby, known->inner) : 0;
    known->misses = known->address ? 0 : smaller(known->misses + 1, MOST_MISSES);
    known->next_search = known->address ? 0 : ruby->now + (MILLISECOND << known->misses);
    return known->address;
}

bool ruby_context_of(struct threads *threads, struct view view, struct context *context)
{
    const struct sample *sample = view.sample;
    for (size_t i = 0; i < sample->piece_count; i++) {
        if (sample->pieces[i].size == CONTEXT_SIZE &&
            ruby_view_context(view, sample->pieces[i].address, context) &&
            has_sample(context, sample)) {
            threads->hints[(size_t)sample->tid % THREAD_HINTS] = context->address;
            return true;
        }
    }
    if (sample->piece_count && !sample->is_forked)
        list_ractors(threads, view.ruby);
    uint64_t address = context_in(view.ruby, ruby_thread_with(threads, view.ruby, sample->tid));
    if (address)
        threads->hints[(size_t)sample->tid % THREAD_HINTS] = address;
    return sample->is_waiting && ruby_view_context(view, address, context) &&
           has_sample(context, sample);
}
