#include "agent/probe/sampler/threads.h"

#include "agent/probe/target/files.h"
#include "agent/registry/registry.h"

#include <fcntl.h>
#include <jittop.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ROWS = 2000, STATUS_SIZE = 8192 };

/* Reading the files of a thread that has run takes some 15 microseconds. */
#define REST_FOR_A_THREAD (5 * MILLISECOND)

struct thread {
    char name[THREAD_NAME_SIZE];
    bool is_named;
    uint64_t last_scan; /* in which it was there */
    uint64_t time;      /* as of that scan */
    uint64_t sampled;   /* since that scan */
    uint64_t voluntary_switches, involuntary_switches;
};

void threads_open(struct threads *threads, int process_folder)
{
    *threads = (struct threads){
        .folder = fdopendir(openat(process_folder, "task", O_RDONLY | O_DIRECTORY | O_CLOEXEC)),
        .by_tid = ADDRESS_MAP(struct thread)};
}

void threads_close(struct threads *threads)
{
    if (threads->folder)
        closedir(threads->folder);
    address_map_clear(&threads->by_tid);
    texts_clear(&threads->row_names);
}

static size_t read_file(const struct threads *threads, pid_t tid, const char *name, char *text,
                        size_t size)
{
    char path[32];
    snprintf(path, sizeof path, "%d/%s", tid, name);
    return proc_read(threads->folder ? dirfd(threads->folder) : -1, path, text, size);
}

/* Gives each thread's id after rewinddir, and then 0. */
static pid_t next_tid(const struct threads *threads)
{
    for (const struct dirent *entry; (entry = readdir(threads->folder));)
        if (*entry->d_name != '.')
            return (pid_t)strtol(entry->d_name, NULL, 10);
    return 0;
}

static void set_name(struct thread *thread, const char *name)
{
    snprintf(thread->name, sizeof thread->name, "%.*s", (int)strcspn(name, "\n"), name);
    thread->is_named = true;
}

void threads_rename(struct threads *threads, pid_t tid, const char *name)
{
    set_name(address_map_add(&threads->by_tid, (uint64_t)tid), name);
}

const char *threads_name(struct threads *threads, pid_t tid)
{
    struct thread *thread = address_map_add(&threads->by_tid, (uint64_t)tid);
    if (!thread->is_named) {
        char name[THREAD_NAME_SIZE + 1];
        read_file(threads, tid, "comm", name, sizeof name);
        set_name(thread, name);
    }
    return thread->name;
}

void threads_add_sample(struct threads *threads, pid_t tid, uint64_t period)
{
    struct thread *thread = address_map_add(&threads->by_tid, (uint64_t)tid);
    thread->sampled += period;
}

static void add_to_row(struct threads *threads, const char *name, uint64_t time)
{
    if (!time)
        return;
    /* Some servers give every thread a number, so the names have no end. */
    if (threads->row_names.by_hash.count < MOST_ROWS)
        texts_intern(&threads->row_names, name);
    else if (!address_map_find(&threads->row_names.by_hash, hash_text(0, name)))
        name = "(other threads)";
    jittop_add(builtin_cell(TABLE_THREADS, &name, 1), time);
    threads->time_in_rows += time;
}

/* A count that has fallen belongs to a new thread with the same id. */
static uint64_t advance(uint64_t *count, uint64_t now)
{
    uint64_t growth = now >= *count ? now - *count : now;
    *count = now;
    return growth;
}

static void scan_thread(struct threads *threads, pid_t tid)
{
    char text[STATUS_SIZE];
    if (!read_file(threads, tid, "schedstat", text, sizeof text))
        return;
    struct thread *thread = address_map_add(&threads->by_tid, (uint64_t)tid);
    uint64_t growth = advance(&thread->time, strtoull(text, NULL, 10));
    thread->last_scan = threads->scans;
    thread->sampled = 0;
    if (growth && read_file(threads, tid, "status", text, sizeof text)) {
        set_name(thread, status_field(text, "Name:\t"));
        threads->voluntary_switches +=
            advance(&thread->voluntary_switches, status_number(text, "\nvoluntary_ctxt_switches:"));
        threads->involuntary_switches += advance(
            &thread->involuntary_switches, status_number(text, "\nnonvoluntary_ctxt_switches:"));
    }
    if (threads->scans > 1)
        add_to_row(threads, thread->name, growth);
}

static uint64_t time_without_row(const struct threads *threads)
{
    uint64_t watched = threads->process_time - threads->process_time_at_start;
    return watched - smaller(watched, threads->time_in_rows);
}

static bool settle_if_ended(void *data, uint64_t tid, void *value)
{
    struct threads *threads = data;
    const struct thread *thread = value;
    (void)tid;
    if (thread->last_scan == threads->scans)
        return true;
    if (*thread->name)
        add_to_row(threads, thread->name, smaller(thread->sampled, time_without_row(threads)));
    return false;
}

void threads_scan(struct threads *threads, uint64_t process_time)
{
    if (!threads->folder)
        return;
    threads->process_time = process_time;
    threads->scan_time = clock_now();
    if (threads->scans++ == 0)
        threads->process_time_at_start = process_time;
    rewinddir(threads->folder);
    for (pid_t tid; (tid = next_tid(threads));)
        scan_thread(threads, tid);
    address_map_filter(&threads->by_tid, settle_if_ended, threads);
    threads->count_at_scan = threads->by_tid.count;
    /* The threads and the process are not read at one instant, so a small rest means nothing. */
    if (time_without_row(threads) > (10 + threads->count_at_scan / 10) * MILLISECOND)
        add_to_row(threads, "(ended threads)", time_without_row(threads));
}

bool threads_want_scan(const struct threads *threads, uint64_t process_time)
{
    uint64_t rest = threads->scans > 1 ? threads->count_at_scan * REST_FOR_A_THREAD : 0;
    return process_time != threads->process_time && clock_now() - threads->scan_time >= rest;
}

static uint64_t time_of(const struct threads *threads, pid_t tid)
{
    const struct thread *thread = address_map_find(&threads->by_tid, (uint64_t)tid);
    return thread ? thread->time : 0;
}

static int busiest_first(const void *left, const void *right, void *threads)
{
    uint64_t a = time_of(threads, *(const pid_t *)left),
             b = time_of(threads, *(const pid_t *)right);
    return (a < b) - (a > b);
}

pid_t *threads_list(struct threads *threads, size_t *count)
{
    ARRAY(pid_t) tids = {0};
    if (threads->folder)
        rewinddir(threads->folder);
    for (pid_t tid; threads->folder && (tid = next_tid(threads));)
        APPEND(tids) = tid;
    if (tids.count)
        qsort_r(tids.items, tids.count, sizeof *tids.items, busiest_first, threads);
    *count = tids.count;
    return tids.items;
}
