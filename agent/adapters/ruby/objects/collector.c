#include "collector.h"

#include "../x86_64.h"

enum {
    MOST_CALLS_DEEP = 3,
    FARTHEST = 128 << 10, /* The collector is one source file, so its code lies together. */
    LARGEST_SHARED = 512, /* Small functions, such as those that free memory, serve others too. */
    LARGEST_FUNCTION = 16 << 10
};

bool ruby_collector_has(const struct collector *collector, uint64_t address)
{
    for (size_t i = 0; i < collector->count; i++) {
        if (span_has(collector->functions[i], address))
            return true;
    }
    return false;
}

static void add(struct collector *collector, const struct ruby *ruby, uint64_t start)
{
    struct span function;
    if (collector->count < MOST_COLLECTOR_FUNCTIONS && !ruby_collector_has(collector, start) &&
        module_function_at(ruby->module, start, &function) && function.start == start)
        collector->functions[collector->count++] = function;
}

/* Bytes that only look like a call hardly ever lead to the very start of a function. */
static void add_callees(struct collector *collector, const struct ruby *ruby, struct span caller)
{
    uint8_t bytes[LARGEST_FUNCTION + LONGEST_GUESS] = {0};
    uint64_t size = caller.end - caller.start, root = collector->functions[0].start;
    size = target_read_fresh(ruby->target, caller.start, bytes, smaller(size, LARGEST_FUNCTION));
    for (uint64_t i = 0; i < size; i++) {
        uint64_t callee = ruby_x86_guess_callee(&bytes[i], caller.start + i);
        struct symbol exported;
        if (callee && callee + FARTHEST - root < 2UL * FARTHEST &&
            !module_symbol_at(ruby->module, callee, &exported))
            add(collector, ruby, callee);
    }
}

void ruby_collector_find(struct collector *collector, const struct ruby *ruby)
{
    collector->count = 0;
    add(collector, ruby, module_export(ruby->module, "rb_gc"));
    for (size_t depth = 0, done = 0; depth < MOST_CALLS_DEEP; depth++) {
        for (size_t level_end = collector->count; done < level_end; done++)
            add_callees(collector, ruby, collector->functions[done]);
    }

    size_t kept = 0;
    for (size_t i = 0; i < collector->count; i++) {
        if (collector->functions[i].end - collector->functions[i].start > LARGEST_SHARED)
            collector->functions[kept++] = collector->functions[i];
    }
    collector->count = kept;
}
