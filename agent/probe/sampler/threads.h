/* The target's threads as /proc shows them: their names, and the table "jittop.threads". */
#ifndef PROBE_THREADS_H
#define PROBE_THREADS_H

#include "agent/probe/containers.h"

#include <dirent.h>
#include <sys/types.h>

enum { THREAD_NAME_SIZE = 16 };

struct threads {
    DIR *folder; /* /proc/PID/task, or NULL */
    struct address_map by_tid;
    struct texts row_names;
    uint64_t scans, scan_time, count_at_scan;
    uint64_t process_time_at_start, process_time, time_in_rows;
    uint64_t voluntary_switches, involuntary_switches;
};

void threads_open(struct threads *threads, int process_folder);
void threads_close(struct threads *threads);

/* Reads each thread's CPU time, and adds what is new to the row of its name. The first scan is the
 * baseline. `process_time` is that of all threads, also those that have ended. */
void threads_scan(struct threads *threads, uint64_t process_time);

/* Says whether a scan would tell something new, and would keep within its share of the CPU. */
bool threads_want_scan(const struct threads *threads, uint64_t process_time);

/* Gives the ids of the present threads, those that have used most CPU first, for the caller to
 * free. */
pid_t *threads_list(struct threads *threads, size_t *count);

/* Gives "" if the name is not known. It is valid until the next call of any function here. */
const char *threads_name(struct threads *threads, pid_t tid);
void threads_rename(struct threads *threads, pid_t tid, const char *name);

/* Notes sampled time, which stands in for that of a thread which ends before the next scan. */
void threads_add_sample(struct threads *threads, pid_t tid, uint64_t period);

#endif
