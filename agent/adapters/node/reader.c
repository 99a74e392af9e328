/* Node's reader for the probe. */
#include "agent/probe/reader.h"
#include "agent/adapters/node/causes.h"
#include "agent/adapters/node/embedder.h"
#include "agent/adapters/node/listing.h"
#include "agent/adapters/node/tables/exits.h"
#include "agent/adapters/node/tables/help.h"
#include "agent/adapters/node/tables/sizes.h"
#include "agent/adapters/node/waits.h"

#include "agent/adapters/common/mode.h"
#include <stdio.h>
#include <stdlib.h>

#define V8_SYMBOL "_ZN2v82V810GetVersionEv"

enum { MOST_THREADS = 4096, ENOUGH_SAMPLES = 100 };

struct node {
    const struct watch_status *status;
    struct engine engine;
    struct walker walker;
    struct causes causes;
    struct settings settings;
    struct sizes sizes;
    struct exit_tables exits;
    struct address_map jobs;            /* of the threads that have no name of their own */
    const char *obstacle;               /* to reading this V8, or NULL */
    uint64_t samples, lineless_samples; /* in JavaScript, and those of Maglev without a line */
    bool may_have_adapter, has_adapter;
    char title[48];
};

/* Node does not name V8's helper threads by their job, so the functions on the stack tell it. */
static const struct state_pattern symbol_states[] = {
    {"*v8::internal::compiler::*", CPU_COMPILER},
    {"*v8::internal::maglev::*", CPU_COMPILER},
    {"*v8::internal::baseline::*", CPU_COMPILER},
    {"*v8::internal::Compiler::*", CPU_COMPILER},
    {"*v8::internal::*CompileTask*", CPU_COMPILER},
    {"*v8::internal::Parser*", CPU_COMPILER},
    {"*v8::internal::PreParser*", CPU_COMPILER},
    {"*v8::internal::interpreter::BytecodeGenerator*", CPU_COMPILER},
    {"*v8::internal::wasm::*Compil*", CPU_COMPILER},
    {"*v8::internal::RegExp*Compile*", CPU_COMPILER},
    {"*v8::internal::Deoptimizer::*", CPU_COMPILER},
    {"v8::internal::Runtime_Compile*", CPU_COMPILER},
    {"v8::internal::Runtime_NotifyDeoptimized", CPU_COMPILER},
    {"Builtins_DeoptimizationEntry*", CPU_COMPILER},
    {"*v8::internal::*Scaveng*", CPU_GC},
    {"*v8::internal::*Mark[CS]*", CPU_GC},
    {"*v8::internal::*Marking*", CPU_GC},
    {"*v8::internal::*Sweep*", CPU_GC},
    {"*v8::internal::*Evacuat*", CPU_GC},
    {"*v8::internal::*UpdatingJob*", CPU_GC},
    {"*v8::internal::*Unmapper*", CPU_GC},
    {"*v8::internal::Heap::*Garbage*", CPU_GC},
    {"*cppgc::internal::*", CPU_GC},
    {NULL, CPU_RUNTIME},
};

static bool recognise(struct target *target)
{
    return target_module_exporting(target, NODE_SYMBOL) &&
           target_module_exporting(target, V8_SYMBOL);
}

static void note_limits(const struct node *node)
{
    const struct engine *engine = &node->engine;
    char text[256] = "";
    if (node->obstacle)
        snprintf(text, sizeof text, "No function has a name: jittop cannot read this V8, since %s.",
                 node->obstacle);
    else if (!engine->has_names)
        snprintf(text, sizeof text,
                 "This Node has no symbol table, so builtins and inline caches have no names, and "
                 "raise no findings. Builds from nodejs.org and conda-forge have one.");
    else if (engine->heap.layout.release > V8_NEWEST_KNOWN)
        snprintf(
            text, sizeof text,
            "This V8 is newer than jittop knows. What fails its checks is left without a name.");
    else if (node->lineless_samples > larger(node->samples, ENOUGH_SAMPLES) / 10)
        snprintf(text, sizeof text,
                 "Some time in Maglev's code has no line, since this V8 keeps no record of it.");
    jittop_note("jittop.cpu", *text ? text : NULL);
}

static void *open_reader(struct target *target, const struct watch_status *status)
{
    struct node *node = xcalloc(1, sizeof *node);
    struct engine *engine = &node->engine;
    node->status = status;
    node->may_have_adapter = mode_from_text(target_variable(target, "JITTOP_MODE")) >= MODE_FULL;
    node->jobs = ADDRESS_MAP(const char *);
    node->obstacle = v8_engine_open(engine, target, target_module_exporting(target, V8_SYMBOL));
    v8_walker_open(&node->walker, engine);
    v8_causes_open(&node->causes, &node->walker, &node->settings);
    v8_settings_open(&node->settings, engine->module);
    v8_exit_tables_open(&node->exits, &node->walker.units);
    node_name_vm(node->title, sizeof node->title, &engine->heap,
                 module_export(engine->module, VERSIONS_SYMBOL));
    v8_declare_outside();
    return node;
}

static void close_reader(void *state)
{
    struct node *node = state;
    v8_engine_close(&node->engine);
    address_map_clear(&node->jobs);
    free(node);
}

static const char *title(void *state)
{
    return ((struct node *)state)->title;
}

static void poll_reader(void *state)
{
    struct node *node = state;
    struct engine *engine = &node->engine;
    if (target_has_ended(engine->target))
        return;
    v8_engine_begin_drain(engine);
    v8_settings_refresh(&node->settings, engine->target);
    /* Samples and exits meet the code that matters, at less cost than the search for all of it. */
    node->sizes.on_code = node->status->is_sampling ? NULL : v8_count_code;
    node->sizes.data = &node->exits;
    node->exits.look++;
    v8_sizes_refresh(&node->sizes, engine->target, engine->has_layout ? &engine->heap : NULL);
}

/* The adapter inside counts them better, and has done so from the start. Whether it has stayed is
 * sure only once JavaScript has run. */
static uint64_t breakpoint(void *state)
{
    struct node *node = state;
    struct target *target = node->engine.target;
    char log[sizeof LOG_PATH];
    if (node->has_adapter || (node->may_have_adapter && node->samples == 0))
        return 0;
    target_string(target, target_u64(target, node->settings.log_path), log, sizeof log);
    node->has_adapter = strcmp(log, LOG_PATH) == 0;
    return node->has_adapter ? 0 : node->exits.breakpoint;
}

static void hit(void *state, const struct sample *sample)
{
    v8_count_exit(&((struct node *)state)->exits, sample);
}

static void refresh(void *state)
{
    struct node *node = state;
    const struct watch_status *status = node->status;
    note_limits(node);
    if (*node->engine.maps.failure)
        jittop_note(NULL, node->engine.maps.failure);
    if (status->lost_hits > 0)
        jittop_lower_bound("exits");
    if (status->is_breakpoint_set)
        jittop_complete("exits", 0);

    char text[512] = "";
    if (!node->exits.breakpoint)
        snprintf(text, sizeof text,
                 "Deoptimisations are counted on Node 20 to 26, if it has a symbol table or is "
                 "started by \"jittop run\".");
    else if (status->breakpoint_refusal)
        snprintf(text, sizeof text, "%s \"jittop run\" counts deoptimisations without that.",
                 status->breakpoint_refusal);
    jittop_note("exits", *text ? text : NULL);
}

static bool is_main(const struct node *node, pid_t tid)
{
    return tid == target_pid(node->engine.target);
}

static void walk(void *state, const struct sample *sample, struct stack *stack)
{
    struct node *node = state;
    v8_walk(&node->walker, sample, stack);
    if (node->walker.unit) {
        node->samples++;
        node->lineless_samples +=
            node->walker.unit->code.tier == MAGLEV && node->walker.stretch->frames->line == 0;
    }
    if (node->walker.unit && !node->walker.unit->is_counted) {
        node->walker.unit->is_counted = true;
        node->exits.look++;
        v8_count_code(&node->exits, &node->walker.unit->code);
    }
    if (is_main(node, sample->tid) || strcmp(sample->thread, "node") != 0)
        return;
    const char **job = address_map_add_within(&node->jobs, (uint64_t)sample->tid, MOST_THREADS);
    *job = *job ? *job : node_thread_job(stack);
}

static const char *thread_name(void *state, pid_t tid)
{
    const struct node *node = state;
    const char **job = address_map_find(&node->jobs, (uint64_t)tid);
    return is_main(node, tid) ? "main" : job ? *job : NULL;
}

static const struct cause *classify(void *state, const struct sample *sample,
                                    const struct stack *stack)
{
    return v8_classify(&((struct node *)state)->causes, sample, stack);
}

static void explain(void *state, const struct sample *sample, const struct stack *stack,
                    const struct cause *cause, struct evidence *evidence)
{
    struct node *node = state;
    (void)sample, (void)cause;
    v8_explain(&node->walker, &node->settings, stack, node->causes.trouble, node->causes.line,
               evidence);
}

static void explain_wait(void *state, const struct sample *sample, const struct stack *stack,
                         struct wait *wait)
{
    node_explain_wait(sample, stack, is_main(state, sample->tid), wait);
}

static bool list_code(void *state, const struct stack *stack, struct listing *listing)
{
    struct node *node = state;
    struct units *units = &node->walker.units;
    struct code_unit *unit =
        v8_machine_unit(units, stack->code_address, 0, (struct visit){.time = UINT64_MAX});
    return unit && v8_list_code(units, unit, node->exits.reasons, listing);
}

const struct vm_reader node_reader = {
    .name = "Node",
    .jit_options = "--max-*-space-size=*|--stack-size=*|--jitless|--lite-mode|--opt|--no-opt|"
                   "--max-opt=*|--maglev|--no-maglev|--sparkplug|--no-sparkplug|--turbofan|"
                   "--no-turbofan|--disable-optimizing-compilers|--no-use-ic|--single-threaded",
    .stack_size = 49152,
    .symbol_states = symbol_states,
    .recognise = recognise,
    .open = open_reader,
    .close = close_reader,
    .title = title,
    .poll = poll_reader,
    .refresh = refresh,
    .walk = walk,
    .thread_name = thread_name,
    .classify = classify,
    .explain = explain,
    .wait_patterns = node_wait_patterns,
    .explain_wait = explain_wait,
    .list_code = list_code,
    .breakpoint = breakpoint,
    .hit = hit,
    .hit_registers = EXIT_REGISTERS,
};
