#include "agent/adapters/node/inside/flags.h"

#include "agent/adapters/common/declare.h"

#include <link.h>
#include <stdio.h>
#include <string.h>

enum { FLAG_TYPES = 16 };

static bool is_in_module(const struct dl_phdr_info *module, uint64_t address, size_t size)
{
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        uint64_t offset = address - module->dlpi_addr - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && offset < segment->p_memsz &&
            size <= segment->p_memsz - offset)
            return true;
    }
    return false;
}

static bool looks_like_flag(const struct dl_phdr_info *module, const struct flag *flag)
{
    enum { LONGEST_NAME = 64 };
    return (uint32_t)flag->type < FLAG_TYPES && is_in_module(module, flag->name, LONGEST_NAME) &&
           is_in_module(module, flag->default_value, 1);
}

static bool is_named(const struct flag *flag, const char *name)
{
    const char *own = (const char *)flag->name;
    for (; *name && (*own == *name || (*own == '_' && *name == '-')); name++)
        own++;
    return !*name && !*own;
}

/* The list is the run of flags around one that every V8 has. */
static void search_data(struct flags *flags, const struct dl_phdr_info *module, uintptr_t start,
                        uintptr_t end)
{
    for (uintptr_t at = (start + 7) / 8 * 8; at + sizeof(struct flag) <= end; at += 8) {
        struct flag *first = (struct flag *)at, *last = first;
        if (!looks_like_flag(module, first) || !is_named(first, "trace-deopt"))
            continue;
        while ((uintptr_t)(first - 1) >= start && looks_like_flag(module, first - 1))
            first--;
        while ((uintptr_t)(last + 2) <= end && looks_like_flag(module, last + 1))
            last++;
        flags->list = first;
        flags->count = (size_t)(last + 1 - first);
        return;
    }
}

/* V8 writes to its list, so the part that the dynamic linker has made read-only is left out. */
static int search_module(struct dl_phdr_info *module, size_t size, void *data)
{
    struct flags *flags = data;
    uintptr_t start = 0, end = 0, constant_end = 0;
    (void)size;
    if (!is_in_module(module, (uintptr_t)flags->api->set_flags, 1))
        return 0;
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        uintptr_t address = module->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_GNU_RELRO)
            constant_end = address + segment->p_memsz;
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_W) {
            start = address;
            end = address + segment->p_filesz;
        }
    }
    search_data(flags, module, constant_end > start ? constant_end : start, end);
    return 1;
}

bool flags_open(struct flags *flags, const struct api *api, const struct own_memory *memory)
{
    flags->memory = memory;
    flags->api = api;
    pthread_mutex_init(&flags->lock, NULL);
    dl_iterate_phdr(search_module, flags);
    return flags->count > 0;
}

/* Gives the address of a flag's value, or NULL if V8 has no such flag that can be set. */
static uint8_t *value_of(const struct flags *flags, const char *name)
{
    for (size_t i = 0; i < flags->count; i++)
        if (is_named(&flags->list[i], name))
            return (uint8_t *)flags->list[i].value;
    return NULL;
}

bool flags_have(const struct flags *flags, const char *name)
{
    return value_of(flags, name) != NULL;
}

/* Unlike V8's other ways, this one prints nothing about a flag that V8 does not know. */
static void set_flag(const struct flags *flags, const char *prefix, const char *name,
                     const char *text)
{
    char word[128], program[] = "node", *words[] = {program, word};
    int count = COUNT_OF(words);
    snprintf(word, sizeof word, "%s%s%s%s", prefix, name, text ? "=" : "", text ? text : "");
    flags->api->set_flags(&count, words, true);
}

/* This proves the layout of the list, before anything is written to it. */
static bool value_follows_flag(const struct flags *flags, const char *name)
{
    uint8_t *value = value_of(flags, name);
    if (!value || !own_memory_is_writable(flags->memory, value) || *value != 0)
        return false;
    set_flag(flags, "--", name, NULL);
    bool has_followed = *value == 1;
    set_flag(flags, "--no-", name, NULL);
    return has_followed && *value == 0;
}

/* An alias of the flag has an entry of its own. */
static void make_default(struct flags *flags, const uint8_t *value)
{
    for (size_t i = 0; value && i < flags->count; i++)
        if (flags->list[i].value == (uintptr_t)value)
            flags->list[i].default_value = (uintptr_t)value;
}

bool flags_set(struct flags *flags, const char *log, const char *trace)
{
    const struct {
        const char *prefix, *name, *text;
    } ours[] = {
        {"--", "logfile", log},
        {"--no-", "logfile-per-isolate", NULL},
        {"--", "redirect-code-traces-to", trace},
        {"--", "redirect-code-traces", NULL},
        {"--", "log", NULL},
        {"--", "log-deopt", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(ours); i++)
        if (!flags_have(flags, ours[i].name))
            return false;
    if (!value_follows_flag(flags, "log-deopt"))
        return false;

    for (size_t i = 0; i < COUNT_OF(ours); i++) {
        set_flag(flags, ours[i].prefix, ours[i].name, ours[i].text);
        make_default(flags, value_of(flags, ours[i].name));
    }
    flags->log_deopt = value_of(flags, "log-deopt");
    flags->trace_deopt = value_of(flags, "trace-deopt");
    flags->log_timer_events = value_of(flags, "log-timer-events");
    make_default(flags, flags->log_timer_events);
    return true;
}

void flags_check_frozen(struct flags *flags)
{
    if (!own_memory_is_writable(flags->memory, flags->log_deopt))
        flags->log_deopt = flags->log_timer_events = NULL;
}

bool flags_log_deopts(struct flags *flags, bool is_wanted)
{
    if (flags->log_deopt)
        __atomic_store_n(flags->log_deopt, is_wanted, __ATOMIC_RELAXED);
    return flags->log_deopt != NULL;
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
