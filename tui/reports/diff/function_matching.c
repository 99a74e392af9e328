#include "tui/reports/diff/function_matching.h"

#include "tui/model/stacks.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_PAIRS = 1 << 20 };

/* The functions of one name in one file are a group. Most are alone in theirs, but anonymous ones
 * and overloads are not. */
struct matched_function {
    uint32_t name, file;
    enum side side;
    uint32_t line, whole_name;
    uint32_t entry;
    double time;
};

/* Some VMs name a function by its place, and that has to go from the name. */
static uint32_t name_without_place(struct function_matching *matching,
                                   const struct function *function)
{
    char line[16];
    char *name = function->file ? label_without_folders(function->short_name, function->file)
                                : xstrdup(function->short_name);
    size_t length = (size_t)snprintf(line, sizeof line, ":%u", function->line);
    char *at = strstr(name, line);
    if (at && !isdigit((unsigned char)at[length]))
        memmove(at + 1, at + length, strlen(at + length) + 1);
    uint32_t id = texts_intern(&matching->texts, name);
    free(name);
    return id;
}

static uint32_t entry_for(struct function_matching *matching, const struct function *function,
                          enum side side)
{
    const char *file = file_matching_get(&matching->files, function->file);
    uint32_t key[] = {name_without_place(matching, function),
                      file ? texts_intern(&matching->texts, file) : 0, side, function->line,
                      function->line ? 0 : texts_intern(&matching->texts, function->name)};
    matching->keys.length = COUNT_OF(key);
    uint32_t entry = tuples_intern(&matching->keys, key);
    if (entry == matching->entries.count)
        PUSH(matching->entries) =
            (struct matched_function){key[0], key[1], side, key[3], key[4], .entry = entry};
    return entry;
}

uint32_t *function_matching_add(struct function_matching *matching, const struct process *process,
                                enum side side, const double *times)
{
    const struct stack_store *store = &process->store;
    uint32_t *entries = xcalloc(store->functions.count, sizeof *entries);
    for (uint32_t i = 1; i < store->functions.count; i++)
        entries[i] = entry_for(matching, function_get(process, i), side);
    for (uint32_t i = 1; i < store->stacks.count; i++)
        matching->entries.items[entries[stack_get(process, i)->function]].time += times[i];
    return entries;
}

static int by_group_side_and_line(const void *left, const void *right)
{
    const struct matched_function *a = left, *b = right;
    const uint32_t ours[] = {a->name, a->file, a->side, a->line, a->whole_name},
                   theirs[] = {b->name, b->file, b->side, b->line, b->whole_name};
    for (size_t i = 0; i < COUNT_OF(ours); i++)
        if (ours[i] != theirs[i])
            return ours[i] < theirs[i] ? -1 : 1;
    return 0;
}

/* Two functions are likely the same if they lie near each other, and if they take a similar time.
 */
static double likeness(const struct matched_function *a, const struct matched_function *b)
{
    double distance =
        a->whole_name == b->whole_name ? fabs((double)a->line - (double)b->line) : INFINITY;
    return 0.2 + 1 / (1 + distance / 10) +
           2 * fmin(a->time, b->time) / fmax(fmax(a->time, b->time), 1);
}

/* An edit keeps the order of a file's functions, so this finds the likeliest pairs that keep it. */
static void align(const struct matched_function *before, size_t rows,
                  const struct matched_function *after, size_t columns, uint32_t *numbers)
{
    if (rows == 0 || columns == 0 || rows * columns > MOST_PAIRS)
        return;
    size_t width = columns + 1;
    double *best = xcalloc((rows + 1) * width, sizeof *best);
    for (size_t i = rows; i-- > 0;)
        for (size_t j = columns; j-- > 0;)
            best[i * width + j] =
                fmax(best[(i + 1) * width + j + 1] + likeness(&before[i], &after[j]),
                     fmax(best[(i + 1) * width + j], best[i * width + j + 1]));
    for (size_t i = 0, j = 0; i < rows && j < columns;) {
        if (best[i * width + j] == best[(i + 1) * width + j])
            i++;
        else if (best[i * width + j] == best[i * width + j + 1])
            j++;
        else
            numbers[after[j++].entry] = before[i++].entry;
    }
    free(best);
}

uint32_t *function_matching_solve(struct function_matching *matching)
{
    struct matched_function *all = matching->entries.items;
    size_t count = matching->entries.count;
    uint32_t *numbers = xcalloc(count, sizeof *numbers);
    for (uint32_t i = 0; i < count; i++)
        numbers[i] = i;
    if (count > 1)
        qsort(all, count, sizeof *all, by_group_side_and_line);
    for (size_t first = 0, end = 0; first < count; first = end) {
        size_t befores = 0;
        for (; end < count && all[end].name == all[first].name && all[end].file == all[first].file;
             end++)
            befores += all[end].side == BEFORE;
        align(&all[first], befores, &all[first + befores], end - first - befores, numbers);
    }
    return numbers;
}

void function_matching_free(struct function_matching *matching)
{
    file_matching_free(&matching->files);
    texts_free(&matching->texts);
    tuples_free(&matching->keys);
    free(matching->entries.items);
}
