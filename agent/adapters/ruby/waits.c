#include "waits.h"

#include "agent/probe/kit/patterns.h"
#include "objects/values.h"

enum { MOST_QUEUED = 4096, SCHEDULER_FIELDS = 0x100 };

/* Ruby waits for nearly everything in poll or on a futex, so the method tells more than the call.
 */
static const struct blocking_method {
    const char *names;
    enum wait_kind kind;
    const char *symbol;
} blocking_methods[] = {
    {"Thread::Queue#*|Thread::SizedQueue#pop|Thread::SizedQueue#shift|Thread::SizedQueue#deq",
     WAIT_IDLE, "Queue#pop"},
    {"Thread::SizedQueue#*", WAIT_LOCK, "SizedQueue#push"},
    {"Thread::Mutex#sleep|Thread::ConditionVariable#wait|Monitor#wait_for_cond", WAIT_IDLE,
     "ConditionVariable#wait"},
    {"Thread#join|Thread#value|Thread.stop|Ractor*", WAIT_IDLE, NULL},
    {"*#accept|*#sysaccept|IO.select|Kernel?select|NIO::Selector#select|IO::Event::Selector::*",
     WAIT_IDLE, NULL},
    {"Kernel?sleep", WAIT_SLEEP, "sleep"},
    {"Process.wait*|Process::Status.wait|Kernel?system|Kernel?`", WAIT_CHILD, NULL},
    {"File#flock", WAIT_LOCK, NULL},
    {"IO[#.]*|File[#.]*|*Socket[#.]*|Addrinfo.*|ARGF*|Kernel?gets|Kernel?readline*|Kernel?puts|"
     "Kernel?print*",
     WAIT_IO, NULL},
};

/* These wait for their next request or job with any method at all. */
static const char SERVERS[] = "puma|unicorn|pitchfork|passenger|webrick|sidekiq|resque|timeout";

/* A sleeping thread shares its condition variable with the queue for the GVL, so only that tells.
 */
static bool is_queued_for_gvl(const struct walker *walker, uint64_t ractor)
{
    struct target *target = walker->ruby.target;
    uint64_t ring = ractor + walker->ruby.layout->ractor_lock_queue + walker->threads.growth;
    uint64_t link = target_u64(target, ring);
    for (int i = 0; i < MOST_QUEUED && link && link != ring; i++, link = target_u64(target, link)) {
        if (link - walker->last.thread < SCHEDULER_FIELDS)
            return true;
    }
    return false;
}

/* Before Ruby 4.0 a Mutex knows the fiber that holds it, and from then on the thread. */
static uint64_t holder_of(const struct ruby *ruby, uint64_t mutex)
{
    enum { DATA_TYPE = 0x18, DATA = 0x20, MUTEX_THREAD = 0x08 };
    struct target *target = ruby->target;
    if (ruby->layout->release < 400) {
        uint64_t fiber = target_u64(target, target_u64(target, mutex + DATA));
        return target_u64(target, fiber + FIBER_CONTEXT + CONTEXT_THREAD);
    }
    bool is_embedded = target_u64(target, mutex + DATA_TYPE) & 1;
    return target_u64(target, (is_embedded ? mutex + DATA : target_u64(target, mutex + DATA)) +
                                  MUTEX_THREAD);
}

static bool explain_lock(const struct walker *walker, struct wait *wait)
{
    const struct ruby *ruby = &walker->ruby;
    uint64_t thread = walker->last.thread, holder;
    uint64_t ractor = target_u64(ruby->target, thread + THREAD_RACTOR);
    uint64_t mutex =
        target_u64(ruby->target, thread + ruby->layout->thread_mutex + walker->threads.growth);
    if (is_queued_for_gvl(walker, ractor)) {
        wait->symbol = GLOBAL_LOCK;
        holder = target_u64(ruby->target, ractor + ruby->layout->ractor_lock_owner);
    } else if (ruby_type_of(ruby, mutex) == TYPE_DATA) {
        wait->symbol = "Mutex";
        holder = holder_of(ruby, mutex);
    } else {
        return false;
    }
    wait->kind = WAIT_LOCK;
    wait->holder = holder == thread ? 0 : ruby_tid_of(&walker->threads, ruby, holder);
    return true;
}

/* A sleep without an argument has no end, and its receiver is the last of its operands. */
static bool is_endless_sleep(const struct walker *walker, const struct sample *sample)
{
    const struct frame *frame = &walker->last.c_frame;
    struct view view = {&walker->ruby, sample};
    return frame->env && ruby_view_word(view, frame->env + (uint64_t)ENV_METHOD - 8) == frame->self;
}

static bool is_between_work(const struct stack *stack)
{
    const struct stack_frame *place = stack_place(stack);
    if (place && name_fits(SERVERS, place->function->package))
        return true;
    for (size_t i = 0; i < stack->count; i++) {
        if (stack->frames[i].function->is_own)
            return false;
    }
    return stack->is_whole;
}

static bool is_in_a_pool_of_connections(const struct stack *stack)
{
    enum { NEAREST = 8 };
    for (size_t i = 0; i < smaller(stack->count, NEAREST); i++) {
        if (name_fits("*ConnectionPool::Queue#*|*ConnectionPool::TimedStack#pop",
                      stack->frames[i].function->name))
            return true;
    }
    return false;
}

void ruby_explain_wait(const struct walker *walker, const struct sample *sample,
                       const struct stack *stack, struct wait *wait)
{
    if (!walker->last.thread || !stack->count || explain_lock(walker, wait))
        return;
    /* A C extension that waits has released the GVL for work of its own, such as a query. */
    struct blocking_method method = {.kind = wait->kind == WAIT_IDLE ? WAIT_IO : wait->kind};
    for (size_t i = 0; i < COUNT_OF(blocking_methods) && !method.names; i++) {
        if (name_fits(blocking_methods[i].names, stack->frames[0].function->name))
            method = blocking_methods[i];
    }
    wait->kind = method.kind;
    wait->symbol = method.symbol                           ? method.symbol
                   : stack->frames[0].function->is_builtin ? stack->frames[0].function->name
                                                           : wait->symbol;
    if (method.kind == WAIT_IDLE && is_in_a_pool_of_connections(stack))
        *wait = (struct wait){wait->system_call, WAIT_LOCK, .symbol = "connection pool"};
    else if (is_between_work(stack) ||
             (method.kind == WAIT_SLEEP && is_endless_sleep(walker, sample)))
        wait->kind = WAIT_IDLE;
}

const char *ruby_thread_name(struct walker *walker, pid_t tid)
{
    const struct ruby *ruby = &walker->ruby;
    uint64_t thread = ruby_thread_with(&walker->threads, ruby, tid);
    uint64_t field = thread + ruby->layout->thread_name + walker->threads.growth;
    return thread ? ruby_string(ruby, target_u64(ruby->target, field)) : NULL;
}
