#include "tui/query/order.h"

#include "tui/query/fields.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Ratios cannot be compared with counts, so they stay on top. What is absent goes last. */
#define FIRST 0
#define LAST UINT64_MAX

/* An integer that is in the same order as the number. */
static uint64_t key_of_number(double number)
{
    uint64_t bits;
    number += 0.0; /* no minus zero */
    memcpy(&bits, &number, sizeof bits);
    return bits >> 63 ? ~bits : bits | UINT64_C(1) << 63;
}

static uint64_t key_of_text(const char *text)
{
    uint64_t key = 0;
    for (size_t i = 0; i < sizeof key; i++)
        key = key << 8 | (*text ? (unsigned char)tolower((unsigned char)*text++) : 0);
    return key;
}

/* A file is sorted as it is shown, without the folders that it does not need. */
static const char *sorted_label(const struct result *result, const struct line *line)
{
    const char *text =
        texts_get(&result->process->texts, line_label_id(result, line, result->query.sort));
    return text && result->query.sort == result->table->file_label
               ? paths_shorten(&result->process->files, text)
               : text;
}

static bool is_sorted_by_text(const struct result *result)
{
    int sort = result->query.sort;
    return sort < FIELD_VALUE && result->table->shape.labels[sort].type != LABEL_NUMBER &&
           result->table->shape.labels[sort].type != LABEL_ADDRESS;
}

/* Skips the cost of a quantity for the fields that large tables are sorted by. */
static double number_of(const struct result *result, const struct line *line)
{
    const struct row *row = line_row(result, line);
    switch (result->query.sort) {
    case FIELD_VALUE:
    case FIELD_UNSCALED:
    case FIELD_SHARE:
        return line->value == (int64_t)line->value ? (double)(int64_t)line->value
                                                   : (double)line->value;
    case FIELD_RATE:
        return row && row->kind == KIND_PEAK ? NAN : line->growth;
    case FIELD_AVERAGE_RATE:
        return row && row->kind != KIND_COUNTER ? NAN : (double)line->value;
    case FIELD_KIND:
        return row ? row->kind : 0;
    default: {
        struct quantity quantity = line_quantity(result, line, result->query.sort);
        return quantity.form == QUANTITY_ABSENT  ? NAN
               : quantity.form == QUANTITY_WHOLE ? (double)quantity.whole
                                                 : quantity.real;
    }
    }
}

/* Labels often begin alike, as paths do. Keys made of what follows tell more of them apart. */
static size_t common_prefix(const struct result *result)
{
    const char *first = NULL;
    size_t length = 0;
    for (size_t i = 0; i < result->lines.count; i++) {
        const char *label = sorted_label(result, &result->lines.items[i]);
        if (label && !first)
            length = strlen(first = label);
        while (label && length > 0 && strncmp(first, label, length) != 0)
            length--;
    }
    return length;
}

static uint64_t key_of(struct result *result, const struct line *line, size_t prefix, uint64_t flip)
{
    const double exact_limit = 9007199254740992.0;
    double number;
    if (result->query.sort < FIELD_VALUE) {
        const char *label = sorted_label(result, line);
        if (!label)
            return LAST;
        if (is_sorted_by_text(result))
            return key_of_text(label + prefix) ^ flip;
        char *end;
        number = strtod(label, &end);
        number = *end ? NAN : number;
    } else {
        const struct row *row = line_row(result, line);
        if (row && row->kind == KIND_RATIO && result->query.sort != FIELD_KIND)
            return FIRST;
        number = number_of(result, line);
        result->keys_can_tie |= fabs(number) >= exact_limit;
    }
    return isnan(number) ? LAST : key_of_number(number) ^ flip;
}

/* Gives each line its key, once for each result. */
static void prepare(struct result *result)
{
    if (result->ranks.count == result->lines.count)
        return;
    result->ranks.count = result->lines.count;
    uint64_t flip = query_is_descending(&result->query) ? UINT64_MAX : 0;
    result->keys_can_tie = is_sorted_by_text(result);
    size_t prefix = result->keys_can_tie ? common_prefix(result) : 0;
    RESERVE(result->ranks, result->lines.count);
    for (uint32_t i = 0; i < result->lines.count; i++)
        result->ranks.items[i] =
            (struct rank){key_of(result, &result->lines.items[i], prefix, flip), i};
}

static uint64_t line_number(const struct result *result, const struct line *line)
{
    const char *text =
        texts_get(&result->process->texts, line_label_id(result, line, result->table->line_label));
    return text ? strtoull(text, NULL, 10) : 0;
}

static int break_tie(const struct result *result, const struct line *a, const struct line *b)
{
    int order = (a->value > b->value) - (a->value < b->value);
    if (is_sorted_by_text(result)) {
        const char *left = sorted_label(result, a), *right = sorted_label(result, b);
        order = left && right && left != right ? strcasecmp(left, right) : 0;
        if (order == 0 && result->query.sort == result->table->file_label)
            order = (line_number(result, a) > line_number(result, b)) -
                    (line_number(result, a) < line_number(result, b));
    }
    return query_is_descending(&result->query) ? -order : order;
}

/* Equal lines keep the order in which the host made them. */
static inline bool precedes(const struct result *result, struct rank a, struct rank b)
{
    if (a.key != b.key)
        return a.key < b.key;
    int order = result->keys_can_tie
                    ? break_tie(result, &result->lines.items[a.line], &result->lines.items[b.line])
                    : 0;
    return order ? order < 0 : a.line < b.line;
}

static void swap(struct rank *a, struct rank *b)
{
    struct rank kept = *a;
    *a = *b;
    *b = kept;
}

/* Returns where the pivot went. */
static size_t partition(const struct result *result, size_t low, size_t high, size_t pivot)
{
    struct rank *ranks = result->ranks.items;
    swap(&ranks[pivot], &ranks[high - 1]);
    struct rank bound = ranks[high - 1];
    for (size_t i = low; i + 1 < high; i++) {
        bool goes_left = precedes(result, ranks[i], bound);
        swap(&ranks[i], &ranks[low]); /* always, since a branch here could not be predicted */
        low += goes_left;
    }
    swap(&ranks[low], &ranks[high - 1]);
    return low;
}

/* Quicksort that leaves alone each part which lies outside the range. */
static void sort_part(struct result *result, size_t low, size_t high, size_t first, size_t end)
{
    while (high - low > 1 && low < end && high > first) {
        size_t pivot = low + hash_bytes((size_t[]){low, high}, 2 * sizeof low) % (high - low);
        size_t middle = partition(result, low, high, pivot);
        sort_part(result, low, middle, first, end);
        low = middle + 1;
    }
}

void order_range(struct result *result, size_t first, size_t end)
{
    prepare(result);
    sort_part(result, 0, result->lines.count, first, end);
}

size_t order_position(struct result *result, uint32_t id)
{
    const struct line *found = result_find(result, id);
    if (!found)
        return SIZE_MAX;
    prepare(result);
    uint32_t line = (uint32_t)(found - result->lines.items);
    const struct rank *own = result->ranks.items;
    while (own->line != line)
        own++;
    size_t position = 0;
    for (size_t i = 0; i < result->lines.count; i++)
        position += precedes(result, result->ranks.items[i], *own);
    return position;
}
