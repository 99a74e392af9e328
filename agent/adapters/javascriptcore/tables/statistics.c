#include "statistics.h"

#include "../names.h"
#include "agent/adapters/common/declare.h"

/* Returns false unless the arrays look like sizes and counts. */
static bool refresh_sizes(const struct jsc_library *library, struct target *target)
{
    uint64_t arrays[2][JSC_MOST_PROFILES], totals[2] = {0};
    size_t count = library->profile_count;
    for (size_t which = 0; which < 2; which++) {
        if (!target_read(target, library->profile_arrays[which], arrays[which],
                         count * sizeof(uint64_t)))
            return count > 0; /* The target has ended, and its last values stand. */
        for (size_t i = 0; i < count; i++)
            totals[which] += arrays[which][i];
    }
    const uint64_t *bytes = arrays[totals[1] > totals[0]], *counts = arrays[totals[1] <= totals[0]];
    /* Rows of zeroes, from a VM that has only just started, would stand if it ended next. */
    for (size_t i = 0; totals[0] && totals[1] && i < count; i++)
        jittop_code_set(library->profiles[i], bytes[i], counts[i]);
    return count > 0;
}

/* The VM keeps a part of its executable memory for stubs that it cannot do without. */
static uint64_t room_for_code(uint64_t reserved, uint64_t used)
{
    enum { LEAST_KEPT = 256 * 1024 };
    uint64_t kept = reserved / 4 > LEAST_KEPT ? reserved / 4 : LEAST_KEPT;
    return used + kept < reserved ? reserved - kept - used : 0;
}

static void read_memory(struct jsc_vm *vm)
{
    struct target *target = vm->target;
    const struct jsc_release *release = &vm->memory.release;
    uint64_t config = vm->library.config;
    uint64_t start = target_u64(target, config + release->config + CONFIG_CODE_START);
    uint64_t pool = target_u64(target, config + release->pool + POOL_POINTER);
    uint64_t reserved = target_u64(target, pool + ALLOCATOR_RESERVED);
    uint64_t used = target_u64(target, pool + ALLOCATOR_ALLOCATED);
    if (!start || target_u64(target, pool + ALLOCATOR_START) != start || used > reserved ||
        start + reserved != target_u64(target, config + release->config + CONFIG_CODE_END))
        return;
    vm->is_memory_full = room_for_code(reserved, used) < 16 * 1024;
    jittop_set(jittop_gauge(JSC_MEMORY_USED), (int64_t)used);
    jittop_set(jittop_gauge(JSC_MEMORY_LEFT), (int64_t)room_for_code(reserved, used));
}

static bool config_is_known(uint64_t config, const struct jsc_release *release,
                            struct target *target)
{
    uint64_t options = config + release->options;
    uint32_t stack[3]; /* in all, in the soft reserved zone, and in the hard one */
    return target_read(target, options + OPTIONS_STACK_SIZES, stack, sizeof stack) &&
           stack[0] > stack[1] && stack[1] > stack[2] && stack[2] > 0 && stack[2] % 1024 == 0 &&
           target_u8(target, options + OPTIONS_ARE_FINAL) == 1 &&
           target_u64(target, config + release->config + CONFIG_CODE_START) ==
               target_u64(target, config + release->pool + POOL_CODE_START);
}

static void read_options(struct jsc_vm *vm)
{
    const struct jsc_release *release = &vm->memory.release;
    const struct {
        const char *name;
        uint64_t field;
    } options[JSC_OPTIONS] = {
        [JSC_USE_JIT] = {"useJIT", release->options + OPTIONS_USE_JIT},
        [JSC_USE_BASELINE] = {"useBaselineJIT", release->compilers + COMPILERS_USE_BASELINE},
        [JSC_USE_DFG] = {"useDFGJIT", release->compilers + COMPILERS_USE_DFG},
        [JSC_USE_REGEXP_JIT] = {"useRegExpJIT", release->compilers + COMPILERS_USE_REGEXP_JIT}};
    for (size_t i = 0; i < JSC_OPTIONS; i++) {
        uint8_t is_on;
        if (!target_read(vm->target, vm->library.config + options[i].field, &is_on, 1) || is_on)
            continue;
        vm->is_off[i] = true;
        jittop_set(jittop_cell(JSC_OPTIONS_TABLE, JSC_IS_OFF, &options[i].name, 1), 1);
        if (i == JSC_USE_JIT)
            return; /* The others follow from it. */
    }
}

void jsc_statistics_poll(struct jsc_vm *vm)
{
    uint64_t config = vm->library.config;
    if (!vm->knows_options && vm->library.has_started &&
        config_is_known(config, &vm->memory.release, vm->target)) {
        vm->knows_options = true;
        read_options(vm);
        read_memory(vm);
    }
}

void jsc_statistics_refresh(struct jsc_vm *vm)
{
    if (vm->library.has_started && !refresh_sizes(&vm->library, vm->target))
        jittop_note("code", "No code sizes: jittop cannot find them in this JavaScriptCore. "
                            "Under \"jittop run\" it asks the VM for them.");
    if (vm->knows_options)
        read_memory(vm);
}
