#include "agent/probe/sampler/spool.h"

#include <stdlib.h>

enum {
    CAPACITY = 4 << 20,
    LARGEST_SAMPLE = LARGEST_STACK + DEEPEST_STACK + CAPTURE_ROOM + sizeof(struct capture) + 16
};

void spool_close(struct spool *spool)
{
    free(spool->bytes);
    free(spool->samples.items);
    free(spool->resumptions.items);
}

bool spool_has_room(const struct spool *spool)
{
    return spool->size + LARGEST_SAMPLE <= CAPACITY;
}

static void *take_room(struct spool *spool, size_t size)
{
    if (!spool->bytes)
        spool->bytes = xcalloc(CAPACITY, 1);
    void *room = spool->bytes + spool->size;
    spool->size += (size + 7) / 8 * 8;
    return room;
}

static void add_pieces(struct spool *spool, struct sample *sample, const struct capture *capture)
{
    struct sample_piece *pieces = take_room(spool, capture->piece_count * sizeof *pieces);
    const uint8_t *bytes = memcpy(take_room(spool, capture->size), capture->room, capture->size);
    for (size_t i = 0; i < capture->piece_count; i++) {
        pieces[i] = capture->pieces[i];
        pieces[i].bytes = bytes + (capture->pieces[i].bytes - capture->room);
    }
    sample->pieces = pieces;
    sample->piece_count = capture->piece_count;
}

struct taken_sample *spool_add(struct spool *spool, const struct ring *ring,
                               const struct ring_sample *found, const struct copy *copy)
{
    size_t size = found->sample.stack_size;
    uint8_t *stack = take_room(spool, size + (copy ? copy->deeper_size : 0));
    ring_copy(ring, found->stack_position, stack, size);
    struct taken_sample *taken = &PUSH(spool->samples);
    *taken = (struct taken_sample){.sample = found->sample, .kernels_stack_size = size};
    taken->sample.stack = stack;
    if (copy) {
        memcpy(stack + size, copy->deeper, copy->deeper_size);
        taken->sample.stack_size += copy->deeper_size;
        taken->copied_until = copy->is_proven ? 0 : copy->ended;
        add_pieces(spool, &taken->sample, &copy->capture);
    }
    return taken;
}

void spool_note_resumption(struct spool *spool, pid_t tid, uint64_t time)
{
    PUSH(spool->resumptions) = (struct resumption){time, tid};
}

static int compare(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int by_thread_and_time(const void *left, const void *right)
{
    const struct resumption *a = left, *b = right;
    return a->tid != b->tid ? a->tid - b->tid : compare(a->time, b->time);
}

static int against_span_of_copy(const void *key, const void *item)
{
    const struct taken_sample *taken = key;
    const struct resumption *resumption = item;
    if (taken->sample.tid != resumption->tid)
        return taken->sample.tid - resumption->tid;
    return (resumption->time <= taken->sample.time) - (resumption->time > taken->copied_until);
}

void spool_judge(struct spool *spool, uint64_t known_until)
{
    struct resumption *resumptions = spool->resumptions.items;
    size_t count = spool->resumptions.count;
    for (bool is_sorted = false; spool->judged < spool->samples.count; spool->judged++) {
        struct taken_sample *taken = &spool->samples.items[spool->judged];
        if (!taken->copied_until)
            continue;
        if (count && !is_sorted)
            qsort(resumptions, count, sizeof *resumptions, by_thread_and_time);
        is_sorted = true;
        if (taken->copied_until > known_until ||
            (count &&
             bsearch(taken, resumptions, count, sizeof *resumptions, against_span_of_copy))) {
            taken->sample.piece_count = 0;
            taken->sample.stack_size = taken->kernels_stack_size;
        }
    }
    spool->resumptions.count = 0;
}

void spool_stretch(struct spool *spool, uint64_t from, double factor)
{
    for (size_t i = 0; i < spool->samples.count; i++) {
        struct taken_sample *taken = &spool->samples.items[i];
        if (taken->sample.time >= from)
            taken->worth = (uint64_t)((double)taken->worth * factor);
    }
}

static int by_process_and_time(const void *left, const void *right)
{
    const struct taken_sample *a = left, *b = right;
    return a->fork != b->fork ? a->fork - b->fork : compare(a->sample.time, b->sample.time);
}

void spool_sort(struct spool *spool)
{
    if (spool->samples.count)
        qsort(spool->samples.items, spool->samples.count, sizeof *spool->samples.items,
              by_process_and_time);
}

void spool_clear(struct spool *spool)
{
    spool->samples.count = spool->judged = spool->size = 0;
}
