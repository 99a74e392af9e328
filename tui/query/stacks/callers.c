#include "tui/query/stacks/callers.h"

#include <stdlib.h>

uint32_t stack_key(const struct process *process, uint32_t stack)
{
    (void)process;
    return stack;
}

uint32_t site_key(const struct process *process, uint32_t stack)
{
    return stack_frame(process, stack)->site;
}

uint32_t function_key(const struct process *process, uint32_t stack)
{
    return stack_get(process, stack)->function;
}

struct weighted_stack heaviest_by(const struct process *process, const weighted_stacks *list,
                                  uint32_t (*key)(const struct process *process, uint32_t stack))
{
    struct map numbers = {0};
    weighted_stacks sums = {0};
    struct weighted_stack best = {0};
    for (size_t i = 0; i < list->count; i++) {
        uint32_t id = key(process, list->items[i].stack), number = map_get(&numbers, id, 0);
        if (!id)
            continue;
        if (number == NONE) {
            map_put(&numbers, id, 0, number = (uint32_t)sums.count);
            PUSH(sums) = (struct weighted_stack){list->items[i].stack, 0};
        }
        sums.items[number].time += list->items[i].time;
        best = sums.items[number].time > best.time ? sums.items[number] : best;
    }
    map_free(&numbers);
    free(sums.items);
    return best;
}

static bool is_named(const struct process *process, const struct via *via, uint32_t stack)
{
    for (size_t i = 0; i < via->count; i++)
        if (function_key(process, via->stacks[i]) == function_key(process, stack))
            return true;
    return false;
}

static uint32_t next_caller(const struct process *process, const struct via *via, uint32_t first,
                            uint32_t stack)
{
    do
        stack = stack_get(process, stack_get(process, stack)->parent)->own;
    while (stack && (function_key(process, stack) == first || is_named(process, via, stack)));
    return stack;
}

struct via via_of(const struct process *process, weighted_stacks *list)
{
    struct via via = {0};
    uint32_t first = function_key(process, heaviest_by(process, list, function_key).stack);
    while (via.count < LONGEST_VIA) {
        for (size_t i = 0; i < list->count; i++)
            list->items[i].stack = next_caller(process, &via, first, list->items[i].stack);
        uint32_t caller = heaviest_by(process, list, site_key).stack;
        if (!caller)
            break;
        via.stacks[via.count++] = caller;
        size_t kept = 0;
        for (size_t i = 0; i < list->count; i++)
            if (site_key(process, list->items[i].stack) == site_key(process, caller))
                list->items[kept++] = list->items[i];
        list->count = kept;
    }
    return via;
}

char *via_phrase(const struct process *process, const struct via *via, size_t most)
{
    char room[PLACE_ROOM], *phrase = xstrdup("");
    for (size_t i = 0; i < smaller(via->count, most); i++) {
        const char *name = stack_telling_name(process, via->stacks[i]);
        replace(&phrase, xasprintf("%s%s<- %s%s%s", phrase, i ? " " : "", name ? name : "",
                                   name ? ", " : "", stack_text(process, via->stacks[i], room)));
    }
    return phrase;
}
