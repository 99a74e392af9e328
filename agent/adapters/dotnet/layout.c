#include "agent/adapters/dotnet/layout.h"

#include "agent/adapters/dotnet/x86_64.h"
#include "proto/protocol.h"

#include <stdlib.h>

static const struct release releases[] = {
    {8, 264, 280, 1152, 448, 24, 32, 8, 30, 136, 156, true, false},
    {9, 264, 296, 984, 448, 32, 32, 8, 34, 99, 120, false, false},
    {10, 192, 232, 704, 376, 32, 40, 16, 33, 99, 120, false, true}};

enum {
    SEARCHED_SLOTS = 128,
    LARGEST_DATA = 4 << 20,
    SETTING_MIN_OPTS = 10,
    COUNT_AFTER_GENERATION = 10, /* from GetMaxGeneration to GetGcCount */
    FEWEST_COLLECTOR_METHODS = 64,
    MOST_COLLECTOR_METHODS = 128
};

#define VERSION_MARK "@(#)Version "

struct module *dotnet_module(struct target *target)
{
    return target_module_exporting(target, "g_dacTable");
}

static unsigned major_in(struct target *target, struct span section)
{
    size_t size = smaller(section.end - section.start, LARGEST_DATA);
    char *bytes = xcalloc(size + 1, 1);
    size = target_read_fresh(target, section.start, bytes, size);
    const char *mark = memmem(bytes, size, VERSION_MARK, strlen(VERSION_MARK));
    unsigned major = mark ? (unsigned)strtoul(mark + strlen(VERSION_MARK), NULL, 10) : 0;
    free(bytes);
    return major;
}

void dotnet_layout_open(struct layout *layout, struct target *target)
{
    struct module *module = dotnet_module(target);
    *layout = (struct layout){target, module, .globals = module_export(module, "g_dacTable"),
                              .collector = ADDRESS_MAP(bool)};
    layout->major = major_in(target, module_section(module, ".data"));
    if (!layout->major)
        layout->major = major_in(target, module_section(module, ".rodata"));
    for (size_t i = 0; i < COUNT_OF(releases); i++)
        if (releases[i].major == layout->major)
            layout->release = &releases[i];
}

void dotnet_layout_close(struct layout *layout)
{
    address_map_clear(&layout->collector);
}

uint64_t dotnet_layout_global(const struct layout *layout, size_t slot)
{
    return target_u64(layout->target, layout->globals + slot * sizeof(uint64_t));
}

/* Gives the variable that a function of a few instructions returns, or 0. */
static uint64_t global_read_by(struct target *target, uint64_t function)
{
    enum { LONGEST_GETTER = 24 };
    struct instruction_facts facts = {0};
    uint64_t global = 0;
    for (uint64_t at = function;
         !facts.ends_path && at < function + LONGEST_GETTER && code_facts(target, at, &facts);
         at += facts.size)
        global = facts.constant ? facts.constant : global;
    return facts.ends_path ? global : 0;
}

/* The runtime has no symbols. Its collector is the one global object with this many virtual
 * functions of which one gives the oldest generation. */
static void try_as_collector(struct layout *layout, uint64_t object)
{
    struct target *target = layout->target;
    uint64_t functions[MOST_COLLECTOR_METHODS];
    char code[sizeof RETURNS_TWO - 1];
    size_t count = 0;
    size_t oldest_generation = 0;
    target_read(target, target_u64(target, object), functions, sizeof functions);
    for (; count < COUNT_OF(functions) && span_has(layout->module->text, functions[count]); count++)
        if (!oldest_generation && target_read(target, functions[count], code, sizeof code) &&
            memcmp(code, RETURNS_TWO, sizeof code) == 0)
            oldest_generation = count;
    if (!oldest_generation || count < FEWEST_COLLECTOR_METHODS)
        return;
    for (size_t i = 0; i < count; i++)
        address_map_add(&layout->collector, functions[i]);
    if (oldest_generation + COUNT_AFTER_GENERATION < count)
        layout->collections =
            global_read_by(target, functions[oldest_generation + COUNT_AFTER_GENERATION]);
}

/* The collector starts after the settings have been read. */
void dotnet_layout_complete(struct layout *layout)
{
    const struct release *release = layout->release;
    if (!release || layout->collector.count || !dotnet_layout_global(layout, 0))
        return;
    for (size_t slot = 0; slot < SEARCHED_SLOTS && !layout->collector.count; slot++)
        try_as_collector(layout, target_u64(layout->target, dotnet_layout_global(layout, slot)));
    uint8_t settings[256];
    if (!layout->collector.count ||
        !target_read(
            layout->target,
            target_u64(layout->target, dotnet_layout_global(layout, release->settings_slot)),
            settings, sizeof settings))
        return;
    layout->is_tiering_off = !settings[release->tiering];
    layout->is_profiling_off = !settings[release->profiling];
    layout->is_optimising_off = settings[SETTING_MIN_OPTS];
}
