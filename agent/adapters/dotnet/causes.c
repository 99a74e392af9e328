#include "agent/adapters/dotnet/causes.h"

#include "agent/adapters/dotnet/dotnet.h"

static const struct cause debug_build = {
    .id = "debug-build",
    .message = "{place} is in a Debug build, which the JIT neither optimises nor inlines",
    .advice = "Build it with \"dotnet publish -c Release\", and remove any DebuggableAttribute "
              "that disables optimisations."};

static const struct cause optimising_off = {
    CAUSE_JIT_OFF, .message = "the JIT has been told to optimise nothing",
    .advice = "Start the program without DOTNET_JITMinOpts."};

static const struct cause tiering_off = {
    .id = "tiering-off",
    .limit = 0.25,
    .message =
        "tiered compilation is off, so precompiled code such as {function} is never optimised",
    .advice = "Remove TieredCompilation=false from the project or its runtimeconfig.json, and "
              "DOTNET_TieredCompilation=0 from the environment."};

static const struct cause profiling_off = {
    .id = "pgo-off",
    .limit = 0.1,
    .message = "dynamic PGO is off, so calls through interfaces, as at {place}, stay indirect",
    .advice = "Remove TieredPGO=false from the project or its runtimeconfig.json, and "
              "DOTNET_TieredPGO=0 from the environment. PGO also needs tiered compilation."};

static const struct cause generating = {
    .id = "endless-compiling",
    .limit = 0.25,
    .warm_up = 2,
    .message = "{place} keeps generating and compiling new code",
    .advice = "Compile each expression tree, DynamicMethod or Regex once, and keep the result."};

static const struct cause throwing = {
    CAUSE_THROWING, .message = "{place} throws many exceptions",
    .advice = "Use a method such as TryParse, or return a value, for an outcome that is expected."};

static const struct cause collecting = {
    CAUSE_COLLECTING, .message = "allocating and collecting are busy, most at {place}",
    .advice = "Allocate less there: reuse buffers, and prefer structs and spans to small objects."};

/* A sample has such a cause if any of its functions has a name that starts so. */
static const struct {
    const char *prefix;
    const struct cause *cause;
} telling_functions[] = {{"System.Linq.Expressions.Compiler.", &generating},
                         {"System.Reflection.Emit.", &generating},
                         {"System.Text.RegularExpressions.RegexLWCGCompiler.", &generating},
                         {"System.Runtime.EH.", &throwing},
                         {"System.Exception.", &throwing},
                         {"_Unwind_", &throwing},
                         {"__cxa_throw", &throwing}};

enum { SEARCHED_FRAMES = 24 };

static const struct cause *cause_of_name(const char *name)
{
    for (size_t i = 0; name && i < COUNT_OF(telling_functions); i++)
        if (strncmp(name, telling_functions[i].prefix, strlen(telling_functions[i].prefix)) == 0)
            return telling_functions[i].cause;
    /* Libraries throw from helpers such as ThrowFormatException. A ThrowIf mostly only tests. */
    const char *method = name ? strrchr(name, '.') : NULL;
    return method && strncmp(method, ".Throw", 6) == 0 && strncmp(method, ".ThrowIf", 8) != 0 &&
                   strstr(method, "Exception")
               ? &throwing
               : NULL;
}

/* The search ends at the program's own code, since a catch block runs above the throw. */
static const struct cause *cause_of_calls(const struct stack *stack)
{
    const struct cause *cause = NULL;
    for (size_t i = 0; !cause && i < stack->native.count; i++)
        cause = cause_of_name(stack->native.calls[i].symbol);
    for (size_t i = 0;
         !cause && i < smaller(stack->count, SEARCHED_FRAMES) && !stack->frames[i].function->is_own;
         i++)
        cause = cause_of_name(stack->frames[i].function->name);
    return cause;
}

const struct cause *dotnet_classify(void *state, const struct sample *sample,
                                    const struct stack *stack)
{
    const struct dotnet *dotnet = state;
    const struct layout *layout = &dotnet->layout;
    const struct cause *cause = stack->state == CPU_GC ? &collecting : cause_of_calls(stack);
    (void)sample;
    if (cause || !dotnet->innermost)
        return cause;
    if (dotnet->innermost->tier == TIER_MINIMAL && stack->state != CPU_COMPILER)
        return layout->is_optimising_off ? &optimising_off : &debug_build;
    if (layout->is_tiering_off && dotnet->innermost->tier == TIER_PRECOMPILED)
        return dotnet->is_in_stub || stack->state == CPU_COMPILED ? &tiering_off : NULL;
    return dotnet->is_in_stub && (layout->is_profiling_off || layout->is_tiering_off)
               ? &profiling_off
               : NULL;
}

void dotnet_explain(void *state, const struct sample *sample, const struct stack *stack,
                    const struct cause *cause, struct evidence *evidence)
{
    const struct dotnet *dotnet = state;
    (void)sample, (void)stack;
    if (cause == &debug_build && dotnet->innermost->method->assembly)
        evidence_add(evidence,
                     "The assembly %s is marked as Debuggable, with optimisations disabled.",
                     dotnet->innermost->method->assembly->name);
}
