/* Makes fork wait until the other threads sleep. The AddressSanitizer of gcc 12 does not take its
 * allocator's locks around a fork, so a child would hang if a thread was allocating just then. */
#include <errno.h>
#include <glob.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static size_t count_busy_threads(void)
{
    glob_t threads = {0};
    size_t busy = 0;
    glob("/proc/self/task/*/stat", 0, NULL, &threads);
    for (size_t i = 0; i < threads.gl_pathc; i++) {
        char state;
        FILE *file = fopen(threads.gl_pathv[i], "re");
        if (!file)
            continue;
        busy += fscanf(file, "%*[^)]) %c", &state) == 1 && (state == 'R' || state == 'D');
        fclose(file);
    }
    globfree(&threads);
    return busy;
}

/* It gives up on a thread that never sleeps, since those of the tests only count. */
static void wait_for_calm(void)
{
    enum { MOST_LOOKS = 2000 };
    int hosts_errno = errno;
    for (int looks = 0; looks < MOST_LOOKS && count_busy_threads() > 1; looks++)
        usleep(200);
    errno = hosts_errno;
}

/* The first handler to be added is the last to run, when the agent's has stopped all look-ups. */
__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(wait_for_calm, NULL, NULL);
}
