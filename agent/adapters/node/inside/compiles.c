#include "agent/adapters/node/inside/compiles.h"

#include "agent/adapters/common/declare.h"

#include <fnmatch.h>
#include <string.h>

#define HANDLER_PREFIX "BytecodeHandler:"

/* V8's totals for a job include its wait in the queue, so its three steps are added up instead. */
static const struct {
    const char *pattern;
    enum tier tier;
} histograms[] = {
    {"V8.CompileMicroSeconds", IGNITION},       {"V8.CompileEvalMicroSeconds", IGNITION},
    {"V8.CompileLazyMicroSeconds", IGNITION},   {"V8.MaglevOptimizePrepare", MAGLEV},
    {"V8.MaglevOptimizeExecute", MAGLEV},       {"V8.MaglevOptimizeFinalize", MAGLEV},
    {"V8.TurboFanOptimize*Prepare", TURBOFAN},  {"V8.TurboFanOptimize*Execute", TURBOFAN},
    {"V8.TurboFanOptimize*Finalize", TURBOFAN},
};

static bool name_starts_with(const struct code_event *event, const char *prefix)
{
    return event->name_length >= strlen(prefix) && !memcmp(event->name, prefix, strlen(prefix));
}

/* A function's name is as in "JS:*total app.js:3:15". An "o" before the mark means a loop's entry.
 */
static enum tier tier_of(const struct code_event *event)
{
    static const char marks[] = {[SPARKPLUG] = '^', [MAGLEV] = '+', [TURBOFAN] = '*'};
    if (event->code_type != MACHINE_CODE)
        return event->code_type == BYTECODE ? IGNITION : WASM;
    if (name_starts_with(event, "RegExp"))
        return REGEXP;

    const char *end = event->name + event->name_length;
    const char *mark = memchr(event->name, ':', event->name_length);
    if (mark && ++mark < end && *mark == 'o')
        mark++;
    for (enum tier tier = SPARKPLUG; mark && mark < end && tier <= TURBOFAN; tier++)
        if (*mark == marks[tier])
            return tier;
    return STUB;
}

enum tier compiles_add_code(const struct code_event *event)
{
    enum tier tier = tier_of(event);
    jittop_code_add(v8_tier_names[tier], event->size);
    return tier;
}

void compiles_learn_opcode(struct opcode_names *names, const struct code_event *event)
{
    if (name_starts_with(event, HANDLER_PREFIX))
        v8_learn_opcode(names, event->name + strlen(HANDLER_PREFIX),
                        event->name_length - strlen(HANDLER_PREFIX));
}

void *compiles_find_timer(const char *histogram, int least, int most, size_t buckets)
{
    (void)least, (void)most, (void)buckets;
    for (size_t i = 0; i < COUNT_OF(histograms); i++)
        if (fnmatch(histograms[i].pattern, histogram, 0) == 0)
            return jittop_timer(v8_tier_names[histograms[i].tier], "compile");
    return NULL;
}

void compiles_add_time(void *timer, int microseconds)
{
    uint64_t nanoseconds = microseconds > 0 ? 1000 * (uint64_t)microseconds : 0;
    jittop_add_atomic(timer, nanoseconds);
    jittop_add_atomic(jittop_timer("compile", NULL), nanoseconds);
}
