/* Reads CRuby from outside, for the probe. */
#include "agent/probe/kit/clock.h"
#include "evidence.h"
#include "listing.h"
#include "objects/values.h"
#include "tables/explain.h"
#include "waits.h"

#include <stdio.h>
#include <stdlib.h>

/* If so many samples in Ruby code give no name, its objects are laid out another way. */
enum { ENOUGH_SAMPLES = 100 };

struct state {
    struct walker walker;
    struct causes causes;
    struct witness witness;
    uint64_t opened_at, searched_at;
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
    return state->walker.ruby.symbols != 0;
}

/* Each step waits for Ruby to have booted that far. */
static void search(struct walker *walker)
{
    struct ruby *ruby = &walker->ruby;
    uint32_t version[2];
    ruby->module = ruby_module(ruby->target);
    target_read(ruby->target, module_export(ruby->module, "ruby_api_version"), version,
                sizeof version);
    if (!ruby->layout &&
        !(ruby->layout = ruby_layout_of((int)(version[0] % 100 * 100 + version[1] % 100))))
        return;
    if (!ruby->vm)
        ruby_threads_open(&walker->threads, ruby);
    if (ruby->vm && !walker->interpreter.opcode_count)
        ruby_interpreter_find(&walker->interpreter, ruby);
    if (walker->interpreter.opcode_count)
        ruby_find_symbols(ruby);
    if (ruby->symbols)
        ruby_jit_open(&walker->jit, ruby, &walker->interpreter);
}

/* The searches for a Ruby that is not known become ever rarer. */
static void poll_reader(void *data)
{
    struct state *state = data;
    struct ruby *ruby = &state->walker.ruby;
    ruby->now = probe_now();
    if (!is_ready(state) && ruby->now - state->searched_at >= (ruby->now - state->opened_at) / 4) {
        state->searched_at = ruby->now;
        search(&state->walker);
    }
    if (is_ready(state))
        ruby_jit_poll(&state->walker.jit, ruby);
}

static void *open_reader(struct target *target, const struct watch_status *status)
{
    (void)status;
    struct state *state = xcalloc(1, sizeof *state);
    struct walker *walker = &state->walker;
    walker->ruby = (struct ruby){.target = target, .store = target_store(target)};
    ruby_functions_open(&walker->functions, &walker->ruby);
    ruby_regexps_open(&walker->regexps, &walker->ruby);
    ruby_places_open(&walker->places, &walker->ruby, &walker->jit);
    ruby_causes_open(&state->causes, walker);
    ruby_witness_open(&state->witness, &state->causes);
    ruby_explain_jit(&ruby_any_jit);
    state->opened_at = probe_now();
    poll_reader(state);
    return state;
}

static void close_reader(void *data)
{
    struct state *state = data;
    ruby_jit_close(&state->walker.jit);
    ruby_threads_close(&state->walker.threads);
    ranges_clear(&state->walker.functions.by_code);
    free(state);
}

static const char *title(void *data)
{
    struct state *state = data;
    const struct ruby *ruby = &state->walker.ruby;
    const struct jit *jit = state->walker.jit.jit;
    char version[16];
    target_string(ruby->target, module_export(ruby->module, "ruby_version"), version,
                  sizeof version);
    snprintf(state->title, sizeof state->title, "Ruby%s%s%s%s", *version ? " " : "", version,
             jit ? " " : "", jit ? jit->name : "");
    return state->title;
}

/* A process that is starting or has ended tells nothing of how its Ruby is laid out. */
static void refresh(void *data)
{
    struct state *state = data;
    struct walker *walker = &state->walker;
    if (!target_u32(walker->ruby.target, module_export(walker->ruby.module, "ruby_api_version")))
        return;
    if (is_ready(state))
        ruby_jit_refresh(&walker->jit, &walker->ruby, &walker->interpreter);
    bool is_foreign = is_ready(state)
                          ? walker->samples_in_vm >= ENOUGH_SAMPLES && !walker->samples_named
                          : !walker->ruby.layout || state->searched_at - state->opened_at > SECOND;
    jittop_note("jittop.cpu", is_foreign ? "No functions: this Ruby is laid out otherwise than "
                                           "3.1 to 4.0, which jittop knows."
                                         : NULL);
}

static void capture(const void *data, const struct sample *sample, struct capture *copies)
{
    ruby_capture(&((const struct state *)data)->walker.threads, sample, copies);
}

/* Without the interpreter's bounds, native code that has no name may be part of it. */
static void walk(void *data, const struct sample *sample, struct stack *stack)
{
    struct state *state = data;
    if (is_ready(state)) {
        ruby_walk(&state->walker, sample, stack);
        return;
    }
    bool is_compiled = stack_unwind_to_vm(stack, sample, NULL, NULL) && !stack->native.count;
    stack->state = is_compiled                   ? CPU_COMPILED
                   : stack->state == CPU_RUNTIME ? CPU_UNKNOWN
                                                 : stack->state;
    stack->is_whole = false;
}

static const char *thread_name(void *data, pid_t tid)
{
    struct state *state = data;
    return is_ready(state) ? ruby_thread_name(&state->walker, tid) : NULL;
}

static const struct cause *classify(void *data, const struct sample *sample,
                                    const struct stack *stack)
{
    (void)sample;
    struct state *state = data;
    enum ruby_cause cause = is_ready(state) ? ruby_classify(&state->causes, stack) : NO_CAUSE;
    if (cause)
        ruby_witness(&state->witness, stack, cause);
    return cause ? &ruby_cause_rows[cause] : NULL;
}

static void explain(void *data, const struct sample *sample, const struct stack *stack,
                    const struct cause *cause, struct evidence *evidence)
{
    ruby_explain(&((struct state *)data)->witness, sample, stack,
                 (enum ruby_cause)(cause - ruby_cause_rows), evidence);
}

static void explain_wait(void *data, const struct sample *sample, const struct stack *stack,
                         struct wait *wait)
{
    ruby_explain_wait(&((struct state *)data)->walker, sample, stack, wait);
}

static bool list_code(void *data, const struct stack *stack, struct listing *listing)
{
    return ruby_list_code(&((struct state *)data)->walker, stack, listing);
}

const struct vm_reader ruby_reader = {
    .name = "Ruby",
    .jit_options = "--jit|--[yzrm]jit*|--enable[-=]*jit|--disable[-=]*jit",
    .stack_size = 12 << 10, /* The matcher of regular expressions alone takes 8 KB. */
    .poll_ms = 250,         /* Each drain reads the hottest functions again. */
    .symbol_states = symbol_states,
    .recognise = recognise,
    .open = open_reader,
    .close = close_reader,
    .title = title,
    .poll = poll_reader,
    .refresh = refresh,
    .capture = capture,
    .walk = walk,
    .thread_name = thread_name,
    .classify = classify,
    .explain = explain,
    .explain_wait = explain_wait,
    .list_code = list_code,
};
