#include "agent/adapters/node/inside/sites.h"

#include "agent/adapters/node/tables/help.h"

#include "agent/adapters/common/javascript/records.h"
#include <fcntl.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Past this many sites, a new one is counted without its place. */
enum { MOST_SITES = 10000, MOST_JOBS = 14 };

/* These bound the bytes that the program gives up for its scripts, and for maps in files. */
enum { CATALOG_LIMIT = 6 << 20, MAPS_LIMIT = 4 << 20 };

struct tally {
    struct site site;
    uint64_t count;
    struct tally *older;

    /* Only the agent's thread uses these. */
    uint64_t published;
    uint64_t *cell, *recompilations;
};

struct history {
    const struct js_function *function;
    uint32_t jobs[MOST_JOBS];
    size_t job_count;
    char last_reason[REASON_SIZE];
};

static int compare_sites(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct site));
}

static int compare_histories(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(const struct js_function *));
}

static void **tree_of(void *trees[TREES], const struct js_function *function)
{
    return &trees[(uintptr_t)function % TREES];
}

static struct history *history_of(struct sites *sites, const struct js_function *function)
{
    return function ? js_record(tree_of(sites->histories, function), &function, sizeof function,
                                sizeof(struct history), compare_histories)
                    : NULL;
}

static void count_locked(struct sites *sites, const struct site *site)
{
    struct site placeless = {.event = site->event, .tier = site->tier, .resumption = {-1, -1}};
    memcpy(placeless.reason, site->reason, REASON_SIZE);
    if (sites->count >= MOST_SITES &&
        !tfind(site, tree_of(sites->tallies, site->function), compare_sites))
        site = &placeless;

    struct tally *tally = js_record(tree_of(sites->tallies, site->function), site, sizeof *site,
                                    sizeof *tally, compare_sites);
    if (!tally)
        return;
    jittop_add(&tally->count, 1);
    if (tally->count == 1) {
        tally->older = sites->newest;
        sites->newest = tally;
        sites->count++;
    }
}

void sites_count(struct sites *sites, const struct site *site)
{
    pthread_mutex_lock(&sites->lock);
    count_locked(sites, site);
    /* A lazy exit only follows from an invalidation, whose reason says more. */
    struct history *history = site->event != LAZY_EXIT ? history_of(sites, site->function) : NULL;
    if (history)
        memcpy(history->last_reason, site->reason, REASON_SIZE);
    pthread_mutex_unlock(&sites->lock);
}

/* Takes the lock, for a look at the heap of this thread's isolate. */
static void begin_reading(struct sites *sites)
{
    pthread_mutex_lock(&sites->lock);
    own_memory_forget(&sites->memory);
    sites->catalog.isolate = (uint64_t)gettid();
}

static const struct js_function *function_of(struct sites *sites, const struct code *code)
{
    struct position caller;
    return v8_catalog_function(&sites->catalog,
                               v8_function_at(sites->catalog.heap, code, -1, &caller));
}

void sites_describe(struct sites *sites, const struct deopt *deopt, struct site *site)
{
    struct code code;
    *site = (struct site){.tier = deopt->tier, .resumption = {-1, -1}};
    site->event = deopt->kind == EAGER  ? EAGER_EXIT
                  : deopt->kind == LAZY ? LAZY_EXIT
                                        : INVALIDATION;
    snprintf(site->reason, sizeof site->reason, "%s", deopt->reason);

    begin_reading(sites);
    if (v8_read_code(sites->catalog.heap, deopt->code, &code) && is_optimized(code.tier)) {
        site->tier = code.tier;
        site->function = function_of(sites, &code);
        if (deopt->kind != INVALIDATED)
            v8_site_locate(site, &sites->catalog, &code, deopt->position);
    } else {
        site->function = v8_catalog_function(&sites->catalog, deopt->function);
    }
    pthread_mutex_unlock(&sites->lock);
}

void sites_resume(struct sites *sites, uint64_t frame, struct site *site)
{
    begin_reading(sites);
    site->resumption = deopt_resumption(sites->catalog.heap, frame);
    pthread_mutex_unlock(&sites->lock);
}

static bool repeats_job(struct history *history, uint32_t job)
{
    for (size_t i = 0; i < history->job_count; i++)
        if (history->jobs[i] == job)
            return true;
    if (history->job_count < MOST_JOBS)
        history->jobs[history->job_count++] = job;
    return false;
}

void sites_add_code(struct sites *sites, uint64_t start)
{
    const struct heap *heap = sites->catalog.heap;
    struct code code;
    begin_reading(sites);
    struct history *history =
        v8_read_code(heap, start, &code) ? history_of(sites, function_of(sites, &code)) : NULL;
    if (history && repeats_job(history, v8_code_job(heap, &code))) {
        struct site site = {.event = REOPTIMIZATION, .function = history->function};
        memcpy(site.reason, history->last_reason, REASON_SIZE);
        count_locked(sites, &site);
    }
    pthread_mutex_unlock(&sites->lock);
}

static void find_cells(struct sites *sites, struct tally *tally)
{
    const struct site *site = &tally->site;
    char label[LABEL_SIZE];
    int32_t opcode = site->resumption.opcode;
    if (site->event == EAGER_EXIT || site->event == LAZY_EXIT)
        tally->cell =
            v8_exit_counter(site, &sites->maps, opcode >= 0 ? sites->opcodes.of[opcode] : NULL);
    else
        tally->cell = v8_function_counter(
            site->event == INVALIDATION ? INVALIDATED_TABLE : REOPTIMIZED_TABLE, site->function,
            &sites->maps, *site->reason ? site->reason : REASON_NOT_DEOPTIMIZED);
    if (site->event == REOPTIMIZATION && site->function)
        tally->recompilations =
            jittop_recompilations(v8_function_label(site->function, &sites->maps, label));
}

uint64_t sites_publish(void *data)
{
    struct sites *sites = data;
    pthread_mutex_lock(&sites->lock);
    struct tally *newest = sites->newest;
    bool is_full = sites->count >= MOST_SITES || v8_catalog_is_full(&sites->catalog);
    pthread_mutex_unlock(&sites->lock);

    if (is_full)
        jittop_note("exits", "The program has more code than jittop keeps records of inside it. "
                             "Later deoptimisations are counted, but some without their place.");
    for (struct tally *tally = newest; tally; tally = tally->older) {
        uint64_t news = __atomic_load_n(&tally->count, __ATOMIC_RELAXED) - tally->published;
        if (!tally->cell)
            find_cells(sites, tally);
        jittop_add(tally->cell, news);
        if (tally->recompilations)
            jittop_add(tally->recompilations, news);
        tally->published += news;
    }
    return 0;
}

/* The file is looked at before it is opened, since opening a device or a pipe may do something. */
static int open_file(void *unused, const char *path)
{
    struct stat status;
    (void)unused;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode)
               ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)
               : -1;
}

void sites_init(struct sites *sites, const struct heap *heap)
{
    pthread_mutex_init(&sites->lock, NULL);
    sites->catalog.heap = heap;
    sites->catalog.limit = CATALOG_LIMIT;
    sites->maps.open_file = open_file;
    sites->maps.room = MAPS_LIMIT;
}
