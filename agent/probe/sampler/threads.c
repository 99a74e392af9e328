#include "agent/probe/sampler/threads.h"

#include "agent/probe/kit/clock.h"
#include "agent/probe/target/files.h"
#include "agent/registry/registry.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <jittop.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_NAMES = 4000, ROOM_FOR_POOLS = 1000, STATUS_SIZE = 8192 };

/* Reading the files of a thread that has run takes some 15 microseconds. */
#define REST_FOR_A_THREAD (5 * MILLISECOND)

/* With records, a listing only finds a thread that has slipped between the timers. */
#define REST_WITH_RECORDS (10 * SECOND)

const char ended_threads[] = "(ended threads)", forked_processes[] = "(forked)";

void threads_open(struct threads *threads, pid_t pid, int process_folder)
{
    *threads = (struct threads){.folder = threads_folder(process_folder),
                                .pid = pid,
                                .most_descriptors = getdtablesize(),
                                .by_tid = ADDRESS_MAP(struct thread),
                                .names = ADDRESS_MAP(char *)};
}

static void close_clocks(struct thread *thread)
{
    if (thread->clocks_file > 0)
        close(thread->clocks_file);
    thread->clocks_file = 0;
}

void threads_close(struct threads *threads)
{
    size_t cursor = 0;
    if (threads->folder)
        closedir(threads->folder);
    for (struct thread *thread; (thread = address_map_next(&threads->by_tid, &cursor, NULL));)
        close_clocks(thread);
    cursor = 0;
    for (char **name; (name = address_map_next(&threads->names, &cursor, NULL));)
        free(*name);
    address_map_clear(&threads->names);
    address_map_clear(&threads->by_tid);
}

struct thread *threads_get(struct threads *threads, pid_t tid)
{
    return address_map_add(&threads->by_tid, (uint64_t)tid);
}

static int folder_of(const struct threads *threads)
{
    return threads->folder ? dirfd(threads->folder) : -1;
}

static size_t read_file(const struct threads *threads, pid_t tid, const char *name, char *text,
                        size_t size)
{
    char path[32];
    snprintf(path, sizeof path, "%d/%s", tid, name);
    return proc_read(folder_of(threads), path, text, size);
}

/* ---- Names ---------------------------------------------------------------------------------- */

static void set_name(struct thread *thread, const char *name)
{
    snprintf(thread->name, sizeof thread->name, "%.*s", (int)strcspn(name, "\n"), name);
    thread->is_named = true;
}

void threads_rename(struct threads *threads, pid_t tid, const char *name)
{
    struct thread *thread = threads_get(threads, tid);
    set_name(thread, name);
    thread->pool_until = 0;
}

const char *threads_name(struct threads *threads, pid_t tid)
{
    struct thread *thread = threads_get(threads, tid);
    if (!thread->is_named) {
        char name[THREAD_NAME_SIZE + 1];
        read_file(threads, tid, "comm", name, sizeof name);
        set_name(thread, name);
    }
    return thread->name;
}

/* Some servers give every thread another name, so the names have no end. */
static const char *intern(struct threads *threads, const char *name, size_t most)
{
    uint64_t hash = hash_text(0, name);
    char **copy = address_map_find(&threads->names, hash);
    if (!copy && threads->names.count < most)
        *(copy = address_map_add(&threads->names, hash)) = xstrdup(name);
    return copy ? *copy : "(other threads)";
}

/* A number after a dot or a colon is a version or a line, as in "ruby3.1" and "pool.rb:12". */
static void fold_number(char *name)
{
    size_t length = strlen(name), stem = length;
    while (stem && isdigit((unsigned char)name[stem - 1]))
        stem--;
    if (stem && stem < length && !strchr(".:", name[stem - 1]))
        memcpy(name + stem, "*", sizeof "*");
}

const char *threads_pool(struct threads *threads, pid_t tid)
{
    struct thread *thread = threads_get(threads, tid);
    uint64_t now = probe_now();
    if (now < thread->pool_until || (thread->has_ended && thread->pool))
        return thread->pool;
    const char *full = threads->full_name ? threads->full_name(threads->state, tid) : NULL;
    char name[POOL_NAME_SIZE];
    snprintf(name, sizeof name, "%s", full ? full : threads_name(threads, tid));
    if (tid != threads->pid)
        fold_number(name);
    thread->pool_until = now + (full ? 2 * SECOND : SECOND / 10);
    return thread->pool = *name ? intern(threads, name, MOST_NAMES + ROOM_FOR_POOLS) : NULL;
}

/* ---- Clocks --------------------------------------------------------------------------------- */

static bool read_clocks(struct threads *threads, pid_t tid, struct thread *thread)
{
    char text[80] = "", *rest = text;
    if (!thread->clocks_file) {
        char path[32];
        snprintf(path, sizeof path, "%d/schedstat", tid);
        thread->clocks_file = openat(folder_of(threads), path, O_RDONLY | O_CLOEXEC);
    }
    thread->read_at = probe_now();
    bool is_read =
        thread->clocks_file >= 0 && pread(thread->clocks_file, text, sizeof text - 1, 0) > 0;
    thread->has_ended = !is_read && (errno == ENOENT || errno == ESRCH);
    if (!is_read || !threads->has_records || thread->clocks_file > threads->most_descriptors / 2)
        close_clocks(thread);
    if (!is_read)
        return !thread->has_ended;
    uint64_t running = strtoull(rest, &rest, 10), queued = strtoull(rest, &rest, 10);
    /* A clock that has gone back belongs to a new thread with the same id. */
    if (running < thread->clocks.running)
        *thread = (struct thread){.clocks_file = thread->clocks_file,
                                  .read_at = thread->read_at,
                                  .last_listing = thread->last_listing};
    thread->clocks = (struct thread_clocks){running, queued, strtoull(rest, NULL, 10)};
    return true;
}

bool threads_read_clocks(struct threads *threads, pid_t tid, struct thread *thread)
{
    if (threads->has_records && thread->active_at < thread->read_at && !thread->is_ending)
        return !thread->has_ended;
    return read_clocks(threads, tid, thread);
}

bool threads_has_moved(struct threads *threads, pid_t tid)
{
    struct thread *thread = threads_get(threads, tid);
    uint64_t turns = thread->clocks.turns, running = thread->clocks.running;
    return !read_clocks(threads, tid, thread) || thread->clocks.turns != turns ||
           thread->clocks.running != running;
}

static uint64_t advance(uint64_t *count, uint64_t now)
{
    uint64_t growth = now - smaller(now, *count);
    *count += growth;
    return growth;
}

static void read_status(struct threads *threads, pid_t tid, struct thread *thread)
{
    char text[STATUS_SIZE];
    if (!advance(&thread->turns_at_status, thread->clocks.turns) ||
        !read_file(threads, tid, "status", text, sizeof text))
        return;
    set_name(thread, status_field(text, "Name:\t"));
    threads->voluntary_switches +=
        advance(&thread->voluntary_switches, status_number(text, "\nvoluntary_ctxt_switches:"));
    threads->all_involuntary += advance(&thread->involuntary_switches,
                                        status_number(text, "\nnonvoluntary_ctxt_switches:"));
}

void threads_note_record(struct threads *threads, pid_t tid, uint64_t time, enum thread_news news)
{
    struct thread *thread = threads_get(threads, tid);
    struct wait_log *log = &thread->log;
    if (time >= thread->recorded_at) {
        if (log->resumed_at && thread->recorded_at && !thread->is_runnable)
            log->waited[wait_class_of(time - thread->recorded_at)] += time - thread->recorded_at;
        if (!thread->is_runnable)
            thread->woke_at = time;
        if (!log->resumed_at && time > log->marked_at)
            log->resumed_at = time;
        thread->recorded_at = time;
        thread->is_runnable = news != THREAD_BLOCKS;
    }
    thread->active_at = larger(thread->active_at, time);
    thread->is_ending |= news == THREAD_ENDS;
    if (!thread->is_helper)
        threads->program_ran_at = larger(threads->program_ran_at, time);
    if (time < threads->baseline_at || !threads->has_records)
        return;
    thread->voluntary_switches += news == THREAD_BLOCKS;
    threads->voluntary_switches += news == THREAD_BLOCKS;
    thread->involuntary_switches += news == THREAD_IS_PREEMPTED;
    threads->all_involuntary += news == THREAD_IS_PREEMPTED;
}

void threads_note_loss(struct threads *threads)
{
    size_t cursor = 0;
    threads->program_ran_at = probe_now();
    for (struct thread *thread; (thread = address_map_next(&threads->by_tid, &cursor, NULL));) {
        thread->active_at = threads->program_ran_at;
        thread->recorded_at = 0;
        thread->is_runnable = false;
    }
}

/* Reads what no record has told of. */
static void read_all(struct threads *threads)
{
    threads->listings++;
    threads->listed_at = probe_now();
    if (threads->folder)
        rewinddir(threads->folder);
    for (pid_t tid; (tid = next_thread(threads->folder));) {
        struct thread *thread = threads_get(threads, tid);
        thread->last_listing = threads->listings;
        if (threads_read_clocks(threads, tid, thread) && !threads->has_records)
            read_status(threads, tid, thread);
    }
}

void threads_set_baseline(struct threads *threads, uint64_t process_time)
{
    size_t cursor = 0;
    read_all(threads);
    for (struct thread *thread; (thread = address_map_next(&threads->by_tid, &cursor, NULL));)
        thread->settled = thread->clocks.running;
    threads->process_time = threads->time_in_rows = threads->time_in_scans = process_time;
    threads->scanned_at = threads->baseline_at = threads->listed_at;
    threads->listed_at = 0;
}

/* ---- The table ------------------------------------------------------------------------------ */

static void add_to_row(struct threads *threads, const char *name, uint64_t time)
{
    if (!time)
        return;
    name = intern(threads, name, MOST_NAMES);
    jittop_add(builtin_cell(TABLE_THREADS, &name, 1), time);
    threads->time_in_rows += time;
}

static uint64_t time_beyond(const struct threads *threads, uint64_t time)
{
    return threads->process_time - smaller(threads->process_time, time);
}

/* Samples stand in for the clock of a thread that has ended. */
static bool settle_if_ended(void *data, uint64_t tid, void *value)
{
    struct threads *threads = data;
    struct thread *thread = value;
    (void)tid;
    if (thread->has_ended)
        close_clocks(thread);
    if (thread->has_ended && *thread->name)
        add_to_row(threads, thread->name,
                   smaller(thread->sampled, time_beyond(threads, threads->time_in_rows)));
    return !thread->has_ended;
}

bool threads_scan(struct threads *threads, uint64_t process_time, bool must,
                  void (*count)(void *data, const char *pool, uint64_t time), void *data)
{
    uint64_t rest =
        threads->has_records ? REST_WITH_RECORDS : threads->by_tid.count * REST_FOR_A_THREAD;
    bool is_thorough = must || (process_time != threads->process_time_at_listing &&
                                probe_now() - threads->listed_at >= rest);
    if (!is_thorough && !threads->has_records)
        return false;
    threads->process_time = process_time;
    threads->scanned_at = probe_now();
    if (is_thorough) {
        threads->process_time_at_listing = process_time;
        read_all(threads);
    }
    advance(&threads->involuntary_switches,
            threads->all_involuntary - smaller(threads->all_involuntary, threads->own_switches));
    size_t cursor = 0, present = threads->by_tid.count;
    uint64_t tid;
    for (struct thread *thread; (thread = address_map_next(&threads->by_tid, &cursor, &tid));) {
        /* A listing may skip a thread while others end, so only its own file proves its end. */
        if (!is_thorough)
            threads_read_clocks(threads, (pid_t)tid, thread);
        else if (thread->last_listing != threads->listings)
            read_clocks(threads, (pid_t)tid, thread);
        uint64_t growth = thread->has_ended ? 0 : advance(&thread->settled, thread->clocks.running);
        if (!growth)
            continue;
        thread->sampled = 0;
        threads->time_in_scans += growth;
        add_to_row(threads, threads_name(threads, (pid_t)tid), growth);
        count(data, threads_pool(threads, (pid_t)tid), growth);
    }
    address_map_filter(&threads->by_tid, settle_if_ended, threads);

    /* The threads and the process are not read at one instant, so a small rest means nothing. */
    uint64_t noise = (10 + present / 10) * MILLISECOND;
    if (time_beyond(threads, threads->time_in_rows) > noise)
        add_to_row(threads, ended_threads, time_beyond(threads, threads->time_in_rows));
    if (threads->by_tid.count < present || time_beyond(threads, threads->time_in_scans) > noise)
        count(data, ended_threads, advance(&threads->time_in_scans, process_time));
    return true;
}

static uint64_t time_of(const struct threads *threads, pid_t tid)
{
    const struct thread *thread = address_map_find(&threads->by_tid, (uint64_t)tid);
    return thread ? thread->clocks.running : 0;
}

static int busiest_first(const void *left, const void *right, void *threads)
{
    uint64_t a = time_of(threads, *(const pid_t *)left),
             b = time_of(threads, *(const pid_t *)right);
    return (a < b) - (a > b);
}

pid_t *threads_list(struct threads *threads, size_t *count)
{
    VECTOR(pid_t) tids = {0};
    if (threads->folder)
        rewinddir(threads->folder);
    for (pid_t tid; (tid = next_thread(threads->folder));)
        PUSH(tids) = tid;
    if (tids.count)
        qsort_r(tids.items, tids.count, sizeof *tids.items, busiest_first, threads);
    *count = tids.count;
    return tids.items;
}
