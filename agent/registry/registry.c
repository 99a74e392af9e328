#include "agent/registry/registry.h"

#include <errno.h>
#include <jittop.h>
#include <string.h>

static struct registry the_registry = {.turnstile = PTHREAD_MUTEX_INITIALIZER,
                                       .lock = PTHREAD_MUTEX_INITIALIZER};

static void release_parts(void *owned)
{
    struct registry *registry = registry_lock();
    for (struct input *part = owned; part; part = part->owners_next)
        inputs_release_part(part);
    registry_unlock(registry);
}

static void set_usage(struct registry *registry, enum usage usage, uint64_t value)
{
    const struct value_column *column = &usage_rows[usage];
    struct row_request request = {{column->name}, column->kind, column->unit, NULL};
    struct table *table = registry->rows.tables[TABLE_PROCESS];
    const struct row *row = rows_row(&registry->rows, &registry->cells, table, &request);
    if (row != table->overflow)
        jittop_set(cells_address(&registry->cells, row->cell), (int64_t)value);
}

/* The child's kernel counts from zero by itself, so no origin must be taken off. */
static void clear_usage(struct registry *registry)
{
    for (enum usage usage = 0; usage < USAGE_MEMORY; usage++)
        set_usage(registry, usage, 0);
}

void registry_set_usage(struct registry *registry, const uint64_t usage[USAGES])
{
    for (enum usage row = 0; row < USAGES; row++)
        if (row != USAGE_MEMORY || usage[row])
            set_usage(registry, row, usage[row]);
}

/* Both locks stay taken across the fork, so that the child inherits neither from a lost thread.
 * Inputs are read now too, because the child may lack their memory (MADV_DONTFORK). */
static void before_fork(void)
{
    pthread_mutex_lock(&the_registry.turnstile);
    pthread_mutex_lock(&the_registry.lock);
    inputs_fold(&the_registry.inputs, &the_registry.cells);
}

static void after_fork(void)
{
    pthread_mutex_unlock(&the_registry.lock);
    pthread_mutex_unlock(&the_registry.turnstile);
}

static void in_child(void)
{
    struct registry *registry = &the_registry;
    int error = errno;
    registry->fork_time = clock_now();
    clear_usage(registry);
    inputs_forget_threads(&registry->inputs, &registry->cells);
    cells_start_from_fork(&registry->cells);
    errno = error;
    after_fork();
}

static void initialise(void)
{
    struct registry *registry = &the_registry;
    rows_init(&registry->rows, &registry->cells);
    clear_usage(registry);
    registry->has_parts_key = pthread_key_create(&registry->parts, release_parts) == 0;
    pthread_atfork(before_fork, after_fork, in_child);
}

/* This runs early, so that the host's fork handlers run outside ours and may look cells up. */
__attribute__((constructor)) static void initialise_once(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, initialise);
}

struct registry *registry_lock(void)
{
    struct registry *registry = &the_registry;
    initialise_once();
    pthread_mutex_lock(&registry->turnstile);
    pthread_mutex_lock(&registry->lock);
    pthread_mutex_unlock(&registry->turnstile);
    registry->holders_errno = errno;
    return registry;
}

void registry_unlock(struct registry *registry)
{
    errno = registry->holders_errno;
    pthread_mutex_unlock(&registry->lock);
}

bool lock_within_a_second(pthread_mutex_t *lock)
{
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec++;
    return pthread_mutex_timedlock(lock, &deadline) == 0;
}

bool registry_is_reachable(void)
{
    if (!lock_within_a_second(&the_registry.turnstile))
        return false;
    bool reachable = lock_within_a_second(&the_registry.lock);
    if (reachable)
        pthread_mutex_unlock(&the_registry.lock);
    pthread_mutex_unlock(&the_registry.turnstile);
    return reachable;
}

void registry_fold(bool only_wrapping)
{
    for (bool more = true, started = false; more; started = true) {
        struct registry *registry = registry_lock();
        more = (started || !only_wrapping || registry->inputs.wrapping > 0) &&
               inputs_fold_step(&registry->inputs, &registry->cells, only_wrapping);
        registry_unlock(registry);
    }
}

uint64_t *registry_part(struct registry *registry, size_t index)
{
    struct input *owned = registry->has_parts_key ? pthread_getspecific(registry->parts) : NULL;
    uint64_t *part = inputs_part(&registry->inputs, &registry->cells, index, &owned);
    if (registry->has_parts_key)
        pthread_setspecific(registry->parts, owned);
    return part ? part : cells_address(&registry->cells, index);
}

/* A look-up past a limit gives a thread's part of an overflow row, not a cell. */
static bool find_overflow(struct registry *registry, const uint64_t *part, size_t *index)
{
    for (size_t i = 0; i < registry->rows.table_count; i++) {
        *index = registry->rows.tables[i]->overflow->cell;
        for (const struct input *input =
                 inputs_bucket(&registry->inputs, cells_address(&registry->cells, *index));
             input; input = input->next)
            if (input->is_part && input->base == (const char *)part && input->cells[0] == *index)
                return true;
    }
    return false;
}

uint64_t *jittop_thread_cell(uint64_t *cell)
{
    struct registry *registry = registry_lock();
    size_t index;
    if (cells_find(&registry->cells, cell, &index) || find_overflow(registry, cell, &index))
        cell = registry_part(registry, index);
    registry_unlock(registry);
    return cell;
}

void copy_sized(void *ours, size_t our_size, const void *theirs, size_t their_size)
{
    memset(ours, 0, our_size);
    if (theirs)
        memcpy(ours, theirs, smaller(our_size, their_size));
}
