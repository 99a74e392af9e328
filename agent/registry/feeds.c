#include "agent/registry/feeds.h"

#include "agent/registry/lines.h"

#include <jittop.h>
#include <stdlib.h>
#include <string.h>

enum { CACHE_LINE = 64, ITEMS_A_STEP = 4096 };

/* A feed begins on a cache line that holds nothing but a thread's part, if it is one. */
struct allocation {
    _Alignas(CACHE_LINE) uint64_t part;
    _Alignas(CACHE_LINE) struct feed feed;
};

static struct allocation *allocation_of(struct feed *feed)
{
    return (struct allocation *)((char *)feed - offsetof(struct allocation, feed));
}

struct feed *feeds_allocate(struct feeds *feeds, size_t count)
{
    size_t size = sizeof(struct allocation) + count * (sizeof(uint64_t) + sizeof(uint32_t));
    size = (size + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
    struct allocation *allocation = aligned_alloc(CACHE_LINE, size);
    if (!allocation) {
        if (size > sizeof feeds->reserve - feeds->reserve_used)
            return NULL;
        allocation = (struct allocation *)&feeds->reserve[feeds->reserve_used];
        feeds->reserve_used += size;
    }
    memset(allocation, 0, size);
    struct feed *feed = &allocation->feed;
    feed->count = count;
    feed->folded = (uint64_t *)(allocation + 1);
    feed->cells = (uint32_t *)(feed->folded + count);
    return feed;
}

static struct feed **bucket_of(struct feeds *feeds, const void *key)
{
    return &feeds->buckets[(uintptr_t)key % FEED_BUCKETS];
}

struct feed *feeds_bucket(struct feeds *feeds, const void *key)
{
    return *bucket_of(feeds, key);
}

static void release(struct feeds *feeds, struct feed *feed)
{
    if ((uintptr_t)feed - (uintptr_t)feeds->reserve >= sizeof feeds->reserve)
        free(allocation_of(feed));
}

static void link_in(struct feeds *feeds, struct feed *feed)
{
    feed->next = *bucket_of(feeds, feed->key);
    *bucket_of(feeds, feed->key) = feed;
    feeds->wrapping += feed->type == ITEM_WRAPPING_32;
}

/* A VM bumps its own counters with plain stores, and a read of an aligned word cannot tear. */
__attribute__((no_sanitize("thread"))) static uint64_t read_item(const struct feed *feed, size_t i)
{
    const void *item = feed->base + i * feed->stride;
    if (feed->type == ITEM_WRAPPING_32)
        return feed->folded[i] + (uint32_t)(*(const volatile uint32_t *)item - feed->folded[i]);
    if (feed->type == ITEM_SIGNED_32)
        return (uint64_t)(int64_t) * (const volatile int32_t *)item;
    return *(const volatile uint64_t *)item;
}

/* What an earlier binding of the same item has counted must not count again. A counter that is
 * lower than it was is another one at the same address. */
static void resume(struct feed *feed, struct feed *old, const struct cells *cells)
{
    if (!old || old->base != feed->base || old->stride != feed->stride || old->type != feed->type)
        return;
    for (size_t i = 0; i < smaller(old->count, feed->count); i++) {
        if (feed->cells[i] == NO_CELL || old->cells[i] != feed->cells[i])
            continue;
        uint64_t before =
            feed->type == ITEM_WRAPPING_32 ? (uint32_t)old->folded[i] : old->folded[i];
        if (cells_behaviour(cells, feed->cells[i]) == CELL_LEVEL || read_item(feed, i) >= before)
            feed->folded[i] = old->folded[i];
        old->cells[i] = NO_CELL;
    }
}

static void retire(struct feeds *feeds, struct feed *feed)
{
    struct feed **place = &feeds->retired[feeds->retired_count++ % COUNT_OF(feeds->retired)];
    if (*place)
        release(feeds, *place);
    *place = feed;
}

/* One that feeds nothing is not kept, so binding the same items again and again costs nothing. */
void feeds_insert(struct feeds *feeds, const struct cells *cells, struct feed *feed)
{
    for (size_t i = 0; i < COUNT_OF(feeds->retired); i++)
        resume(feed, feeds->retired[i], cells);
    while (feed->count > 0 && feed->cells[feed->count - 1] == NO_CELL)
        feed->count--;
    if (feed->count > 0)
        link_in(feeds, feed);
    else
        release(feeds, feed);
}

static void fold_items(struct feed *feed, struct cells *cells, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++) {
        uint64_t value = feed->type == ITEM_TIMER
                             ? cells_read_timer(cells, feed->cells[i], &allocation_of(feed)->part)
                             : read_item(feed, i);
        if (value == feed->folded[i] || feed->cells[i] == NO_CELL)
            continue;
        if (feed->are_peaks)
            cells_raise(cells, feed->cells[i], (int64_t)value);
        else
            cells_adjust(cells, feed->cells[i], value - feed->folded[i]);
        feed->folded[i] = value;
    }
}

static void fold(struct feed *feed, struct cells *cells, size_t first, size_t end)
{
    if (feed->type != ITEM_64 || feed->stride != sizeof(uint64_t)) {
        fold_items(feed, cells, first, end);
        return;
    }
    for (uint8_t lines[MOST_LINES]; first < end; first += LINE * MOST_LINES) {
        size_t count = smaller(end - first, LINE * MOST_LINES);
        size_t found = find_changed_lines((const uint64_t *)feed->base + first, NULL,
                                          feed->folded + first, count, lines);
        /* Each change costs two cache misses, the second behind the first. So they overlap. */
        for (size_t i = 0; i < found; i++)
            cells_expect_adjustment(cells, feed->cells[first + lines[i] * LINE]);
        for (size_t i = 0; i < found; i++)
            fold_items(feed, cells, first + lines[i] * LINE,
                       smaller(first + (lines[i] + 1U) * LINE, end));
    }
}

void feeds_fold(struct feeds *feeds, struct cells *cells)
{
    for (size_t bucket = 0; bucket < FEED_BUCKETS; bucket++)
        for (struct feed *feed = feeds->buckets[bucket]; feed; feed = feed->next)
            fold(feed, cells, 0, feed->count);
}

static void advance(struct feeds *feeds)
{
    feeds->cursor = feeds->cursor->next;
    feeds->item = 0;
}

bool feeds_fold_step(struct feeds *feeds, struct cells *cells, bool only_wrapping)
{
    for (size_t budget = ITEMS_A_STEP; budget > 0;) {
        while (!feeds->cursor && feeds->bucket < FEED_BUCKETS)
            feeds->cursor = feeds->buckets[feeds->bucket++];
        struct feed *feed = feeds->cursor;
        if (!feed) {
            feeds->bucket = 0;
            return false;
        }
        size_t items = smaller(budget, feed->count - feeds->item);
        if (!only_wrapping || feed->type == ITEM_WRAPPING_32)
            fold(feed, cells, feeds->item, feeds->item + items);
        budget -= items;
        feeds->item += items;
        if (feeds->item == feed->count)
            advance(feeds);
    }
    return true;
}

static void unbind_in(struct feeds *feeds, struct cells *cells, struct feed **link,
                      const void *base)
{
    for (struct feed *feed; (feed = *link);) {
        if (feed->is_part || (base && feed->key != base)) {
            link = &feed->next;
            continue;
        }
        fold(feed, cells, 0, feed->count);
        if (feeds->cursor == feed)
            advance(feeds);
        feeds->wrapping -= feed->type == ITEM_WRAPPING_32;
        *link = feed->next;
        retire(feeds, feed);
    }
}

void feeds_unbind(struct feeds *feeds, struct cells *cells, const void *base)
{
    struct feed **first = base ? bucket_of(feeds, base) : feeds->buckets;
    for (size_t i = 0; i < (base ? 1 : FEED_BUCKETS); i++)
        unbind_in(feeds, cells, &first[i], base);
}

static struct feed *add_part(struct feeds *feeds, struct cells *cells, size_t index)
{
    struct feed *part = feeds_allocate(feeds, 1);
    if (part) {
        part->is_part = true;
        part->key = cells_address(cells, index);
        part->base = (const char *)&allocation_of(part)->part;
        part->type = cells_behaviour(cells, index) >= CELL_TIMER ? ITEM_TIMER : ITEM_64;
        part->cells[0] = (uint32_t)index;
        link_in(feeds, part);
    }
    return part;
}

uint64_t *feeds_part(struct feeds *feeds, struct cells *cells, size_t index, struct feed **owned)
{
    const uint64_t *cell = cells_address(cells, index);
    struct feed *part = NULL;
    for (struct feed *feed = feeds_bucket(feeds, cell); feed; feed = feed->next) {
        if (!feed->is_part || feed->key != cell)
            continue;
        if (!feed->is_owned)
            part = feed;
        else if (pthread_equal(feed->owner, pthread_self()))
            return &allocation_of(feed)->part;
    }
    if (!part && !(part = add_part(feeds, cells, index)))
        return NULL;
    part->is_owned = true;
    part->owner = pthread_self();
    part->owners_next = *owned;
    *owned = part;
    return &allocation_of(part)->part;
}

void feeds_release_part(struct feed *part)
{
    part->is_owned = false;
    if (part->type == ITEM_TIMER)
        jittop_timer_stop(&allocation_of(part)->part);
}

void feeds_forget_threads(struct feeds *feeds)
{
    feeds->bucket = feeds->item = 0;
    feeds->cursor = NULL;
    for (size_t bucket = 0; bucket < FEED_BUCKETS; bucket++)
        for (struct feed *feed = feeds->buckets[bucket]; feed; feed = feed->next)
            if (feed->is_owned && !pthread_equal(feed->owner, pthread_self()))
                feeds_release_part(feed);
}
