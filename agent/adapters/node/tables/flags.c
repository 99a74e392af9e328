#include "agent/adapters/node/tables/flags.h"

#include "agent/adapters/common/declare.h"
#include "agent/adapters/node/layout.h"
#include "agent/adapters/node/tables/help.h"

#include <string.h>

enum test { IS_ON, IS_OFF, IS_UNDER_THREE };

/* An earlier flag implies later ones, so only the first that applies is at fault. */
static const struct {
    const char *name, *as_typed;
    enum test is_harmful;
} switches[SWITCHES] = {
    {"lite_mode", "--lite-mode", IS_ON},
    {"jitless", "--jitless", IS_ON},
    {"disable_optimizing_compilers", "--disable-optimizing-compilers", IS_ON},
    {"max_opt", "--max-opt", IS_UNDER_THREE},
    {"turbofan", "--no-opt", IS_OFF},
    {"use_ic", "--no-use-ic", IS_OFF},
};

enum { MOST_FLAGS = 4096, USUAL_BYTECODE_LIMIT = 60 * 1024 };

void v8_settings_open(struct settings *settings, struct module *module)
{
    if (!module_symbol_with_prefix(module, "_ZN2v88internal5flagsE", &settings->array) &&
        !module_symbol_with_prefix(module, "_ZN2v88internal12_GLOBAL__N_15flagsE",
                                   &settings->array))
        settings->array.size = 0;
}

static void find_values(struct settings *settings, struct target *target)
{
    struct symbol array = settings->array;
    for (size_t i = 0; i < array.size / sizeof(struct flag) && i < MOST_FLAGS; i++) {
        struct flag flag;
        char name[40];
        target_read(target, array.address + i * sizeof flag, &flag, sizeof flag);
        target_string(target, flag.name, name, sizeof name);
        for (size_t j = 0; j < COUNT_OF(switches); j++)
            if (strcmp(name, switches[j].name) == 0)
                settings->switches[j] = flag.value;
        if (strcmp(name, "max_optimized_bytecode_size") == 0)
            settings->bytecode_limit = flag.value;
        if (strcmp(name, "logfile") == 0)
            settings->log_path = flag.value;
    }
}

static bool is_harmful(struct target *target, uint64_t address, enum test test)
{
    uint32_t value = 0;
    if (!address || !target_read(target, address, &value, test == IS_UNDER_THREE ? 4 : 1))
        return false;
    return test == IS_UNDER_THREE ? value < 3 : (value != 0) == (test == IS_ON);
}

void v8_settings_refresh(struct settings *settings, struct target *target)
{
    /* The array is filled in only as the program starts, so it is read until it makes sense. */
    if (!settings->bytecode_limit)
        find_values(settings, target);
    uint32_t limit = target_u32(target, settings->bytecode_limit);
    settings->largest_taken = limit ? limit : USUAL_BYTECODE_LIMIT;
    settings->harmful = NULL;
    for (size_t i = 0; i < COUNT_OF(switches) && !settings->harmful; i++)
        if (is_harmful(target, settings->switches[i], switches[i].is_harmful))
            settings->harmful = switches[i].as_typed;
    if (settings->listed)
        jittop_set(settings->listed, 0);
    if (settings->harmful) {
        settings->listed = jittop_cell(FLAGS_TABLE, "set", &settings->harmful, 1);
        jittop_set(settings->listed, 1);
    }
}
