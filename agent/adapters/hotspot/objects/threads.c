#include "threads.h"

#include "agent/probe/kit/clock.h"

#include <stdlib.h>

enum { MOST_THREADS = 1 << 14, MOST_HELD_LOCKS = 8 };

void hotspot_threads_close(struct java_threads *threads)
{
    free(threads->known.items);
}

static struct java_thread read_thread(const struct jvm *jvm, uint64_t address)
{
    const struct layout *at = &jvm->at;
    uint64_t native = target_u64(jvm->target, address + at->thread_native),
             base = target_u64(jvm->target, address + at->thread_stack_base);
    return (struct java_thread){
        .address = address,
        .id = (pid_t)target_u32(jvm->target, native + at->native_id),
        .stack = {base - target_u64(jvm->target, address + at->thread_stack_size), base}};
}

/* Old releases link their threads, newest first. Later ones have an array, newest last. */
static uint64_t next_older(const struct jvm *jvm, uint64_t thread, size_t age)
{
    const struct layout *at = &jvm->at;
    uint64_t list = target_u64(jvm->target, at->threads);
    if (at->thread_next != ABSENT)
        return age ? target_u64(jvm->target, thread + at->thread_next) : list;
    uint64_t length = target_u32(jvm->target, list + at->threads_length),
             items = target_u64(jvm->target, list + at->threads_items);
    return age < length ? target_u64(jvm->target, items + 8 * (length - 1 - age)) : 0;
}

/* The searches go from the newest thread, since it may have the address or the stack of an old one.
 */
static struct java_thread *find(const struct java_threads *threads, struct java_thread wanted)
{
    for (size_t i = threads->known.count; i-- > 0;) {
        struct java_thread *thread = &threads->known.items[i];
        if (thread->address == wanted.address || thread->id == wanted.id ||
            span_has(thread->stack, wanted.stack.start))
            return thread;
    }
    return NULL;
}

/* Reads the list up to the first thread that is known. A thread is listed before it has a stack,
 * and is then read again the next time, with all that are newer. */
static void list_new(struct java_threads *threads)
{
    const struct jvm *jvm = threads->jvm;
    if (threads->listed_at == jvm->now || !jvm->at.has[PART_THREADS])
        return;
    threads->listed_at = jvm->now;
    size_t alive = smaller(target_u32(jvm->target, jvm->at.thread_count), MOST_THREADS);
    for (size_t i = 0; i < threads->known.count; i++)
        if (!threads->known.items[i].stack.end || threads->known.count > 2 * alive + 64)
            threads->known.count = i;

    VECTOR(struct java_thread) added = {0};
    for (uint64_t address = 0;
         added.count < alive && (address = next_older(jvm, address, added.count));) {
        struct java_thread thread = read_thread(jvm, address);
        const struct java_thread *old =
            find(threads, (struct java_thread){.address = address, .id = -1});
        if (old && old->id == thread.id)
            break;
        PUSH(added) = thread;
    }
    while (added.count)
        PUSH(threads->known) = added.items[--added.count];
    free(added.items);
}

struct java_thread *hotspot_thread_with_id(struct java_threads *threads, pid_t id)
{
    list_new(threads);
    struct java_thread *thread = id > 0 ? find(threads, (struct java_thread){.id = id}) : NULL;
    return thread && read_thread(threads->jvm, thread->address).id == id ? thread : NULL;
}

struct java_thread *hotspot_thread_with_stack(struct java_threads *threads, uint64_t address)
{
    list_new(threads);
    return find(threads, (struct java_thread){.id = -1, .stack.start = address});
}

static uint64_t object_of(const struct jvm *jvm, const struct java_thread *thread)
{
    return hotspot_object_at(jvm, thread->address + jvm->at.thread_object,
                             jvm->at.thread_object_handle != ABSENT);
}

bool hotspot_thread_name(const struct jvm *jvm, const struct java_thread *thread, char *text,
                         size_t size)
{
    return hotspot_read_string(jvm, hotspot_field(jvm, object_of(jvm, thread), FIELD_NAME), text,
                               size);
}

uint64_t hotspot_thread_task(const struct jvm *jvm, struct java_thread *thread, uint64_t time)
{
    const struct layout *at = &jvm->at;
    uint64_t environment = target_u64(jvm->target, thread->address + at->compiler_environment),
             task = environment ? target_u64(jvm->target, environment + at->environment_task) : 0;
    uint32_t id = task ? target_u32(jvm->target, task + at->task_id) : 0;
    if (id != thread->task_id) {
        thread->task_id = id;
        thread->task_seen_at = probe_now();
    }
    return id && time >= thread->task_seen_at ? target_u64(jvm->target, task + at->task_method) : 0;
}

/* ---- Locks -------------------------------------------------------------------------------- */

/* Since JDK 21 a thread may list the objects that it has locked without a monitor. */
static bool has_locked(const struct jvm *jvm, const struct java_thread *thread, uint64_t object)
{
    const struct layout *at = &jvm->at;
    uint64_t locks = thread->address + at->thread_locks,
             top = thread->address + target_u32(jvm->target, locks + at->locks_top);
    for (uint64_t i = 0, item = locks + at->locks_items; i < MOST_HELD_LOCKS && item < top;
         i++, item += 8)
        if (object && target_u64(jvm->target, item) == object)
            return true;
    return false;
}

/* The owner is a thread's address, an address in its stack, or since JDK 24 its number. It is 1 if
 * the thread has not yet noticed that its lock became a monitor. */
static struct java_thread *owner_of(struct java_threads *threads, uint64_t monitor, uint64_t object)
{
    enum { ANONYMOUS = 1 };
    const struct jvm *jvm = threads->jvm;
    const struct layout *at = &jvm->at;
    uint64_t owner = target_u64(jvm->target, monitor + at->monitor_owner),
             locker = target_u64(jvm->target, monitor + at->monitor_stack_owner);
    if (owner == ANONYMOUS && locker)
        return hotspot_thread_with_stack(threads, locker);
    if (owner != ANONYMOUS && at->thread_owner_id == ABSENT)
        return find(threads,
                    (struct java_thread){.address = owner, .id = -1, .stack.start = owner});
    for (size_t i = threads->known.count; owner && i-- > 0;) {
        struct java_thread *thread = &threads->known.items[i];
        if (owner == ANONYMOUS
                ? has_locked(jvm, thread, object)
                : target_u64(jvm->target, thread->address + at->thread_owner_id) == owner)
            return thread;
    }
    return NULL;
}

/* A lock of java.util.concurrent parks a thread with itself as the blocker, and knows its owner. A
 * virtual thread runs on its carrier, if at all. */
static struct java_lock parked_on(struct java_threads *threads, const struct java_thread *thread)
{
    const struct jvm *jvm = threads->jvm;
    uint64_t parked = jvm->at.thread_virtual == ABSENT
                          ? object_of(jvm, thread)
                          : hotspot_object_at(jvm, thread->address + jvm->at.thread_virtual, true);
    uint64_t blocker = hotspot_field(jvm, parked, FIELD_BLOCKER),
             owner = hotspot_field(jvm, blocker, FIELD_OWNER),
             carrier = hotspot_field(jvm, owner, FIELD_CARRIER);
    uint64_t address = target_u64(
        jvm->target, hotspot_field_address(jvm, carrier ? carrier : owner, FIELD_JAVA_THREAD));
    return (struct java_lock){
        .object = blocker,
        .holder =
            address ? find(threads, (struct java_thread){.address = address, .id = -1}) : NULL};
}

struct java_lock hotspot_awaited_lock(struct java_threads *threads,
                                      const struct java_thread *thread)
{
    const struct jvm *jvm = threads->jvm;
    uint64_t monitor = target_u64(jvm->target, thread->address + jvm->at.thread_monitor);
    if (!monitor)
        return parked_on(threads, thread);
    uint64_t object = hotspot_object_at(jvm, monitor + jvm->at.monitor_object,
                                        jvm->at.major >= FIRST_WITH_MONITOR_HANDLES);
    return (struct java_lock){true, object, owner_of(threads, monitor, object)};
}
