#include "waits.h"

#include "agent/adapters/common/prefix.h"
#include "agent/probe/target/namespace.h"
#include "objects/blobs.h"
#include "objects/names.h"

#define CONCURRENT "java.util.concurrent."

/* These waits are judged again by the rest of the stack, and are known by their address. */
static const char for_result[] = "another thread's result", for_signal[] = "another thread";

const struct wait_pattern hotspot_wait_patterns[] = {
    {"*mem_allocate*", WAIT_LOCK, "garbage collection"},
    {"*alloc_page_stall*", WAIT_LOCK, "garbage collection"},
    {"JVM_GC", WAIT_LOCK, "garbage collection"},
    {"SafepointSynchronize::block", WAIT_LOCK, SYMBOL_SAFEPOINT},
    {"Handshake*::*", WAIT_LOCK, "handshake"},
    {"VMThread::execute", WAIT_LOCK, SYMBOL_SAFEPOINT},
    {"InstanceKlass::initialize*", WAIT_LOCK, "class initialisation"},
    {"ObjectMonitor::[Ee]nter*", WAIT_LOCK, "monitor"},

    {CONCURRENT "locks.*Lock.*[lL]ock*", WAIT_LOCK, "lock"},
    {CONCURRENT "Semaphore.*[aA]cquire*", WAIT_LOCK, "Semaphore"},
    {"java.lang.*Process*.waitFor(*", WAIT_CHILD, "Process.waitFor"},
    {"java.lang.Thread.sleep*", WAIT_SLEEP, "Thread.sleep"},
    {"jdk.internal.net.http.HttpClientImpl.send(*", WAIT_IO, "HttpClient.send"},

    {CONCURRENT "ThreadPoolExecutor.getTask(*", WAIT_IDLE, "a pool's queue"},
    {CONCURRENT "ForkJoinPool.awaitWork(*", WAIT_IDLE, "a pool's queue"},
    {"*Socket*.*[aA]ccept*(*", WAIT_IDLE, "accept"},
    {"sun.nio.ch.*Selector*.doSelect(*", WAIT_IDLE, "Selector.select"},
    {"sun.nio.fs.LinuxWatchService.poll(*", WAIT_IDLE, "WatchService"},
    {"sun.nio.ch.Net.poll*", WAIT_IO, "socket"},
    {"java.net.*Socket*.socket*", WAIT_IO, "socket"},

    {"java.lang.Thread.join(*", WAIT_IDLE, "Thread.join"},
    {CONCURRENT "*Future*.get(*", WAIT_IDLE, for_result},
    {CONCURRENT "CompletableFuture.join(*", WAIT_IDLE, for_result},
    {"java.lang.Object.wait*", WAIT_IDLE, for_signal},
    {"*.misc.Unsafe.park(*", WAIT_IDLE, for_signal},
    {"java.lang.ref.Reference.waitFor*", WAIT_IDLE, for_signal},
    {NULL, WAIT_IDLE, NULL},
};

static bool is_of_jdk(const struct stack_frame *frame)
{
    const char *name = frame->function->name;
    return starts_with(name, "java.") || starts_with(name, "jdk.") || starts_with(name, "sun.");
}

/* A thread that waits for another is idle, unless own code has begun some work that this holds up:
 * a task of a pool waits for a result, or a library waits for a set time, as for a connection. */
static void judge_by_callers(const struct stack *stack, struct wait *wait)
{
    const struct stack_frame *frame = stack->frames, *end = frame + stack->count;
    bool is_timed = false, has_own = false;
    for (; frame < end && is_of_jdk(frame); frame++)
        is_timed |= starts_with(frame->function->name, CONCURRENT "locks.LockSupport.parkNanos(");
    bool is_by_library = frame < end && !frame->function->is_own;
    for (; frame < end; frame++)
        has_own |= frame->function->is_own;

    if (has_own && ((wait->symbol == for_result && is_of_jdk(end - 1)) ||
                    (wait->symbol == for_signal && is_timed && is_by_library)))
        wait->kind = WAIT_IO;
    else if (!has_own && stack->is_whole && (wait->kind == WAIT_SLEEP || wait->kind == WAIT_CHILD))
        wait->kind = WAIT_IDLE;
}

/* Gives "monitor of HashMap", or "ReentrantLock" for that class's inner one. */
static const char *name_lock(const struct jvm *jvm, struct java_lock lock)
{
    char class[NAME_SIZE];
    const char *name = hotspot_class_name(jvm, hotspot_class_of(jvm, lock.object), class)
                           ? hotspot_simple_name(jvm->store, class)
                           : NULL;
    if (!name)
        return lock.is_monitor ? "monitor" : "lock";
    if (lock.is_monitor)
        return store_format(jvm->store, "monitor of %s", name);
    return store_format(jvm->store, "%.*s", (int)strcspn(name, "$"), name);
}

void hotspot_explain_wait(struct java_threads *threads, const struct sample *sample,
                          const struct stack *stack, struct wait *wait)
{
    const struct jvm *jvm = threads->jvm;
    judge_by_callers(stack, wait);
    const struct java_thread *thread =
        wait->kind == WAIT_LOCK ? hotspot_thread_with_stack(threads, sample->registers[SP]) : NULL;
    if (!thread)
        return;
    struct java_lock lock = hotspot_awaited_lock(threads, thread);
    if (lock.is_monitor || lock.holder)
        wait->symbol = name_lock(jvm, lock);
    else if (is_symbol(stack->symbol, SYMBOL_SAFEPOINT))
        wait->symbol = SYMBOL_SAFEPOINT;
    if (lock.holder && !lock.holder->outer_id)
        lock.holder->outer_id = target_outer_tid(jvm->target, lock.holder->id);
    wait->holder = lock.holder ? lock.holder->outer_id : 0;
}
