#include "limits.h"

#include "agent/adapters/common/clock.h"
#include "agent/adapters/common/declare.h"
#include "declarations.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>

enum { FULL_FOR_SECONDS = 60, MEGABYTE = 1 << 20 };

const char *hotspot_effect_names(enum effect effect)
{
    static const char *const names[EFFECTS] = {
        [EFFECT_NO_COMPILER] = FLAG_NO_COMPILER,
        [EFFECT_CACHE_FULL] = FLAG_CACHE_FULL,
        [EFFECT_NO_C2] = FLAG_NO_C2,
        [EFFECT_LATE] = (FLAG_NO_OSR "|" FLAG_LATE),
        [EFFECT_WEAKENED] = (FLAG_NO_INLINING "|" FLAG_NO_ESCAPE_ANALYSIS "|" FLAG_NO_VECTORS)};
    return names[effect];
}

/* ---- Flags -------------------------------------------------------------------------------- */

static const struct {
    const char *name;
    bool value;
    const char *effect;
} switches[] = {
    {"NeverActAsServerClassMachine", true, FLAG_NO_C2},
    {"Inline", false, FLAG_NO_INLINING},
    {"UseOnStackReplacement", false, FLAG_NO_OSR},
    {"DoEscapeAnalysis", false, FLAG_NO_ESCAPE_ANALYSIS},
    {"UseSuperWord", false, FLAG_NO_VECTORS},
};

/* A value outside these bounds is far from the default: for a threshold, a hundred times that. */
static const struct {
    const char *name;
    uint32_t least, most;
    const char *effect;
} numbers[] = {
    {"CompileThreshold", 0, 1000000, FLAG_LATE},
    {"Tier3InvocationThreshold", 0, 20000, FLAG_LATE},
    {"Tier4InvocationThreshold", 0, 500000, FLAG_LATE},
    {"Tier4BackEdgeThreshold", 0, 4000000, FLAG_LATE},
    {"MaxInlineLevel", 2, UINT32_MAX, FLAG_NO_INLINING},
    {"FreqInlineSize", 20, UINT32_MAX, FLAG_NO_INLINING},
};

static const char *const exclusions[] = {"CompileOnly", "CompileCommandFile",
                                         "CompilerDirectivesFile"};

static void show_limit(const char *flag, const char *label, bool is_in_force)
{
    const char *labels[] = {flag, label};
    jittop_set(jittop_cell(TABLE_LIMITS, "in_force", labels, COUNT_OF(labels)), is_in_force);
}

static void add_limit(struct limits *limits, const char *flag, const char *label)
{
    enum effect effect = 0;
    while (!strstr(hotspot_effect_names(effect), label))
        effect++;
    limits->is_in_force[effect] = true;
    snprintf(limits->flags[effect], FLAG_TEXT_SIZE, "%s", flag);
    show_limit(flag, label, true);
}

static uint64_t count_times_full(const struct code_cache *cache)
{
    uint64_t times = 0;
    for (size_t i = 0; i < cache->heap_count; i++)
        times += cache->heaps[i].counts.times_full;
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
static void list_compiler_off(struct limits *limits)
{
    const struct code_index *index = limits->index;
    const char *flag =
        top_level(&index->jvm) == 0 ? "-XX:TieredStopAtLevel=0" : "-Xint (or -XX:-UseCompiler)";
    if (!count_times_full(&index->cache))
        add_limit(limits, flag, FLAG_NO_COMPILER);
}

static void list_tier_flags(struct limits *limits)
{
    const struct jvm *jvm = &limits->index->jvm;
    char flag[FLAG_TEXT_SIZE], mode[32];
    snprintf(flag, sizeof flag, "-XX:TieredStopAtLevel=%" PRIu32, top_level(jvm));
    if (is_tiered(jvm) && top_level(jvm) < LEVEL_C2)
        add_limit(limits, flag, FLAG_NO_C2);
    hotspot_flag_text(jvm, "CompilationMode", mode, sizeof mode);
    if (strcmp(mode, "quick-only") == 0)
        add_limit(limits, "-XX:CompilationMode=quick-only", FLAG_NO_C2);
}

static void list_switches(struct limits *limits)
{
    const struct jvm *jvm = &limits->index->jvm;
    char flag[FLAG_TEXT_SIZE];
    for (size_t i = 0; i < COUNT_OF(switches); i++) {
        snprintf(flag, sizeof flag, "-XX:%c%s", switches[i].value ? '+' : '-', switches[i].name);
        if (hotspot_flag_is(jvm, switches[i].name, switches[i].value))
            add_limit(limits, flag, switches[i].effect);
    }
}

/* The JVM multiplies the thresholds by CompileThresholdScaling, so that flag stands for them. */
static void list_numbers(struct limits *limits)
{
    const struct jvm *jvm = &limits->index->jvm;
    char flag[FLAG_TEXT_SIZE];
    double scaling;
    target_read(jvm->target, hotspot_flag(jvm, "CompileThresholdScaling"), &scaling,
                sizeof scaling);
    if (scaling >= 10) {
        snprintf(flag, sizeof flag, "-XX:CompileThresholdScaling=%g", scaling);
        add_limit(limits, flag, FLAG_LATE);
        return;
    }
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        uint32_t value;
        if (!target_read(jvm->target, hotspot_flag(jvm, numbers[i].name), &value, sizeof value) ||
            (value >= numbers[i].least && value <= numbers[i].most))
            continue;
        snprintf(flag, sizeof flag, "-XX:%s=%" PRIu32, numbers[i].name, value);
        add_limit(limits, flag, numbers[i].effect);
    }
}

static void read_commands(struct limits *limits)
{
    const struct jvm *jvm = &limits->index->jvm;
    char *text = limits->commands, *flag = limits->exclusion, value[8];
    hotspot_flag_text(jvm, "CompileCommand", text, sizeof limits->commands - 1);
    text[strlen(text) + 1] = '\0';
    if (strcasestr(text, "exclude") || strcasestr(text, "compileonly"))
        snprintf(flag, FLAG_TEXT_SIZE, "-XX:CompileCommand=%s",
                 strcasestr(text, "exclude") ? "exclude" : "compileonly");
    while ((text = strchr(text, '\n')))
        *text++ = '\0';
    for (size_t i = 0; i < COUNT_OF(exclusions) && !flag[0]; i++) {
        hotspot_flag_text(jvm, exclusions[i], value, sizeof value);
        if (value[0])
            snprintf(flag, FLAG_TEXT_SIZE, "-XX:%s", exclusions[i]);
    }
}

void hotspot_limits_open(struct limits *limits, const struct code_index *index)
{
    const struct jvm *jvm = &index->jvm;
    *limits =
        (struct limits){.index = index,
                        .most_inlined = {hotspot_flag_number(jvm, "MaxInlineSize"),
                                         hotspot_flag_number(jvm, "FreqInlineSize"),
                                         hotspot_flag_number(jvm, "InlineSmallCode"),
                                         hotspot_flag_number(jvm, "MaxInlineLevel")},
                        .has_type_cache = !hotspot_flag_is(jvm, "UseSecondarySupersTable", true)};
    uint64_t size = target_u64(jvm->target, hotspot_flag(jvm, "ReservedCodeCacheSize"));
    snprintf(limits->flags[EFFECT_CACHE_FULL], FLAG_TEXT_SIZE,
             "-XX:ReservedCodeCacheSize=%" PRIu64 "%c",
             size % MEGABYTE ? size / 1024 : size / MEGABYTE, size % MEGABYTE ? 'k' : 'm');
    read_commands(limits);
    if (hotspot_flag_is(jvm, "UseCompiler", false)) {
        list_compiler_off(limits);
        return;
    }
    list_tier_flags(limits);
    list_switches(limits);
    list_numbers(limits);
}

/* ---- The code cache ----------------------------------------------------------------------- */

/* When one heap of a segmented cache is full, the JVM puts its code in another. */
static bool is_nearly_full(const struct code_cache *cache)
{
    uint64_t used = 0, limit = 0;
    for (const struct heap *heap = cache->heaps; heap < cache->heaps + cache->heap_count; heap++) {
        if (!strstr(heap->name, "non-nmethods")) {
            used += hotspot_heap_used(cache, heap);
            limit += heap->memory.end - heap->memory.start;
        }
    }
    return used > limit - limit / 8;
}

/* A cache that the JVM flushes fills again and again, and one that it may not stays full. */
void hotspot_limits_poll(struct limits *limits)
{
    const struct jvm *jvm = &limits->index->jvm;
    const struct code_cache *cache = &limits->index->cache;
    uint64_t times_full = count_times_full(cache);
    if (!times_full)
        return;
    if (times_full != limits->times_full || is_nearly_full(cache) ||
        hotspot_flag_is(jvm, "UseCompiler", false))
        limits->full_at = jvm->now;
    limits->times_full = times_full;
    limits->is_in_force[EFFECT_CACHE_FULL] =
        (jvm->now - limits->full_at) / NANOSECONDS_PER_SECOND < FULL_FOR_SECONDS;
    show_limit(limits->flags[EFFECT_CACHE_FULL], FLAG_CACHE_FULL,
               limits->is_in_force[EFFECT_CACHE_FULL]);
}

/* ---- Methods ------------------------------------------------------------------------------ */

/* A command names methods as in "exclude,shop.Cart::price*" or "dontinline shop/Cart price". One
 * with a signature matches none here. */
static bool command_names(const char *command, const struct method *method)
{
    char pattern[NAME_SIZE], *out = pattern;
    const char *in = command + strcspn(command, ", ");
    for (in += strspn(in, ", "); *in && out < pattern + sizeof pattern - sizeof "(*"; in++)
        if (in[0] != ':' || in[1] != ':')
            *out++ = *(strchr(":/, ", *in) ? "." : in);
    memcpy(out, "(*", sizeof "(*");
    return fnmatch(pattern, method->function->name, 0) == 0;
}

const char *hotspot_command_against(const struct limits *limits, const struct method *method)
{
    for (const char *command = limits->commands; *command; command += strlen(command) + 1)
        if ((strncasecmp(command, "dontinline", 10) == 0 ||
             strncasecmp(command, "exclude", 7) == 0) &&
            command_names(command, method))
            return command;
    return NULL;
}

static uint32_t marks_of(const struct jvm *jvm, const struct method *method)
{
    return target_u32(jvm->target, method->address + jvm->at.method_marks);
}

bool hotspot_is_queued(const struct jvm *jvm, const struct method *method)
{
    return !jvm->at.marks || marks_of(jvm, method) & jvm->at.marks->is_queued;
}

/* A compiler marks a method that it has failed on, or that it was told to leave alone. */
static enum verdict verdict_on(const struct limits *limits, const struct method *method)
{
    const struct jvm *jvm = &limits->index->jvm;
    const struct marks *bits = jvm->at.marks;
    if (size_of(method->bytecode) > HUGE_METHOD &&
        hotspot_flag_is(jvm, "DontCompileHugeMethods", true))
        return VERDICT_TOO_LARGE;
    uint32_t marks = bits ? marks_of(jvm, method) : 0;
    if (bits && marks & bits->not_c1 && top_level(jvm) < LEVEL_C2)
        marks |= bits->not_c2; /* A compiler that is off leaves no marks. */
    if (!bits || !(marks & (bits->not_c2 | bits->not_c2_osr)))
        return VERDICTS;
    if (is_tiered(jvm) && !(marks & bits->not_c1))
        return VERDICT_C1_ONLY;
    return limits->exclusion[0] ? VERDICT_EXCLUDED : VERDICT_GIVEN_UP;
}

enum verdict hotspot_limits_examine(const struct limits *limits, const struct method *method)
{
    static const char *const reasons[VERDICTS] = {REASON_TOO_LARGE, REASON_EXCLUDED,
                                                  REASON_GIVEN_UP, REASON_C1_ONLY};
    const struct jvm *jvm = &limits->index->jvm;
    enum verdict verdict = verdict_on(limits, method);
    if (verdict == VERDICTS)
        return verdict;
    bool is_for_loops =
        verdict == VERDICT_GIVEN_UP && !(marks_of(jvm, method) & jvm->at.marks->not_c2);
    char line[LINE_LABEL_SIZE];
    const char *labels[] = {method->function->name, is_for_loops ? REASON_NO_OSR : reasons[verdict],
                            verdict == VERDICT_EXCLUDED ? limits->exclusion : NULL,
                            method->function->file,
                            hotspot_line_label(line, method->function->line)};
    jittop_set(jittop_cell(TABLE_REFUSED, "bytecode_bytes", labels, COUNT_OF(labels)),
               size_of(method->bytecode));
    return verdict;
}
