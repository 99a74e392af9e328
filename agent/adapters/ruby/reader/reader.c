/* Reads CRuby from outside, for the probe. */
#include "../jits/explain.h"
#include "slow_paths.h"

#include <stdio.h>
#include <stdlib.h>

/* If so many samples in Ruby code give no name, its objects are laid out another way. */
enum { ENOUGH_SAMPLES = 100 };

/* The interpreter's tables are ready once the dynamic linker is done. */
enum { MOST_SEARCHES = 10 };

struct state {
    struct ruby_reader reader;
    struct slow_paths slow_paths;
    unsigned searches;
    char title[64];
};

/* The rb_yjit_ functions that are not listed are helpers, which compiled code calls. */
static const struct state_pattern symbol_states[] = {
    {"gc_writebarrier*", CPU_RUNTIME},
    {"gc_start*", CPU_GC},
    {"gc_rest*", CPU_GC},
    {"gc_continue*", CPU_GC},
    {"gc_mark*", CPU_GC},
    {"gc_sweep*", CPU_GC},
    {"gc_compact*", CPU_GC},
    {"garbage_collect*", CPU_GC},
    {"[yz]jit::stats::*", CPU_RUNTIME},
    {"zjit::profile::*", CPU_RUNTIME},
    {"*[yz]jit::*", CPU_COMPILER},
    {"rb_[yz]jit_compile_iseq", CPU_COMPILER},
    {"rb_[yz]jit_iseq_gen_entry_point", CPU_COMPILER},
    {0}};

static struct module *ruby_module(struct target *target)
{
    struct module *module = target_module_exporting(target, "ruby_vm_at_exit");
    return module_export(module, "ruby_api_version") ? module : NULL;
}

static bool recognise(struct target *target)
{
    return ruby_module(target);
}

static bool is_ready(const struct state *state)
{
    return state->reader.interpreter.opcode_count > 0;
}

static void search(struct state *state)
{
    struct ruby_reader *reader = &state->reader;
    struct ruby *ruby = &reader->ruby;
    uint32_t version[2];
    ruby->module = ruby_module(ruby->target);
    target_read(ruby->target, module_export(ruby->module, "ruby_api_version"), version,
                sizeof version);
    ruby->layout = ruby_layout_of((int)(version[0] % 100 * 100 + version[1] % 100));
    if (!ruby->layout)
        return;

    ruby_interpreter_find(&reader->interpreter, ruby);
    if (!is_ready(state))
        return;
    ruby_index_open(&reader->index, ruby);
    ruby_jit_open(&reader->jit, ruby, &reader->interpreter);
}

static void poll_reader(void *data)
{
    struct state *state = data;
    struct ruby_reader *reader = &state->reader;
    if (!is_ready(state) && state->searches < MOST_SEARCHES) {
        state->searches++;
        search(state);
    }
    if (is_ready(state))
        ruby_jit_poll(&reader->jit, &reader->ruby);
    /* The adapter may interrupt a call as soon as it is loaded, so this cannot await a refresh. */
    reader->has_adapter = target_module_named(reader->ruby.target, "jittop_adapter.so");
}

static void *open_reader(struct target *target, const struct watch_status *status)
{
    (void)status;
    struct state *state = allocate(1, sizeof *state);
    state->reader.ruby.target = target;
    state->reader.roles = ADDRESS_MAP(struct symbol_role);
    ruby_slow_paths_open(&state->slow_paths);
    ruby_explain_jit(NULL);
    poll_reader(state);
    return state;
}

static void close_reader(void *data)
{
    struct state *state = data;
    ruby_slow_paths_close(&state->slow_paths);
    ruby_jit_close(&state->reader.jit);
    ruby_index_close(&state->reader.index);
    ruby_methods_close(&state->reader.methods);
    address_map_clear(&state->reader.roles);
    free(state);
}

static const char *title(void *data)
{
    struct state *state = data;
    const struct ruby *ruby = &state->reader.ruby;
    const struct jit *jit = state->reader.jit.jit;
    char version[16];
    target_string(ruby->target, module_export(ruby->module, "ruby_version"), version,
                  sizeof version);
    snprintf(state->title, sizeof state->title, "Ruby%s%s%s%s", *version ? " " : "", version,
             jit ? " " : "", jit ? jit->name : "");
    return state->title;
}

static void refresh(void *data)
{
    struct state *state = data;
    struct ruby_reader *reader = &state->reader;
    if (is_ready(state))
        ruby_jit_refresh(&reader->jit, &reader->ruby, &reader->interpreter);
    bool is_foreign = is_ready(state)
                          ? reader->samples_in_vm >= ENOUGH_SAMPLES && !reader->samples_named
                          : !reader->ruby.layout || state->searches == MOST_SEARCHES;
    jittop_note("jittop.cpu", is_foreign ? "No functions: this Ruby is laid out otherwise than "
                                           "3.1 to 4.0, which jittop knows."
                                         : NULL);
}

static void resolve(void *data, const struct sample *sample, struct cpu_labels *labels)
{
    struct state *state = data;
    struct ruby_sample found;
    if (is_ready(state)) {
        ruby_sample_label(&state->reader, sample, &found, labels);
        ruby_slow_paths_add(&state->slow_paths, &state->reader, sample, &found, labels);
        return;
    }
    /* Without the interpreter's bounds, native code that has no name may be part of it. */
    bool is_under_jit = unwind_to_vm(sample, NULL, NULL, &found.native);
    if (is_under_jit && !found.native.count)
        labels->state = CPU_COMPILED;
    else if (found.native.state != CPU_RUNTIME)
        labels->state = found.native.state;
    labels->symbol = found.native.count ? found.native.calls[0].symbol : NULL;
}

const struct vm_reader ruby_reader = {
    .name = "Ruby",
    .stack_size = 12 << 10, /* The matcher of regular expressions alone takes 8 KB. */
    .symbol_states = symbol_states,
    .recognise = recognise,
    .open = open_reader,
    .close = close_reader,
    .title = title,
    .poll = poll_reader,
    .refresh = refresh,
    .resolve = resolve,
};
