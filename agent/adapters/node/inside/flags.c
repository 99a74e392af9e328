#include "agent/adapters/node/inside/flags.h"

#include "agent/adapters/common/declare.h"

#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct region {
    uint8_t *start;
    size_t size;
};

/* Returns whether V8 knows the flag. Unlike V8's other ways, this prints nothing if it does not. */
static bool set_flag(const struct flags *flags, const char *prefix, const char *text)
{
    char word[128], program[] = "node", *words[] = {program, word};
    int count = LENGTH(words);
    snprintf(word, sizeof word, "%s%s", prefix, text);
    flags->api->set_flags(&count, words, true);
    return count == 1;
}

/* On entry, the region's start is an address in V8's code. It becomes the initialised data of the
 * same module, without the part that the dynamic linker has made read-only. */
static int find_data(struct dl_phdr_info *module, size_t size, void *data)
{
    struct region *region = data;
    uintptr_t start = 0, end = 0, constant_end = 0;
    bool is_v8 = false;
    (void)size;
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        uintptr_t address = module->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_GNU_RELRO)
            constant_end = address + segment->p_memsz;
        if (segment->p_type != PT_LOAD)
            continue;
        is_v8 |= (uintptr_t)region->start - address < segment->p_memsz;
        if (segment->p_flags & PF_W) {
            start = address;
            end = address + segment->p_filesz;
        }
    }
    start = constant_end > start && constant_end < end ? constant_end : start;
    if (is_v8)
        *region = (struct region){(uint8_t *)start, end - start};
    return is_v8;
}

/* Finds a flag that is off, and leaves it so. The first round lets V8 make its other changes. */
static uint8_t *find_flag(const struct flags *flags, const char *name, struct region region)
{
    uint8_t *before = malloc(region.size), *found = NULL;
    size_t changes = 0;
    if (before && set_flag(flags, "--", name) && set_flag(flags, "--no-", name)) {
        memcpy(before, region.start, region.size);
        set_flag(flags, "--", name);
        for (size_t i = 0; i < region.size; i++) {
            if (region.start[i] != before[i]) {
                found = region.start + i;
                changes++;
            }
        }
        set_flag(flags, "--no-", name);
    }
    free(before);
    return changes == 1 && *found == 0 ? found : NULL;
}

bool flags_set(struct flags *flags, const struct api *api, const char *log, const char *trace)
{
    struct region data = {(uint8_t *)api->set_flags, 0};
    flags->api = api;
    pthread_mutex_init(&flags->lock, NULL);
    if (!dl_iterate_phdr(find_data, &data) ||
        !(flags->trace_deopt = find_flag(flags, "trace-deopt", data)))
        return false;

    flags->page = (uint8_t *)((uintptr_t)flags->trace_deopt / FLAGS_PAGE * FLAGS_PAGE);
    struct region page = {flags->page, FLAGS_PAGE};
    if (!find_flag(flags, "log", page) || !find_flag(flags, "log-deopt", page) ||
        !find_flag(flags, "redirect-code-traces", page))
        return false;
    flags->log_timer_events = find_flag(flags, "log-timer-events", page);

    memcpy(flags->without_ours, flags->page, FLAGS_PAGE);
    bool is_set = set_flag(flags, "--logfile=", log) &&
                  set_flag(flags, "--redirect-code-traces-to=", trace) &&
                  set_flag(flags, "--no-", "logfile-per-isolate") &&
                  set_flag(flags, "--", "redirect-code-traces") && set_flag(flags, "--", "log") &&
                  set_flag(flags, "--", "log-deopt");
    memcpy(flags->with_ours, flags->page, FLAGS_PAGE);
    return is_set;
}

static void write_ours(const struct flags *flags, const uint8_t *values)
{
    for (size_t i = 0; i < FLAGS_PAGE; i++)
        if (flags->with_ours[i] != flags->without_ours[i])
            flags->page[i] = values[i];
}

void flags_hide(struct flags *flags)
{
    /* A program that embeds Node may have let V8 freeze its flags. */
    if (!is_writable(flags->page)) {
        flags->log_timer_events = NULL;
        return;
    }
    write_ours(flags, flags->without_ours);
    set_flag(flags, "--", "log-deopt"); /* A change makes V8 forget the hash. */
    set_flag(flags, "--no-", "log-deopt");
    flags->api->cache_tag();
    write_ours(flags, flags->with_ours);
}

void flags_want_timer_events(struct flags *flags, bool is_wanted)
{
    if (!flags->log_timer_events)
        return;
    pthread_mutex_lock(&flags->lock);
    flags->timer_users += is_wanted ? 1 : -1U;
    __atomic_store_n(flags->log_timer_events, flags->timer_users > 0, __ATOMIC_RELAXED);
    pthread_mutex_unlock(&flags->lock);
}
