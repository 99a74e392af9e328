#include "agent/server/threads.h"

#include "proto/protocol.h"

#include <link.h>

enum { SMALL_STACK = 512 * 1024 };

static int add_thread_storage(struct dl_phdr_info *object, size_t size, void *total)
{
    (void)size;
    for (size_t i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_TLS)
            *(size_t *)total += object->dlpi_phdr[i].p_memsz + object->dlpi_phdr[i].p_align;
    return 0;
}

/* glibc takes the host's thread-local storage out of each stack. What is loaded later has none
 * there, so it is measured once, early: the loader's lock may be held for good in a forked child.
 */
static size_t small_stack_size(void)
{
    static size_t size;
    if (!size) {
        size = SMALL_STACK;
        dl_iterate_phdr(add_thread_storage, &size);
    }
    return size;
}

__attribute__((constructor)) static void measure_early(void)
{
    small_stack_size();
}

int thread_start_small(pthread_t *thread, void *(*run)(void *), void *data)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, small_stack_size());
    int error = pthread_create(thread, &attributes, run, data);
    pthread_attr_destroy(&attributes);
    return -error;
}

static void *do_nothing(void *data)
{
    return data;
}

void threads_prepare_small(void)
{
    pthread_t threads[2];
    size_t count = 0;
    while (count < COUNT_OF(threads) && thread_start_small(&threads[count], do_nothing, NULL) == 0)
        count++;
    while (count > 0)
        pthread_join(threads[--count], NULL);
}

struct timespec deadline_after(clockid_t clock, uint64_t patience)
{
    uint64_t time = clock_read(clock) + patience;
    return (struct timespec){(time_t)(time / SECOND), (long)(time % SECOND)};
}

bool thread_join_within(pthread_t thread, uint64_t patience)
{
    struct timespec deadline = deadline_after(CLOCK_REALTIME, patience);
    if (pthread_timedjoin_np(thread, NULL, &deadline) == 0)
        return true;
    pthread_detach(thread);
    return false;
}
