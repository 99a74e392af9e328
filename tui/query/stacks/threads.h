/* A process's threads by name, so that a pool is one line: what they have done, and where they are.
 */
#ifndef TUI_THREADS_H
#define TUI_THREADS_H

#include "tui/query/grid.h"
#include "tui/query/stacks/profile.h"

/* What a thread does is a kind of waiting, or this. */
enum { RUNNING = WAIT_KINDS, DOINGS };

struct thread_line {
    uint32_t name;        /* a text; 0 if it is not known */
    uint64_t now[DOINGS]; /* how many threads do each thing at the last sample */
    double times[DOINGS];
};

/* The fields from THREAD_TIMES on are the times. */
enum thread_field { THREAD_NAME, THREAD_COUNT, THREAD_NOW, THREAD_STRIP, THREAD_TIMES };

struct thread_list {
    struct grid grid; /* its times are percentages of one thread's, as top has them */
    const struct process *process;
    VECTOR(struct thread_line) lines; /* in the order shown */
    double elapsed;
    int sort; /* a field, or -1 for the time that is not idle */
    bool is_inverted;
};

/* Set `sort` first. The filter may be NULL. The caller frees `lines.items`. */
void thread_list_build(struct thread_list *list, const struct process *process, const char *filter);

uint64_t thread_count(const struct thread_line *line);

/* Threads that are at one place, and do the same there. */
struct thread_group {
    uint32_t stack, holder; /* those of most of them */
    uint32_t name;          /* 0 if they have several */
    unsigned doing;
    uint64_t count, most;
};

typedef VECTOR(struct thread_group) thread_dump;

/* Where the threads of one name, or with NONE all, are now. The idle ones come last. */
thread_dump thread_dump_of(const struct process *process, uint32_t name);

/* An allocated phrase such as "15 threads wait for a lock, held at Pages.java:22". */
char *thread_group_phrase(const struct process *process, const struct thread_group *group);

#endif
