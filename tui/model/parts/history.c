#include "tui/model/parts/history.h"

#include "tui/base/quantity.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* An entry takes 12 bytes, so a history takes some 250 KB, and 150 bytes for each row. */
enum { MOST_SLICES = 300, BASE_ENTRIES = 20 * 1024, ENTRIES_A_ROW = 12 };

struct slice slice_allocate(uint64_t start, uint64_t end, size_t count)
{
    struct slice slice = {.start = start, .end = end, .count = count};
    slice.growths = must(malloc(larger(count, 1) * (sizeof *slice.growths + sizeof *slice.rows)));
    slice.rows = (uint32_t *)(slice.growths + count);
    return slice;
}

/* Walks two slices in step. Without `merged` it only counts. */
static size_t unite(const struct slice *a, const struct slice *b, struct slice *merged)
{
    size_t count = 0;
    for (size_t i = 0, j = 0; i < a->count || j < b->count; count++) {
        uint32_t left = i < a->count ? a->rows[i] : NONE, right = j < b->count ? b->rows[j] : NONE;
        if (merged) {
            merged->rows[count] = left < right ? left : right;
            merged->growths[count] =
                (left <= right ? a->growths[i] : 0) + (right <= left ? b->growths[j] : 0);
        }
        i += left <= right;
        j += right <= left;
    }
    return count;
}

/* Makes `into` cover both slices, and frees the other. */
static void merge(struct history *history, struct slice *into, const struct slice *other,
                  uint64_t end)
{
    struct slice merged = slice_allocate(into->start, end, unite(into, other, NULL));
    unite(into, other, &merged);
    merged.total = into->total + other->total;
    history->entries -= into->count + other->count - merged.count;
    free(into->growths);
    free(other->growths);
    *into = merged;
}

/* Merges the two neighbours that are shortest for their age. */
static void coarsen(struct history *history)
{
    struct slice *slices = history->slices.items;
    uint64_t now = slices[history->slices.count - 1].end;
    size_t best = 0;
    double lowest = INFINITY;
    for (size_t i = 0; i + 1 < history->slices.count; i++) {
        double cost =
            (double)(slices[i + 1].end - slices[i].start) / ((double)(now - slices[i + 1].end) + 1);
        if (cost < lowest) {
            lowest = cost;
            best = i;
        }
    }
    merge(history, &slices[best], &slices[best + 1], slices[best + 1].end);
    REMOVE(history->slices, best + 1);
}

static void keep_bounded(struct history *history, size_t table_size)
{
    while (history->slices.count > MOST_SLICES ||
           history->entries > BASE_ENTRIES + ENTRIES_A_ROW * table_size)
        coarsen(history);
}

void history_append(struct history *history, struct slice slice, size_t table_size)
{
    for (size_t i = 0; i < slice.count; i++)
        slice.total += slice.growths[i];
    PUSH(history->slices) = slice;
    history->entries += slice.count;
    keep_bounded(history, table_size);
}

static size_t first_ending_after(const struct history *history, uint64_t time)
{
    size_t first = history->slices.count;
    while (first > 0 && history->slices.items[first - 1].end > time)
        first--;
    return first;
}

static int by_row(const void *left, const void *right, void *rows)
{
    uint32_t a = ((const uint32_t *)rows)[*(const uint32_t *)left],
             b = ((const uint32_t *)rows)[*(const uint32_t *)right];
    return (a > b) - (a < b);
}

/* Frees the slice, and returns one with each of its rows once, ascending. */
static struct slice put_in_order(struct slice slice)
{
    struct slice ordered = slice_allocate(slice.start, slice.end, slice.count);
    uint32_t *order = xcalloc(slice.count, sizeof *order);
    for (uint32_t i = 0; i < slice.count; i++)
        order[i] = i;
    qsort_r(order, slice.count, sizeof *order, by_row, slice.rows);
    ordered.count = 0;
    for (size_t i = 0; i < slice.count; i++) {
        if (i == 0 || slice.rows[order[i]] != ordered.rows[ordered.count - 1]) {
            ordered.rows[ordered.count] = slice.rows[order[i]];
            ordered.growths[ordered.count++] = 0;
        }
        ordered.growths[ordered.count - 1] += slice.growths[order[i]];
        ordered.total += slice.growths[order[i]];
    }
    free(order);
    free(slice.growths);
    return ordered;
}

void history_insert(struct history *history, struct slice slice, size_t table_size)
{
    size_t at = first_ending_after(history, slice.end - 1), count = history->slices.count;
    slice = put_in_order(slice);
    history->entries += slice.count;
    if (at < count && history->slices.items[at].start < slice.end) {
        merge(history, &history->slices.items[at], &slice, history->slices.items[at].end);
    } else {
        slice.start = at > 0 ? larger(slice.start, history->slices.items[at - 1].end) : slice.start;
        EXTEND(history->slices, count + 1);
        memmove(&history->slices.items[at + 1], &history->slices.items[at],
                (count - at) * sizeof slice);
        history->slices.items[at] = slice;
    }
    keep_bounded(history, table_size);
}

uint64_t history_align(const struct history *history, uint64_t time)
{
    size_t first = first_ending_after(history, time);
    if (first == history->slices.count || history->slices.items[first].start >= time)
        return time;
    const struct slice *cut = &history->slices.items[first];
    return first + 1 == history->slices.count ? cut->start : cut->end;
}

static double part_within(const struct slice *slice, uint64_t from, uint64_t to)
{
    uint64_t overlap = time_between(larger(from, slice->start), smaller(to, slice->end));
    return (double)overlap / (double)(slice->end - slice->start);
}

void history_sum(const struct history *history, uint64_t from, uint64_t to, double *by_row)
{
    for (size_t at = first_ending_after(history, from); at < history->slices.count; at++) {
        const struct slice *slice = &history->slices.items[at];
        double part = part_within(slice, from, to);
        for (size_t i = 0; part > 0 && i < slice->count; i++)
            by_row[slice->rows[i]] += part * slice->growths[i];
    }
}

void history_trend(const struct history *history, const struct trend *trend)
{
    uint64_t step = time_between(trend->from, trend->to) / trend->steps;
    for (size_t at = first_ending_after(history, trend->from); step && at < history->slices.count;
         at++) {
        const struct slice *slice = &history->slices.items[at];
        double sums[MOST_SERIES + 1];
        memset(sums, 0, (trend->series_count + 1) * sizeof *sums);
        if (!trend->series_of_row)
            sums[1] = slice->total;
        for (size_t i = 0; trend->series_of_row && i < slice->count; i++)
            if (trend->series_of_row[slice->rows[i]])
                sums[trend->series_of_row[slice->rows[i]]] += slice->growths[i];

        for (size_t i = time_between(trend->from, slice->start) / step; i < trend->steps; i++) {
            double part = part_within(slice, trend->from + i * step, trend->from + (i + 1) * step);
            if (part == 0)
                break;
            for (size_t series = 0; series < trend->series_count; series++)
                trend->growths[series * trend->steps + i] += part * sums[series + 1];
        }
    }
}

void history_free(struct history *history)
{
    for (size_t i = 0; i < history->slices.count; i++)
        free(history->slices.items[i].growths);
    free(history->slices.items);
}
