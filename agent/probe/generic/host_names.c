#include "agent/probe/generic/host_names.h"

#include <jittop.h>
#include <stdlib.h>

enum { MOST_LISTS = 4, SPARE_RANGES = 2 * KEPT_FORGOTTEN };

struct followed_list {
    uint64_t address;
    uint64_t last_serial; /* of the ranges that are known */
};

struct new_range {
    struct range range; /* Its stamp is its serial. */
    uint64_t named;
};

static uint64_t list_in(struct target *target, struct module *module)
{
    uint64_t note = module_note(module, NAMED_CODE_NOTE);
    return note ? note + (uint64_t)(int64_t)(int32_t)target_u32(target, note) : 0;
}

bool has_agent(struct target *target)
{
    struct module *module;
    for (size_t i = 0; (module = target_module(target, i)); i++)
        if (module_note(module, NAMED_CODE_NOTE))
            return true;
    return false;
}

static void start_over(struct host_names *names)
{
    struct module *module;
    ranges_clear(&names->ranges);
    names->lists.count = 0;
    names->modules_revision = target_modules_revision(names->target);
    for (size_t i = 0; (module = target_module(names->target, i)); i++) {
        uint64_t address = list_in(names->target, module);
        if (address && names->lists.count < MOST_LISTS)
            PUSH(names->lists) = (struct followed_list){address, 0};
        module_release(module);
    }
}

static bool read_range(const struct host_names *names, uint64_t address, struct named_range *range)
{
    return target_read_fresh(names->target, address, range, sizeof *range) == sizeof *range;
}

/* Walks from the newest range to the first that is known. If the host frees one under its feet,
 * the serials stop falling, and the next poll walks again. */
static void follow(struct host_names *names, struct followed_list *list, uint64_t newest)
{
    struct named_range range;
    uint64_t address = newest, serial = UINT64_MAX;
    size_t first = names->queue.count;
    while (address && names->queue.count < MOST_NAMED_RANGES + KEPT_FORGOTTEN &&
           read_range(names, address, &range) && range.serial && range.serial < serial) {
        serial = range.serial;
        if (serial > list->last_serial)
            PUSH(names->queue) =
                (struct new_range){{{range.start, range.end}, address, serial}, range.named};
        address = serial > list->last_serial ? (uintptr_t)range.older : 0;
    }
    if (!address && names->queue.count > first)
        list->last_serial = names->queue.items[first].range.stamp;
}

void host_names_advance(struct host_names *names, uint64_t time)
{
    while (names->queue.count && names->queue.items[names->queue.count - 1].named <= time) {
        struct range range = names->queue.items[--names->queue.count].range;
        ranges_remove(&names->ranges, range.span);
        ranges_add(&names->ranges, range);
    }
}

void host_names_poll(struct host_names *names)
{
    host_names_advance(names, UINT64_MAX);
    if (names->modules_revision != target_modules_revision(names->target))
        start_over(names);
    size_t live = 0;
    for (size_t i = 0; i < names->lists.count; i++) {
        struct named_code code;
        target_read(names->target, names->lists.items[i].address, &code, sizeof code);
        follow(names, &names->lists.items[i], (uintptr_t)code.newest);
        live += smaller(code.count, MOST_NAMED_RANGES);
    }
    /* A forgotten range is noticed only by a sample in it, so all go when they have become many. */
    size_t stale = names->ranges.count - smaller(names->ranges.count, live);
    if (stale > live + SPARE_RANGES ||
        (stale > SPARE_RANGES && names->ranges.count >= MOST_NAMED_RANGES))
        names->modules_revision = 0;
}

void host_names_close(struct host_names *names)
{
    ranges_clear(&names->ranges);
    free(names->lists.items);
    free(names->queue.items);
}

bool host_names_find(struct host_names *names, uint64_t address, uint64_t time,
                     struct host_name *name)
{
    const struct range *known = ranges_find(&names->ranges, address);
    struct named_range range;
    if (!known || !target_read(names->target, known->place, &range, sizeof range) ||
        range.texts_size > sizeof names->texts || range.state > JITTOP_GC || range.named > time ||
        (range.forgotten && range.forgotten < time))
        return false;
    memset(names->texts, 0, sizeof names->texts);
    /* The serial is read after the texts, to show that they were still this range's. */
    struct named_range after;
    if (!target_read(names->target, known->place + sizeof range, names->texts, range.texts_size) ||
        !read_range(names, known->place, &after) || after.serial != known->stamp ||
        range.serial != known->stamp)
        return false;

    *name =
        (struct host_name){known->span, (enum cpu_state)range.state, .line = (uint32_t)range.line};
    char *text = names->texts;
    for (size_t i = 0; i < NAMED_TEXTS; i++) {
        size_t length = strnlen(text, TEXT_LIMIT);
        text[length] = '\0';
        name->texts[i] = length ? text : NULL;
        text += length + 1;
    }
    return true;
}
