/* The target's threads as /proc shows them: their names and clocks, and the table "jittop.threads".
 */
#ifndef PROBE_THREADS_H
#define PROBE_THREADS_H

#include "base/map.h"
#include "base/memory.h"
#include "proto/protocol.h"

#include <dirent.h>
#include <sys/types.h>

enum { THREAD_NAME_SIZE = 16, POOL_NAME_SIZE = 128 };

/* These stand where the name of a pool does. */
extern const char ended_threads[], forked_processes[];

/* Nanoseconds since the thread began. In the rest of its time it was blocked. */
struct thread_clocks {
    uint64_t running, queued;
    uint64_t turns; /* how often it has been given a CPU */
};

/* What the records tell of a thread's waits since a mark. */
enum { CLASSES_IN_AN_OCTAVE = 4, WAIT_CLASSES = 12 * CLASSES_IN_AN_OCTAVE };
struct wait_log {
    uint64_t marked_at;
    uint64_t resumed_at;           /* when it first ran after that, or 0 */
    uint64_t waited[WAIT_CLASSES]; /* the time of the waits since then, by their length */
};

/* The first classes are 33 microseconds wide. From 0.13 ms on, waits double with each octave. */
static inline size_t wait_class_of(uint64_t length)
{
    size_t octave = 0;
    for (length >>= 15; length >= 2 * CLASSES_IN_AN_OCTAVE; length >>= 1)
        octave++;
    return smaller(octave * CLASSES_IN_AN_OCTAVE + length, WAIT_CLASSES - 1);
}

struct thread {
    char name[THREAD_NAME_SIZE];
    bool is_named, has_ended;
    bool is_ending; /* It has left its last record, but may be there for a moment yet. */
    bool is_helper; /* It is the VM's, and may well wake while the program sleeps. */
    const char *pool;
    uint64_t pool_until; /* when its full name is asked for again */

    struct thread_clocks clocks;
    int clocks_file;             /* which is kept open if descriptors are plenty, or 0 */
    uint64_t read_at, active_at; /* when the clocks were read, and until when it may have run */
    uint64_t recorded_at;        /* the time of its latest record */
    uint64_t woke_at;            /* when it last went on after it had blocked, or 0 */
    struct wait_log log;
    bool is_runnable; /* That record was not of its going to sleep. */
    uint64_t delay;   /* by which the probe has held it up */

    uint64_t last_listing;     /* in which it was there */
    uint64_t settled, sampled; /* its time as of the last scan, and that of samples since */
    uint64_t turns_at_status, voluntary_switches, involuntary_switches;
};

struct threads {
    DIR *folder; /* /proc/PID/task, or NULL */
    pid_t pid;
    int most_descriptors;
    struct address_map by_tid;
    struct address_map names; /* the one copy of each, by its hash */

    /* The reader's, or NULL. */
    const char *(*full_name)(void *state, pid_t tid);
    void *state;

    /* Every thread that runs leaves a record, so the clocks of the others need not be read. */
    bool has_records;
    uint64_t program_ran_at; /* the time of the latest record of a thread that is no helper */

    uint64_t listings, listed_at, baseline_at, scanned_at;
    uint64_t process_time_at_listing; /* No new listing is made until that time changes. */
    uint64_t process_time, time_in_rows, time_in_scans;
    uint64_t voluntary_switches, involuntary_switches;
    uint64_t all_involuntary, own_switches; /* Those that the probe causes are left out above. */
};

void threads_open(struct threads *threads, pid_t pid, int process_folder);
void threads_close(struct threads *threads);

/* Gives a thread, which is new if the id is. It is valid until the next call of any function here.
 */
struct thread *threads_get(struct threads *threads, pid_t tid);

/* Brings a thread's clocks up to date. Returns false if it has ended. */
bool threads_read_clocks(struct threads *threads, pid_t tid, struct thread *thread);

/* Reads a thread's clocks in any case, and says whether it has run since they were last read. */
bool threads_has_moved(struct threads *threads, pid_t tid);

/* Notes that a record of this time tells of a thread, and counts it if it is of a switch. Records
 * should come in the order of their times. */
enum thread_news { THREAD_RUNS, THREAD_IS_PREEMPTED, THREAD_BLOCKS, THREAD_ENDS };
void threads_note_record(struct threads *threads, pid_t tid, uint64_t time, enum thread_news news);

/* Notes that records may have been lost. */
void threads_note_loss(struct threads *threads);

/* Time is counted from the last call of this. `process_time` is that of all threads, also those
 * that have ended. */
void threads_set_baseline(struct threads *threads, uint64_t process_time);

/* Adds each thread's new CPU time to the row of its name, and shows `count` that time and its pool.
 * Unless it `must`, it does nothing and returns false if a scan would be too costly so soon. */
bool threads_scan(struct threads *threads, uint64_t process_time, bool must,
                  void (*count)(void *data, const char *pool, uint64_t time), void *data);

/* Gives the ids of the present threads, those that have used most CPU first, for the caller to
 * free. */
pid_t *threads_list(struct threads *threads, size_t *count);

/* Gives the kernel's name, or "". It is valid until the next call of any function here. */
const char *threads_name(struct threads *threads, pid_t tid);
void threads_rename(struct threads *threads, pid_t tid, const char *name);

/* Gives the full name with a pool's number folded, as in "exec-*", or NULL. Equal names have one
 * address, which lasts. */
const char *threads_pool(struct threads *threads, pid_t tid);

#endif
