#include "obstacles.h"

#include "agent/adapters/common/clock.h"
#include "agent/adapters/common/declare.h"
#include "agent/adapters/hotspot/explain.h"
#include "code.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    HUGE_METHOD = 8000, /* bytes of bytecode; no flag of a product build changes it */
    FULL_FOR_SECONDS = 60,
    MEGABYTE = 1 << 20,
};

/* ---- Flags -------------------------------------------------------------------------------- */

static const struct {
    const char *name;
    bool value;
    const char *effect;
} switches[] = {
    {"NeverActAsServerClassMachine", true, EFFECT_NO_C2},
    {"Inline", false, EFFECT_NO_INLINING},
    {"UseOnStackReplacement", false, EFFECT_NO_OSR},
    {"DoEscapeAnalysis", false, EFFECT_NO_ESCAPE_ANALYSIS},
    {"UseSuperWord", false, EFFECT_NO_VECTORS},
};

/* A value outside these bounds is far from the default: for a threshold, a hundred times that. */
static const struct {
    const char *name;
    uint32_t least, most;
    const char *effect;
} numbers[] = {
    {"CompileThreshold", 0, 1000000, EFFECT_LATE},
    {"Tier3InvocationThreshold", 0, 20000, EFFECT_LATE},
    {"Tier4InvocationThreshold", 0, 500000, EFFECT_LATE},
    {"Tier4BackEdgeThreshold", 0, 4000000, EFFECT_LATE},
    {"MaxInlineLevel", 2, UINT32_MAX, EFFECT_NO_INLINING},
    {"FreqInlineSize", 20, UINT32_MAX, EFFECT_NO_INLINING},
};

static const char *const exclusions[] = {"CompileOnly", "CompileCommandFile",
                                         "CompilerDirectivesFile"};

static uint64_t *limit_row(const char *flag, const char *effect)
{
    const char *labels[] = {flag, effect};
    return jittop_cell(TABLE_LIMITS, "in_force", labels, LENGTH(labels));
}

static uint64_t count_times_full(const struct code_cache *cache)
{
    uint64_t times = 0;
    for (size_t i = 0; i < cache->heap_count; i++)
        times += cache->heaps[i].name[0] ? cache->heaps[i].fields.times_full : 0;
    return times;
}

static bool is_tiered(const struct jvm *jvm)
{
    return hotspot_flag_is(jvm, "TieredCompilation", true);
}

static uint32_t top_level(const struct jvm *jvm)
{
    uint64_t flag = hotspot_flag(jvm, "TieredStopAtLevel");
    return flag ? target_u32(jvm->target, flag) : LEVEL_C2;
}

/* The JVM turns UseCompiler off for -Xint, and also when it gives up on a full cache. */
static void list_compiler_off(const struct code_index *index)
{
    const char *flag =
        top_level(&index->jvm) == 0 ? "-XX:TieredStopAtLevel=0" : "-Xint (or -XX:-UseCompiler)";
    if (!count_times_full(&index->cache))
        jittop_set(limit_row(flag, EFFECT_NO_COMPILER), 1);
}

static void list_tier_flags(const struct jvm *jvm)
{
    char flag[FLAG_TEXT_SIZE], mode[32];
    snprintf(flag, sizeof flag, "-XX:TieredStopAtLevel=%" PRIu32, top_level(jvm));
    if (is_tiered(jvm) && top_level(jvm) < LEVEL_C2)
        jittop_set(limit_row(flag, EFFECT_NO_C2), 1);
    hotspot_flag_text(jvm, "CompilationMode", mode, sizeof mode);
    if (strcmp(mode, "quick-only") == 0)
        jittop_set(limit_row("-XX:CompilationMode=quick-only", EFFECT_NO_C2), 1);
}

static void list_switches(const struct jvm *jvm)
{
    char flag[FLAG_TEXT_SIZE];
    for (size_t i = 0; i < LENGTH(switches); i++) {
        snprintf(flag, sizeof flag, "-XX:%c%s", switches[i].value ? '+' : '-', switches[i].name);
        if (hotspot_flag_is(jvm, switches[i].name, switches[i].value))
            jittop_set(limit_row(flag, switches[i].effect), 1);
    }
}

/* The JVM multiplies the thresholds by CompileThresholdScaling, so that flag stands for them. */
static void list_numbers(const struct jvm *jvm)
{
    char flag[FLAG_TEXT_SIZE];
    double scaling;
    target_read(jvm->target, hotspot_flag(jvm, "CompileThresholdScaling"), &scaling,
                sizeof scaling);
    if (scaling >= 10) {
        snprintf(flag, sizeof flag, "-XX:CompileThresholdScaling=%g", scaling);
        jittop_set(limit_row(flag, EFFECT_LATE), 1);
        return;
    }
    for (size_t i = 0; i < LENGTH(numbers); i++) {
        uint32_t value;
        if (!target_read(jvm->target, hotspot_flag(jvm, numbers[i].name), &value, sizeof value) ||
            (value >= numbers[i].least && value <= numbers[i].most))
            continue;
        snprintf(flag, sizeof flag, "-XX:%s=%" PRIu32, numbers[i].name, value);
        jittop_set(limit_row(flag, numbers[i].effect), 1);
    }
}

static void find_exclusion(const struct jvm *jvm, char flag[FLAG_TEXT_SIZE])
{
    char text[2048];
    hotspot_flag_text(jvm, "CompileCommand", text, sizeof text);
    if (strcasestr(text, "exclude") || strcasestr(text, "compileonly"))
        snprintf(flag, FLAG_TEXT_SIZE, "-XX:CompileCommand=%s",
                 strcasestr(text, "exclude") ? "exclude" : "compileonly");
    for (size_t i = 0; i < LENGTH(exclusions) && !flag[0]; i++) {
        hotspot_flag_text(jvm, exclusions[i], text, sizeof text);
        if (text[0])
            snprintf(flag, FLAG_TEXT_SIZE, "-XX:%s", exclusions[i]);
    }
}

void hotspot_obstacles_open(struct obstacles *obstacles, const struct code_index *index)
{
    const struct jvm *jvm = &index->jvm;
    *obstacles = (struct obstacles){.index = index};
    find_exclusion(jvm, obstacles->exclusion);
    if (hotspot_flag_is(jvm, "UseCompiler", false)) {
        list_compiler_off(index);
        return;
    }
    list_tier_flags(jvm);
    list_switches(jvm);
    list_numbers(jvm);
}

/* ---- The code cache ----------------------------------------------------------------------- */

/* When one heap of a segmented cache is full, the JVM puts its code in another. */
static bool is_nearly_full(const struct code_cache *cache)
{
    uint64_t used = 0, limit = 0;
    for (const struct heap *heap = cache->heaps; heap < cache->heaps + cache->heap_count; heap++) {
        if (heap->name[0] && !strstr(heap->name, "non-nmethods")) {
            used += hotspot_heap_used(heap);
            limit += heap->memory.end - heap->memory.start;
        }
    }
    return used > limit - limit / 8;
}

static uint64_t *cache_row(const struct jvm *jvm)
{
    uint64_t size = target_u64(jvm->target, hotspot_flag(jvm, "ReservedCodeCacheSize"));
    char flag[FLAG_TEXT_SIZE];
    snprintf(flag, sizeof flag, "-XX:ReservedCodeCacheSize=%" PRIu64 "%c",
             size % MEGABYTE ? size / 1024 : size / MEGABYTE, size % MEGABYTE ? 'k' : 'm');
    return limit_row(size ? flag : "-XX:ReservedCodeCacheSize", EFFECT_CACHE_FULL);
}

/* A cache that the JVM flushes fills again and again, and one that it may not stays full. */
void hotspot_obstacles_refresh(struct obstacles *obstacles)
{
    const struct jvm *jvm = &obstacles->index->jvm;
    const struct code_cache *cache = &obstacles->index->cache;
    uint64_t times_full = count_times_full(cache);
    if (!times_full)
        return;
    if (times_full != obstacles->times_full || is_nearly_full(cache) ||
        hotspot_flag_is(jvm, "UseCompiler", false))
        obstacles->full_at = jvm->now;
    obstacles->times_full = times_full;
    if (!obstacles->cache_row)
        obstacles->cache_row = cache_row(jvm);
    jittop_set(obstacles->cache_row,
               (jvm->now - obstacles->full_at) / NANOSECONDS_PER_SECOND < FULL_FOR_SECONDS);
}

/* ---- Methods ------------------------------------------------------------------------------ */

/* A compiler marks a method that it has failed on, or that it was told to leave alone. */
static const char *verdict_on(const struct obstacles *obstacles, const struct method *method)
{
    const struct jvm *jvm = &obstacles->index->jvm;
    const struct release *release = jvm->at.tested;
    if (!release)
        return NULL;
    uint32_t marks =
        target_u32(jvm->target, method->address + jvm->at.method_access + release->verdicts_offset);
    if (top_level(jvm) < LEVEL_C2 && marks & release->not_c1)
        marks |= release->not_c2; /* A compiler that is off leaves no marks. */
    if (!(marks & (release->not_c2 | release->not_c2_osr)))
        return NULL;
    if (is_tiered(jvm) && !(marks & release->not_c1))
        return REASON_C1_ONLY;
    if (obstacles->exclusion[0])
        return REASON_EXCLUDED;
    return marks & release->not_c2 ? REASON_GIVEN_UP : REASON_NO_OSR;
}

void hotspot_obstacles_examine(const struct obstacles *obstacles, const struct method *method,
                               uint32_t level)
{
    if (level == LEVEL_C2 || method->is_native)
        return;
    uint64_t size = method->bytecode.end - method->bytecode.start;
    bool is_huge = size > HUGE_METHOD &&
                   hotspot_flag_is(&obstacles->index->jvm, "DontCompileHugeMethods", true);
    const char *reason = is_huge ? REASON_TOO_LARGE : verdict_on(obstacles, method);
    if (!reason)
        return;
    char line[LINE_LABEL_SIZE];
    const char *labels[] = {method->function, reason,
                            strcmp(reason, REASON_EXCLUDED) == 0 ? obstacles->exclusion : NULL,
                            method->file,
                            hotspot_line_label(line, hotspot_method_line(method, NO_BCI))};
    jittop_set(jittop_cell(TABLE_REFUSED, "bytecode_bytes", labels, LENGTH(labels)), (int64_t)size);
}
