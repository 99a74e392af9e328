/* Node's reader for the probe. */
#include "agent/adapters/node/explain.h"
#include "agent/adapters/node/inside/adapter.h"
#include "agent/adapters/node/reader/settings.h"
#include "agent/adapters/node/reader/sizes.h"
#include "agent/adapters/node/reader/troubles.h"
#include "agent/adapters/node/rules.h"

#include <stdio.h>
#include <stdlib.h>

#define V8_SYMBOL "_ZN2v82V810GetVersionEv"

struct node {
    struct walker walker;
    bool has_layout;
    struct map_loader maps;
    struct settings settings;
    struct sizes sizes;
    struct troubles troubles;
    char title[48];

    /* These hold the texts of the last sample's labels. */
    struct activity activity;
    char function[LABEL_SIZE];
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

static bool read_memory(void *target, uint64_t address, void *bytes, size_t size)
{
    return target_read(target, address, bytes, size);
}

static int open_file(void *target, const char *path)
{
    return target_open_file(target, path);
}

static bool read_constant(void *data, const char *symbol, int32_t *value)
{
    struct walker *walker = data;
    uint64_t address = module_export(walker->module, symbol);
    return address && target_read(walker->target, address, value, sizeof *value);
}

static void read_bytecode_sizes(struct walker *walker)
{
    struct bytecode_sizes *sizes = &walker->resolver.sizes;
    struct symbol table;
    if (module_symbol_with_prefix(
            walker->module, "_ZN2v88internal11interpreter9Bytecodes14kBytecodeSizesE", &table) &&
        table.size <= sizeof sizes->sizes &&
        target_read(walker->target, table.address, sizes->sizes, table.size))
        sizes->count = table.size / 3;
}

static void note_limits(const struct node *node, const char *obstacle)
{
    int32_t release = node->walker.resolver.heap.layout.release;
    char text[256] = "";
    if (obstacle)
        snprintf(text, sizeof text, "No function has a name: jittop cannot read this V8, since %s.",
                 obstacle);
    else if (!node->walker.has_names)
        snprintf(text, sizeof text,
                 "This Node has no symbol table, so builtins and inline caches have no names, and "
                 "raise no findings. Builds from nodejs.org and conda-forge have one.");
    else if (release > V8_NEWEST_KNOWN)
        snprintf(
            text, sizeof text,
            "This V8 is newer than jittop knows. What fails its checks is left without a name.");
    jittop_note("jittop.cpu", *text ? text : NULL);

    if (release < V8_OF_NODE_20 || release > V8_NEWEST_KNOWN)
        jittop_note("exits", "Deoptimisations are counted only on Node 20 to 26.");
    else
        jittop_note("exits", "Deoptimisations are counted under \"jittop run\" or \"jittop env\", "
                             "without --light and without V8's own --prof, --log or --perf flags.");
}

static void *open_reader(struct target *target, const struct watch_status *status)
{
    (void)status;
    struct node *node = allocate(1, sizeof *node);
    struct walker *walker = &node->walker;
    struct heap *heap = &walker->resolver.heap;
    struct symbol builtin;
    walker->target = target;
    walker->module = target_module_exporting(target, V8_SYMBOL);
    walker->has_names = module_symbol_with_prefix(walker->module, "Builtins_", &builtin);
    *heap = (struct heap){.read = read_memory, .data = target};
    node->maps = (struct map_loader){.open_file = open_file, .data = target, .room = 12 << 20};
    v8_resolver_init(&walker->resolver);
    v8_troubles_init(&node->troubles, &walker->resolver, &node->maps);
    node->sizes = (struct sizes){.on_code = v8_troubles_see_code, .data = &node->troubles};

    const char *obstacle = v8_load_layout(&heap->layout, read_constant, walker);
    node->has_layout = !obstacle;
    read_bytecode_sizes(walker);
    v8_settings_open(&node->settings, walker->module);
    node_name_vm(node->title, sizeof node->title, heap,
                 module_export(walker->module, VERSIONS_SYMBOL));
    node_explain();
    node_add_rules();
    jittop_describe("code", NULL, JITTOP_COUNT,
                    "The machine code that is there now, by tier, without WebAssembly's.");
    jittop_describe(REOPTIMIZED_TABLE, NULL, JITTOP_COUNT,
                    "How often samples met new optimised code of a function: a lower bound.");
    note_limits(node, obstacle);
    return node;
}

static void forget_functions(struct node *node)
{
    v8_troubles_clear(&node->troubles);
    v8_resolver_clear(&node->walker.resolver);
    node->maps.room = 12 << 20;
}

static void close_reader(void *state)
{
    forget_functions(state);
    free(state);
}

static const char *title(void *state)
{
    return ((struct node *)state)->title;
}

static void poll_reader(void *state)
{
    struct node *node = state;
    struct target *target = node->walker.target;
    struct resolver *resolver = &node->walker.resolver;
    if (target_has_ended(target))
        return;
    if (v8_catalog_is_full(&resolver->catalog))
        forget_functions(node);
    v8_settings_refresh(&node->settings, target);
    node->troubles.bytecode_limit = v8_bytecode_limit(&node->settings, target);
    node->troubles.look++;
    v8_sizes_refresh(&node->sizes, target, node->has_layout ? &resolver->heap : NULL);
}

static void refresh(void *state)
{
    const char *failure = ((struct node *)state)->maps.failure;
    if (*failure)
        jittop_note(NULL, failure);
}

static void resolve(void *state, const struct sample *sample, struct cpu_labels *labels)
{
    struct node *node = state;
    struct activity *activity = &node->activity;
    v8_walk(&node->walker, sample, node->has_layout, activity);
    labels->state = activity->state;
    labels->symbol = activity->symbol;
    labels->opcode = *activity->opcode ? activity->opcode : NULL;
    labels->tier = activity->tier < TIERS ? v8_tier_names[activity->tier] : NULL;

    const struct function *function = activity->location.function;
    if (!function)
        return;
    struct place place = v8_function_place(function, &node->maps, activity->location.offset);
    labels->function = v8_function_label(function, &node->maps, node->function);
    labels->file = place.file;
    labels->line = place.line;
    v8_troubles_see_sample(&node->troubles, sample, activity, place.line);
}

const struct vm_reader node_reader = {
    .name = "Node",
    .stack_size = 16384,
    .symbol_states = symbol_states,
    .recognise = recognise,
    .open = open_reader,
    .close = close_reader,
    .title = title,
    .poll = poll_reader,
    .refresh = refresh,
    .resolve = resolve,
};
