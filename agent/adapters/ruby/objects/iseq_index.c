#include "iseq_index.h"

#include "agent/adapters/common/clock.h"

#include <stdlib.h>

enum {
    MOST_ISEQS = 1 << 18,
    MOST_UNSORTED = 128,
    NEARBY_FRAMES = 3,

    LARGEST_PAGE = 1 << 16,
    MOST_SLOTS = LARGEST_PAGE / ISEQ_SIZE,

    /* The first search of the heap may take long. Later ones get one part in so many of the time.
     */
    FIRST_CREDIT = NANOSECONDS_PER_SECOND / 5,
    LATER_CREDIT = NANOSECONDS_PER_SECOND / 25,
    CREDIT_DIVISOR = 1000
};

void ruby_index_open(struct iseq_index *index, const struct ruby *ruby)
{
    *index = (struct iseq_index){
        .by_code = ADDRESS_MAP(uint64_t),
        .any_object = module_export(ruby->module, "rb_default_rs"),
        .credit = FIRST_CREDIT,
        .credited_at = clock_nanoseconds(CLOCK_MONOTONIC),
    };
}

void ruby_index_close(struct iseq_index *index)
{
    address_map_clear(&index->by_code);
    free(index->starts.items);
}

static void learn(struct iseq_index *index, uint64_t code, uint64_t iseq)
{
    if (index->starts.count >= MOST_ISEQS) {
        address_map_clear(&index->by_code);
        index->starts.count = index->sorted_count = 0;
    }
    uint64_t *known = address_map_add(&index->by_code, code);
    if (!*known)
        APPEND(index->starts) = code;
    *known = iseq;
}

static int compare_addresses(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* Gives the position in `starts` of the highest one that is not above `pc`, or their count. */
static size_t nearest_start(struct iseq_index *index, uint64_t pc)
{
    uint64_t *starts = index->starts.items;
    size_t count = index->starts.count;
    if (count - index->sorted_count > MOST_UNSORTED) {
        qsort(starts, count, sizeof *starts, compare_addresses);
        index->sorted_count = count;
    }

    size_t low = 0, high = index->sorted_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (starts[middle] <= pc)
            low = middle + 1;
        else
            high = middle;
    }
    size_t nearest = low ? low - 1 : count;
    for (size_t i = index->sorted_count; i < count; i++) {
        if (starts[i] <= pc && (nearest == count || starts[i] > starts[nearest]))
            nearest = i;
    }
    return nearest;
}

static void forget(struct iseq_index *index, size_t position)
{
    uint64_t *start = &index->starts.items[position];
    address_map_remove(&index->by_code, *start);
    memmove(start, start + 1, (--index->starts.count - position) * sizeof *start);
    index->sorted_count -= position < index->sorted_count;
}

/* Freed code may have begun in the middle of what is there now, so it is dropped on the way. */
static bool look_up(struct iseq_index *index, const struct ruby *ruby, uint64_t pc,
                    struct iseq *iseq)
{
    for (size_t tries = 0; tries < MOST_UNSORTED; tries++) {
        size_t position = nearest_start(index, pc);
        if (position == index->starts.count)
            return false;
        uint64_t start = index->starts.items[position];
        const uint64_t *address = address_map_find(&index->by_code, start);
        if (ruby_iseq_read(ruby, *address, iseq) && iseq->code.start == start)
            return pc <= iseq->code.end;
        forget(index, position);
    }
    return false;
}

/* Frames that have returned stay in place until others take it, so those below tell as much. */
static void learn_from_frames(struct iseq_index *index, const struct ruby *ruby, uint64_t frame)
{
    uint64_t size = ruby->layout->frame_size, lowest = frame - NEARBY_FRAMES * size;
    for (uint64_t i = 0; i <= 2 * (uint64_t)NEARBY_FRAMES; i++) {
        struct iseq iseq;
        if (ruby_iseq_read(ruby, target_u64(ruby->target, lowest + i * size + FRAME_ISEQ), &iseq))
            learn(index, iseq.code.start, iseq.address);
    }
}

struct page_copy {
    uint64_t words[LARGEST_PAGE / 8];
    uint64_t iseqs[MOST_SLOTS], codes[MOST_SLOTS];
    struct target_piece pieces[MOST_SLOTS];
};

/* `page` is the record of a page, which the page's first word points back to. */
static void learn_from_page(struct iseq_index *index, const struct ruby *ruby, uint64_t page,
                            uint64_t start, struct page_copy *copy)
{
    uint64_t size = ruby->layout->heap_page_size, base = start & ~(size - 1);
    if (target_read_fresh(ruby->target, base, copy->words, size) != size || copy->words[0] != page)
        return;

    size_t count = 0;
    for (uint64_t offset = start - base; offset + ISEQ_SIZE <= size; offset += ISEQ_SIZE) {
        const uint64_t *slot = &copy->words[offset / 8];
        if ((slot[0] & ISEQ_FLAGS_MASK) != ISEQ_FLAGS)
            continue;
        copy->iseqs[count] = base + offset;
        copy->pieces[count] = (struct target_piece){
            .address = slot[ISEQ_BODY / 8] + BODY_CODE, .bytes = &copy->codes[count], .size = 8};
        count++;
    }
    target_read_many(ruby->target, copy->pieces, count);
    for (size_t i = 0; i < count; i++) {
        if (copy->codes[i])
            learn(index, copy->codes[i], copy->iseqs[i]);
    }
}

/* The pages with slots of one size form a ring. This goes on round it from where it last stopped,
 * and returns false once the round is complete or the ring is broken. */
static bool learn_from_next_page(struct iseq_index *index, const struct ruby *ruby,
                                 struct page_copy *copy)
{
    const struct ruby_layout *layout = ruby->layout;
    struct target *target = ruby->target;
    if (!index->next_page) {
        uint64_t object = target_u64(target, index->any_object);
        index->first_page = target_u64(target, object & ~(uint64_t)(layout->heap_page_size - 1));
        index->next_page = index->first_page;
    }

    uint64_t page = index->next_page, record[8] = {0};
    target_read_fresh(target, page, record, sizeof record);
    if ((uint16_t)record[0] == ISEQ_SIZE)
        learn_from_page(index, ruby, page, record[layout->page_start / 8], copy);

    uint64_t link = record[layout->page_list / 8], next = link - layout->page_list;
    index->next_page = link && next != index->first_page ? next : 0;
    return index->next_page != 0;
}

static void learn_from_heap(struct iseq_index *index, const struct ruby *ruby)
{
    uint64_t now = clock_nanoseconds(CLOCK_MONOTONIC);
    index->credit += (int64_t)((now - index->credited_at) / CREDIT_DIVISOR);
    int64_t most = index->has_searched ? LATER_CREDIT : FIRST_CREDIT;
    index->credit = index->credit < most ? index->credit : most;
    index->credited_at = now;
    if (index->credit <= 0)
        return;

    struct page_copy *copy = allocate(1, sizeof *copy);
    uint64_t began = clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
    int64_t spent;
    bool has_more;
    do {
        has_more = learn_from_next_page(index, ruby, copy);
        spent = (int64_t)(clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID) - began);
    } while (has_more && spent < index->credit);
    index->credit -= spent;
    index->has_searched = true;
    free(copy);
}

bool ruby_index_find(struct iseq_index *index, const struct ruby *ruby, uint64_t pc, uint64_t frame,
                     struct iseq *iseq)
{
    if (look_up(index, ruby, pc, iseq))
        return true;
    learn_from_frames(index, ruby, frame);
    if (look_up(index, ruby, pc, iseq))
        return true;
    learn_from_heap(index, ruby);
    return look_up(index, ruby, pc, iseq);
}
