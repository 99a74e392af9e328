#include "tui/query/stacks/callers.h"

#include <stdlib.h>

static uint32_t site_key(const struct process *process, uint32_t stack)
{
    return stack_get(process, stack)->site;
}

static uint32_t function_key(const struct process *process, uint32_t stack)
{
    return stack_get(process, stack)->function;
}

struct group {
    struct weighted_stack heaviest;
    double time;
};

struct weighted_stack heaviest_by(const struct process *process, const weighted_stacks *list,
                                  enum stack_key key)
{
    if (list->count < 2)
        return list->count && list->items->stack ? *list->items : (struct weighted_stack){0};
    size_t keys =
        key == SAME_LINE ? process->store.sites.count + 1 : process->store.functions.count;
    uint32_t *numbers = xcalloc(keys, sizeof *numbers);
    VECTOR(struct group) groups = {0};
    struct weighted_stack best = {0};
    for (const struct weighted_stack *item = list->items; item < list->items + list->count;
         item++) {
        if (!item->stack)
            continue;
        uint32_t *number = &numbers[key == SAME_LINE ? site_key(process, item->stack)
                                                     : function_key(process, item->stack)];
        if (!*number) {
            PUSH(groups) = (struct group){0};
            *number = (uint32_t)groups.count;
        }
        struct group *group = &groups.items[*number - 1];
        group->heaviest = item->time > group->heaviest.time ? *item : group->heaviest;
        group->time += item->time;
        best = group->time > best.time ? (struct weighted_stack){group->heaviest.stack, group->time}
                                       : best;
    }
    free(numbers);
    free(groups.items);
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

struct via via_within(const struct process *process, weighted_stacks *list, size_t most)
{
    struct via via = {0};
    uint32_t first = function_key(process, heaviest_by(process, list, SAME_FUNCTION).stack);
    while (via.count < smaller(most, LONGEST_VIA)) {
        for (size_t i = 0; i < list->count; i++)
            list->items[i].stack = next_caller(process, &via, first, list->items[i].stack);
        uint32_t caller = heaviest_by(process, list, SAME_LINE).stack;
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
        replace_text(&phrase,
                     xasprintf("%s%s<- %s%s%s", phrase, i ? " " : "", name ? name : "",
                               name ? ", " : "", stack_text(process, via->stacks[i], room)));
    }
    return phrase;
}
