#include "agent/registry/inputs.h"

#include "agent/registry/changed_lines.h"

#include <jittop.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { CACHE_LINE = 64, ITEMS_A_STEP = 4096 };

/* An input begins on a cache line that holds nothing but a thread's part, if it is one. */
struct allocation {
    _Alignas(CACHE_LINE) uint64_t part;
    _Alignas(CACHE_LINE) struct input input;
};

static struct allocation *allocation_of(struct input *input)
{
    return (struct allocation *)((char *)input - offsetof(struct allocation, input));
}

struct input *inputs_allocate(struct inputs *inputs, size_t count)
{
    size_t size = sizeof(struct allocation) + count * (sizeof(uint64_t) + sizeof(uint32_t));
    size = (size + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
    struct allocation *allocation = aligned_alloc(CACHE_LINE, size);
    if (!allocation) {
        if (size > sizeof inputs->reserve - inputs->reserve_used)
            return NULL;
        allocation = (struct allocation *)&inputs->reserve[inputs->reserve_used];
        inputs->reserve_used += size;
    }
    memset(allocation, 0, size);
    struct input *input = &allocation->input;
    input->count = count;
    input->folded = (uint64_t *)(allocation + 1);
    input->cells = (uint32_t *)(input->folded + count);
    return input;
}

static struct input **bucket_of(struct inputs *inputs, const void *key)
{
    return &inputs->buckets[(uintptr_t)key % INPUT_BUCKETS];
}

struct input *inputs_bucket(struct inputs *inputs, const void *key)
{
    return *bucket_of(inputs, key);
}

static void release(struct inputs *inputs, struct input *input)
{
    if ((uintptr_t)input - (uintptr_t)inputs->reserve >= sizeof inputs->reserve)
        free(allocation_of(input));
}

static void link_in(struct inputs *inputs, struct input *input)
{
    input->next = *bucket_of(inputs, input->key);
    *bucket_of(inputs, input->key) = input;
    inputs->wrapping += input->type == ITEM_WRAPPING_32;
}

/* A VM bumps its own counters with plain stores, and a read of an aligned word cannot tear. */
__attribute__((no_sanitize("thread"))) static uint64_t read_item(const struct input *input,
                                                                 size_t i)
{
    const void *item = input->base + i * input->stride;
    if (input->type == ITEM_WRAPPING_32)
        return input->folded[i] + (uint32_t)(*(const volatile uint32_t *)item - input->folded[i]);
    if (input->type == ITEM_SIGNED_32)
        return (uint64_t)(int64_t) * (const volatile int32_t *)item;
    return *(const volatile uint64_t *)item;
}

/* What an earlier binding of the same item has counted must not count again. A counter that is
 * lower than it was is another one at the same address. */
static void resume(struct input *input, struct input *old, const struct cells *cells)
{
    if (!old || old->base != input->base || old->stride != input->stride ||
        old->type != input->type)
        return;
    for (size_t i = 0; i < smaller(old->count, input->count); i++) {
        if (input->cells[i] == NO_CELL || old->cells[i] != input->cells[i])
            continue;
        uint64_t before =
            input->type == ITEM_WRAPPING_32 ? (uint32_t)old->folded[i] : old->folded[i];
        if (cells_behaviour(cells, input->cells[i]) == CELL_LEVEL || read_item(input, i) >= before)
            input->folded[i] = old->folded[i];
        old->cells[i] = NO_CELL;
    }
}

static void retire(struct inputs *inputs, struct input *input)
{
    struct input **place = &inputs->retired[inputs->retired_count++ % COUNT_OF(inputs->retired)];
    if (*place)
        release(inputs, *place);
    *place = input;
}

/* One that counts towards nothing is not kept, so binding the same items again and again costs
 * nothing. */
void inputs_insert(struct inputs *inputs, const struct cells *cells, struct input *input)
{
    for (size_t i = 0; i < COUNT_OF(inputs->retired); i++)
        resume(input, inputs->retired[i], cells);
    while (input->count > 0 && input->cells[input->count - 1] == NO_CELL)
        input->count--;
    if (input->count > 0)
        link_in(inputs, input);
    else
        release(inputs, input);
}

static void fold_items(struct input *input, struct cells *cells, size_t first, size_t end)
{
    for (size_t i = first; i < end; i++) {
        uint64_t value = input->type == ITEM_TIMER
                             ? cells_read_timer(cells, input->cells[i], &allocation_of(input)->part)
                             : read_item(input, i);
        if (value == input->folded[i] || input->cells[i] == NO_CELL)
            continue;
        if (input->are_peaks)
            cells_raise(cells, input->cells[i], (int64_t)value);
        else
            cells_adjust(cells, input->cells[i], value - input->folded[i]);
        input->folded[i] = value;
    }
}

static void fold(struct input *input, struct cells *cells, size_t first, size_t end)
{
    if (input->type != ITEM_64 || input->stride != sizeof(uint64_t)) {
        fold_items(input, cells, first, end);
        return;
    }
    for (uint8_t lines[MOST_LINES]; first < end; first += LINE * MOST_LINES) {
        size_t count = smaller(end - first, LINE * MOST_LINES);
        size_t found = find_changed_lines((const uint64_t *)input->base + first, NULL,
                                          input->folded + first, count, lines);
        /* Each change costs two cache misses, the second behind the first. So they overlap. */
        for (size_t i = 0; i < found; i++)
            cells_expect_adjustment(cells, input->cells[first + lines[i] * LINE]);
        for (size_t i = 0; i < found; i++)
            fold_items(input, cells, first + lines[i] * LINE,
                       smaller(first + (lines[i] + 1U) * LINE, end));
    }
}

void inputs_fold(struct inputs *inputs, struct cells *cells)
{
    for (size_t bucket = 0; bucket < INPUT_BUCKETS; bucket++)
        for (struct input *input = inputs->buckets[bucket]; input; input = input->next)
            fold(input, cells, 0, input->count);
}

static void advance(struct inputs *inputs)
{
    inputs->cursor = inputs->cursor->next;
    inputs->item = 0;
}

bool inputs_fold_step(struct inputs *inputs, struct cells *cells, bool only_wrapping)
{
    for (size_t budget = ITEMS_A_STEP; budget > 0;) {
        while (!inputs->cursor && inputs->bucket < INPUT_BUCKETS)
            inputs->cursor = inputs->buckets[inputs->bucket++];
        struct input *input = inputs->cursor;
        if (!input) {
            inputs->bucket = 0;
            return false;
        }
        size_t items = smaller(budget, input->count - inputs->item);
        if (!only_wrapping || input->type == ITEM_WRAPPING_32)
            fold(input, cells, inputs->item, inputs->item + items);
        budget -= items;
        inputs->item += items;
        if (inputs->item == input->count)
            advance(inputs);
    }
    return true;
}

static void unbind_in(struct inputs *inputs, struct cells *cells, struct input **link,
                      const void *base)
{
    for (struct input *input; (input = *link);) {
        if (input->is_part || (base && input->key != base)) {
            link = &input->next;
            continue;
        }
        fold(input, cells, 0, input->count);
        if (inputs->cursor == input)
            advance(inputs);
        inputs->wrapping -= input->type == ITEM_WRAPPING_32;
        *link = input->next;
        retire(inputs, input);
    }
}

void inputs_unbind(struct inputs *inputs, struct cells *cells, const void *base)
{
    struct input **first = base ? bucket_of(inputs, base) : inputs->buckets;
    for (size_t i = 0; i < (base ? 1 : INPUT_BUCKETS); i++)
        unbind_in(inputs, cells, &first[i], base);
}

static struct input *add_part(struct inputs *inputs, struct cells *cells, size_t index)
{
    struct input *part = inputs_allocate(inputs, 1);
    if (part) {
        part->is_part = true;
        part->key = cells_address(cells, index);
        part->base = (const char *)&allocation_of(part)->part;
        part->type = cells_behaviour(cells, index) >= CELL_TIMER ? ITEM_TIMER : ITEM_64;
        part->cells[0] = (uint32_t)index;
        link_in(inputs, part);
    }
    return part;
}

uint64_t *inputs_part(struct inputs *inputs, struct cells *cells, size_t index,
                      struct input **owned)
{
    const uint64_t *cell = cells_address(cells, index);
    struct input *part = NULL;
    for (struct input *input = inputs_bucket(inputs, cell); input; input = input->next) {
        if (!input->is_part || input->key != cell)
            continue;
        if (!input->is_owned)
            part = input;
        else if (pthread_equal(input->owner, pthread_self()))
            return &allocation_of(input)->part;
    }
    if (!part && !(part = add_part(inputs, cells, index)))
        return NULL;
    part->is_owned = true;
    part->owner = pthread_self();
    part->owners_next = *owned;
    *owned = part;
    return &allocation_of(part)->part;
}

void inputs_release_part(struct input *part)
{
    part->is_owned = false;
    if (part->type == ITEM_TIMER)
        jittop_timer_stop(&allocation_of(part)->part);
}

/* A child lacks the memory that its parent marked with MADV_DONTFORK. */
static bool is_mapped(const struct input *input)
{
    size_t into_page = (uintptr_t)input->base % (size_t)getpagesize();
    size_t size = into_page + (input->count - 1) * input->stride + 1;
    return msync((char *)input->base - into_page, size, MS_ASYNC) == 0;
}

void inputs_forget_threads(struct inputs *inputs, struct cells *cells)
{
    inputs->bucket = inputs->item = 0;
    inputs->cursor = NULL;
    for (size_t bucket = 0; bucket < INPUT_BUCKETS; bucket++) {
        for (struct input *input = inputs->buckets[bucket]; input; input = input->next) {
            if (input->is_owned && !pthread_equal(input->owner, pthread_self()))
                inputs_release_part(input);
            if (input->is_part || is_mapped(input))
                fold(input, cells, 0, input->count);
        }
    }
}
