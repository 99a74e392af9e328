/* These calls hide the agent's descriptors from a host that is built with ThreadSanitizer.
 *
 * It tracks descriptors by number, as if a process had one table of them, and it does not see libuv
 * close any. Left at that, it would report races between the host's files and the agent's. */
#ifndef AGENT_SANITIZER_H
#define AGENT_SANITIZER_H

#include <stdbool.h>
#include <sys/syscall.h>
#include <unistd.h>

__attribute__((weak, visibility("default"))) void AnnotateIgnoreWritesBegin(const char *file,
                                                                            int line);
__attribute__((weak, visibility("default"))) void AnnotateIgnoreWritesEnd(const char *file,
                                                                          int line);

static inline void sanitizer_look_away(bool away)
{
    if (AnnotateIgnoreWritesBegin && AnnotateIgnoreWritesEnd)
        (away ? AnnotateIgnoreWritesBegin : AnnotateIgnoreWritesEnd)(__FILE__, __LINE__);
}

/* Fills an empty table, unseen, so that its owner gets numbers which few hosts reach. They vary
 * with the thread, since a second copy of the library has a table too. */
static inline void sanitizer_take_low_numbers(void)
{
    enum { NEEDED = 32, HIGHEST = 4096, VARIANTS = 16 };
    if (!AnnotateIgnoreWritesBegin)
        return;
    long limit = sysconf(_SC_OPEN_MAX);
    long end = (limit < HIGHEST ? limit : HIGHEST) - NEEDED * (1 + gettid() % VARIANTS);
    for (long taken = 0; taken < end; taken++)
        syscall(taken ? SYS_dup : SYS_eventfd2, 0, 0);
}

#endif
