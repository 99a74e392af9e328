#include "agent/probe/generic/host_names.h"

#include <stdlib.h>

enum { MOST_LISTS = 4, SPARE_RANGES = 4096 };

struct followed_list {
    uint64_t address;
    uint64_t last_serial; /* of the ranges that are known */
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
            APPEND(names->lists) = (struct followed_list){address, 0};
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
    ARRAY(struct range) found = {0};
    struct named_range range;
    uint64_t address = newest, serial = UINT64_MAX;
    while (address && found.count < MOST_NAMED_RANGES && read_range(names, address, &range) &&
           range.serial && range.serial < serial) {
        serial = range.serial;
        if (serial > list->last_serial)
            APPEND(found) = (struct range){{range.start, range.end}, address, serial};
        address = serial > list->last_serial ? (uintptr_t)range.older : 0;
    }
    if (!address && found.count)
        list->last_serial = found.items[0].stamp;
    while (found.count-- > 0) {
        ranges_remove(&names->ranges, found.items[found.count].span);
        ranges_add(&names->ranges, found.items[found.count]);
    }
    free(found.items);
}

void host_names_poll(struct host_names *names)
{
    if (names->modules_revision != target_modules_revision(names->target))
        start_over(names);
    size_t live = 0;
    for (size_t i = 0; i < names->lists.count; i++) {
        struct named_code code;
        target_read(names->target, names->lists.items[i].address, &code, sizeof code);
        follow(names, &names->lists.items[i], (uintptr_t)code.newest);
        live += smaller(code.count, MOST_NAMED_RANGES);
    }
    /* The host does not tell what it has freed, so such ranges go when they have become many. */
    size_t stale = names->ranges.count - smaller(names->ranges.count, live);
    if (stale > live + SPARE_RANGES ||
        (stale > SPARE_RANGES && names->ranges.count >= MOST_NAMED_RANGES))
        names->modules_revision = 0;
}

void host_names_close(struct host_names *names)
{
    ranges_clear(&names->ranges);
    free(names->lists.items);
}

bool host_names_find(struct host_names *names, uint64_t address, uint64_t time,
                     struct cpu_labels *labels)
{
    const struct range *known = ranges_find(&names->ranges, address);
    struct named_range range;
    if (!known || !target_read(names->target, known->place, &range, sizeof range) ||
        range.texts_size > sizeof names->texts || range.state > JITTOP_GC || range.time > time)
        return false;
    memset(names->texts, 0, sizeof names->texts);
    /* The serial is read after the texts, to show that they were still this range's. */
    struct named_range after;
    if (!target_read(names->target, known->place + sizeof range, names->texts, range.texts_size) ||
        !read_range(names, known->place, &after) || after.serial != known->stamp ||
        range.serial != known->stamp)
        return false;

    const char *texts[NAMED_TEXTS];
    char *text = names->texts;
    for (size_t i = 0; i < NAMED_TEXTS; i++) {
        size_t length = strnlen(text, TEXT_LIMIT);
        text[length] = '\0';
        texts[i] = length ? text : NULL;
        text += length + 1;
    }
    *labels = (struct cpu_labels){.state = (enum cpu_state)range.state,
                                  .tier = texts[NAMED_TIER],
                                  .function = texts[NAMED_FUNCTION],
                                  .file = texts[NAMED_FILE],
                                  .line = range.line,
                                  .opcode = texts[NAMED_OPCODE]};
    return true;
}
