/* Decides whether this Node can be watched from inside, and connects V8's callbacks. Those carry no
 * pointer of ours, so this file holds the adapter's state.
 *
 * Each isolate, of which a worker thread has its own, opens the log as it starts. That is how the
 * adapter learns of it. A deoptimisation then arrives on the isolate's thread in three steps: a
 * line in the log, an event once the interpreter's frames are made, and the closing of the trace.
 * While V8's CPU profiler runs the log is silent, and a line in the trace stands in for it.
 */
#include "agent/adapters/node/inside/adapter.h"

#include "agent/adapters/common/mode.h"
#include "agent/adapters/node/explain.h"
#include "agent/adapters/node/inside/compiles.h"
#include "agent/adapters/node/inside/conflicts.h"
#include "agent/adapters/node/inside/flags.h"
#include "agent/adapters/node/inside/streams.h"
#include "agent/adapters/node/rules.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

#define LOG_PATH "/dev/null/jittop-log"
#define TRACE_PATH "/dev/null/jittop-trace"

static struct {
    struct api api;
    struct heap heap;
    struct flags flags;
    struct streams streams;
    struct sites sites;
    pthread_once_t start;
    atomic_bool is_started;
    atomic_flag has_opcodes;
    size_t opcode_count;
    atomic_uint traces_opened;
} adapter = {.start = PTHREAD_ONCE_INIT, .has_opcodes = ATOMIC_FLAG_INIT};

static _Thread_local struct {
    struct isolate *new_isolate; /* one that has yet to get its callbacks */
    bool is_listing;             /* V8 is telling of the code that it started with. */
    bool has_exit;
    bool has_line; /* since the trace was last closed */
    struct site exit;
} thread;

static void finish_exit(void)
{
    if (!thread.has_exit)
        return;
    thread.has_exit = false;
    flags_want_timer_events(&adapter.flags, false);
    sites_count(&adapter.sites, &thread.exit);
}

static void on_event(const char *name, int status)
{
    (void)status;
    if (thread.has_exit && strcmp(name, "V8.DeoptimizeCode") == 0) {
        sites_resume(&adapter.sites, (uintptr_t)__builtin_frame_address(0), &thread.exit);
        finish_exit();
    }
}

static void on_code(const struct code_event *event)
{
    if (event->type == CODE_ADDED && thread.is_listing)
        compiles_learn_opcode(&adapter.sites, event, &adapter.opcode_count);
    else if (event->type == CODE_ADDED)
        compiles_add_code(&adapter.sites, event);
}

static void install_callbacks(struct isolate *isolate, void *unused)
{
    (void)unused;
    adapter.api.set_event_logger(isolate, on_event);
    adapter.api.set_histogram_adder(isolate, compiles_add_time);
    adapter.api.set_histogram_maker(isolate, compiles_find_timer);
    thread.is_listing = !atomic_flag_test_and_set(&adapter.has_opcodes);
    adapter.api.set_code_handler(isolate, thread.is_listing, on_code);
    thread.is_listing = false;
}

/* An interrupt is the first moment at which V8 may safely list its heap. */
static void before_call(struct isolate *isolate)
{
    if (thread.new_isolate == isolate) {
        thread.new_isolate = NULL;
        adapter.api.request_interrupt(isolate, install_callbacks, NULL);
    }
}

static void begin_exit(const struct deopt *deopt)
{
    finish_exit();
    sites_describe(&adapter.sites, deopt, &thread.exit);
    thread.has_exit = deopt->kind != INVALIDATED;
    if (thread.has_exit)
        flags_want_timer_events(&adapter.flags, true);
    else
        sites_count(&adapter.sites, &thread.exit);
}

static void on_line(char *line)
{
    struct deopt deopt;
    thread.has_line = true;
    if (deopt_parse(line, &deopt)) {
        begin_exit(&deopt);
    } else if (!thread.has_exit && deopt_parse_bailout(line, &deopt)) {
        begin_exit(&deopt);
        if (deopt.function)
            jittop_note("exits", "While a profiler of V8 ran, such as --cpu-prof, deoptimisations "
                                 "were counted without their line, and invalidations not at all.");
    } else if (strncmp(line, "heap-available,", strlen("heap-available,")) == 0) {
        thread.new_isolate = adapter.api.current_isolate();
        if (thread.new_isolate)
            adapter.api.before_each_call(thread.new_isolate, before_call);
    }
}

/* Node 26 opens the trace for each deoptimisation, but writes to it only for --trace-deopt. */
static void on_trace_closed(bool is_written)
{
    if (adapter.is_started && !is_written && !thread.has_line)
        jittop_note("exits", "While a profiler of V8 ran, such as --cpu-prof, deoptimisations "
                             "were not counted. With --trace-deopt they are.");
    thread.has_line = false;
    finish_exit();
}

/* By the first isolate, Node has started V8 and has set up libuv, which the agent shares. */
static void start(void)
{
    char name[48];
    flags_check_frozen(&adapter.flags);
    own_memory_forget(&adapter.sites.memory);
    node_name_vm(name, sizeof name, &adapter.heap, (uintptr_t)dlsym(RTLD_DEFAULT, VERSIONS_SYMBOL));
    node_explain();
    node_add_rules();
    node_explain_inside();
    jittop_on_sample(sites_publish, &adapter.sites);
    jittop_start(name);
    adapter.is_started = true;
}

static FILE *open_stream(const char *path)
{
    if (strcmp(path, TRACE_PATH) == 0) {
        adapter.traces_opened++;
        return streams_open_trace(&adapter.streams);
    }
    if (strcmp(path, LOG_PATH) != 0)
        return NULL;
    pthread_once(&adapter.start, start);
    return streams_open_log(&adapter.streams);
}

/* Another library may stand in for fopen too, and not pass our names on. */
static bool reaches_us(const char *opener)
{
    FILE *(*open_file)(const char *path, const char *mode) = dlsym(RTLD_DEFAULT, opener);
    unsigned before = adapter.traces_opened;
    FILE *stream = open_file ? open_file(TRACE_PATH, "ab") : NULL;
    bool is_ours =
        stream && adapter.traces_opened > before && fileno(stream) == adapter.streams.descriptor;
    if (stream)
        fclose(stream);
    return is_ours;
}

static bool is_watchable(void)
{
    const struct layout *layout = &adapter.heap.layout;
    return mode_from_environment() != MODE_LIGHT && api_find(&adapter.api) &&
           api_open_heap(&adapter.heap, &adapter.sites.memory) &&
           layout->release >= V8_OF_NODE_20 && layout->release <= V8_NEWEST_KNOWN &&
           flags_open(&adapter.flags, &adapter.api) && !process_has_conflict(&adapter.flags);
}

void jittop_node_attach(stream_opener **opener)
{
    int saved_errno = errno;
    adapter.streams.on_line = on_line;
    adapter.streams.on_trace_closed = on_trace_closed;
    sites_init(&adapter.sites, &adapter.heap);
    if (is_watchable() && streams_prepare(&adapter.streams)) {
        *opener = open_stream;
        if (!reaches_us("fopen") || !reaches_us("fopen64") ||
            !flags_set(&adapter.flags, LOG_PATH, TRACE_PATH)) {
            *opener = NULL;
            streams_abandon(&adapter.streams);
        }
        adapter.streams.wants_bailouts = adapter.flags.trace_deopt;
    }
    dlerror(); /* Our failed look-ups are not the program's. */
    errno = saved_errno;
}
