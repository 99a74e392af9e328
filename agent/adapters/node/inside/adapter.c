/* Decides whether this Node can be watched from inside, and connects V8's callbacks. Those carry no
 * pointer of ours, so this file holds the adapter's state.
 *
 * Each isolate, of which a worker thread has its own, opens the log as it starts. That is how the
 * adapter learns of it. A deoptimisation then arrives on the isolate's thread in three steps: a
 * line in the log, an event once the interpreter's frames are made, and the closing of the trace.
 * While V8's CPU profiler runs the log is silent, and a line in the trace stands in for it.
 */
#include "agent/adapters/node/inside/adapter.h"

#include "agent/adapters/common/clock.h"
#include "agent/adapters/common/mode.h"
#include "agent/adapters/node/embedder.h"
#include "agent/adapters/node/inside/budget.h"
#include "agent/adapters/node/inside/compiles.h"
#include "agent/adapters/node/inside/conflicts.h"
#include "agent/adapters/node/inside/flags.h"
#include "agent/adapters/node/inside/sites.h"
#include "agent/adapters/node/inside/streams.h"
#include "agent/adapters/node/tables/help.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

#define TRACE_PATH "/dev/null/jittop-trace"

#define PAUSED "Counting would have slowed the program, so it was paused at times. "
#define EXACT "\"jittop run --exact\" counts all, whatever that costs."

/* These are the nanoseconds that V8 itself takes to tell of one event. */
enum { PRICE_OF_EXIT = 20000, PRICE_OF_CODE = 4000 };

static struct {
    struct api api;
    struct heap heap;
    struct flags flags;
    struct streams streams;
    struct sites sites;
    struct budget exit_budget, code_budget;
    bool is_exact;
    atomic_bool has_paused_exits, has_paused_code;
    pthread_once_t start;
    atomic_bool is_started;
    atomic_flag has_opcodes;
    atomic_uint traces_opened;
} adapter = {.start = PTHREAD_ONCE_INIT, .has_opcodes = ATOMIC_FLAG_INIT};

static _Thread_local struct {
    struct isolate *new_isolate; /* one that has yet to get its callbacks */
    bool is_listing;             /* V8 is telling of the code that it started with. */
    bool is_deaf;                /* to new code, or it soon will be */
    bool has_exit;
    bool has_line; /* since the trace was last closed */
    struct site exit;
    uint64_t began; /* the thread's CPU time at that exit */
} thread;

static uint64_t thread_time(void)
{
    return clock_nanoseconds(CLOCK_THREAD_CPUTIME_ID);
}

/* What takes longer is the first look at a large script, and V8 took far longer to parse that. */
static uint64_t time_since(uint64_t began)
{
    enum { LONGEST = 100000 };
    uint64_t time = thread_time() - began;
    return time < LONGEST ? time : LONGEST;
}

/* Under the user's own --trace-deopt, V8 tells of each one anyway. */
static void pay_for_exit(void)
{
    if (budget_spend(&adapter.exit_budget, PRICE_OF_EXIT + time_since(thread.began)) ||
        adapter.is_exact || *adapter.flags.trace_deopt ||
        !flags_log_deopts(&adapter.flags, false) ||
        atomic_exchange(&adapter.has_paused_exits, true))
        return;
    jittop_lower_bound("exits");
    jittop_lower_bound(INVALIDATED_TABLE);
    jittop_note("exits", PAUSED EXACT);
}

static void finish_exit(void)
{
    if (!thread.has_exit)
        return;
    thread.has_exit = false;
    flags_want_timer_events(&adapter.flags, false);
    sites_count(&adapter.sites, &thread.exit);
    pay_for_exit();
}

static void on_event(const char *name, int status)
{
    (void)status;
    if (thread.has_exit && strcmp(name, "V8.DeoptimizeCode") == 0) {
        sites_resume(&adapter.sites, (uintptr_t)__builtin_frame_address(0), &thread.exit);
        finish_exit();
    }
}

static void on_code(const struct code_event *event);

static void listen_to_code(struct isolate *isolate, void *unused)
{
    (void)unused;
    adapter.api.set_histogram_adder(isolate, compiles_add_time);
    adapter.api.set_histogram_maker(isolate, thread.is_deaf ? NULL : compiles_find_timer);
    adapter.api.set_code_handler(isolate, thread.is_listing, thread.is_deaf ? NULL : on_code);
}

/* V8 may be calling the handler, which is therefore changed at the next interrupt. */
static void set_deafness(bool is_deaf)
{
    if (thread.is_deaf == is_deaf || adapter.is_exact)
        return;
    thread.is_deaf = is_deaf;
    adapter.api.request_interrupt(adapter.api.current_isolate(), listen_to_code, NULL);
    if (atomic_exchange(&adapter.has_paused_code, true))
        return;
    jittop_lower_bound("code");
    jittop_lower_bound("timers");
    jittop_lower_bound(REOPTIMIZED_TABLE);
    jittop_note("code", PAUSED EXACT);
}

static void on_code(const struct code_event *event)
{
    if (event->type != CODE_ADDED)
        return;
    if (thread.is_listing) {
        compiles_learn_opcode(&adapter.sites.opcodes, event);
        return;
    }
    uint64_t cost = PRICE_OF_CODE;
    if (is_optimized(compiles_add_code(event))) {
        uint64_t began = thread_time();
        sites_add_code(&adapter.sites, (uintptr_t)event->start);
        cost += time_since(began);
    }
    if (!budget_spend(&adapter.code_budget, cost) && adapter.api.current_isolate())
        set_deafness(true);
}

static void install_callbacks(struct isolate *isolate, void *unused)
{
    adapter.api.set_event_logger(isolate, on_event);
    thread.is_listing = !atomic_flag_test_and_set(&adapter.has_opcodes);
    listen_to_code(isolate, unused);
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
    if (thread.is_deaf && budget_recover(&adapter.code_budget))
        set_deafness(false);
    thread.began = thread_time();
    sites_describe(&adapter.sites, deopt, &thread.exit);
    thread.has_exit = deopt->kind != INVALIDATED;
    if (thread.has_exit) {
        flags_want_timer_events(&adapter.flags, true);
    } else {
        sites_count(&adapter.sites, &thread.exit);
        pay_for_exit();
    }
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
    if (adapter.is_started && !adapter.has_paused_exits && !is_written && !thread.has_line)
        jittop_note("exits", "While a profiler of V8 ran, such as --cpu-prof, deoptimisations "
                             "were not counted. With --trace-deopt they are.");
    thread.has_line = false;
    finish_exit();
}

/* A log that was stopped is resumed only while somebody is looking. */
static uint64_t on_sample(void *sites)
{
    if (adapter.has_paused_exits && budget_recover(&adapter.exit_budget))
        flags_log_deopts(&adapter.flags, true);
    return sites_publish(sites);
}

/* By the first isolate, Node has started V8 and has set up libuv, which the agent shares. */
static void start(void)
{
    char name[48];
    flags_check_frozen(&adapter.flags);
    own_memory_forget(&adapter.sites.memory);
    node_name_vm(name, sizeof name, &adapter.heap, (uintptr_t)dlsym(RTLD_DEFAULT, VERSIONS_SYMBOL));
    v8_declare_inside();
    jittop_on_sample(on_sample, &adapter.sites);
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
    bool is_ours = stream && adapter.traces_opened > before &&
                   fileno(stream) == adapter.sites.memory.descriptor;
    if (stream)
        fclose(stream);
    return is_ours;
}

static bool is_watchable(void)
{
    const struct layout *layout = &adapter.heap.layout;
    return api_open_heap(&adapter.heap, &adapter.sites.memory) &&
           layout->release >= V8_OF_NODE_20 && layout->release <= V8_NEWEST_KNOWN &&
           flags_open(&adapter.flags, &adapter.api, &adapter.sites.memory) &&
           !process_has_conflict(&adapter.flags);
}

void jittop_node_attach(stream_opener **opener)
{
    int saved_errno = errno;
    adapter.streams.on_line = on_line;
    adapter.streams.on_trace_closed = on_trace_closed;
    sites_init(&adapter.sites, &adapter.heap);
    adapter.is_exact = mode_from_environment() == MODE_EXACT;
    adapter.streams.memory = &adapter.sites.memory;
    if (mode_from_environment() != MODE_LIGHT && api_find(&adapter.api) &&
        own_memory_open(&adapter.sites.memory)) {
        *opener = open_stream;
        if (!is_watchable() || !reaches_us("fopen") || !reaches_us("fopen64") ||
            !flags_set(&adapter.flags, LOG_PATH, TRACE_PATH)) {
            *opener = NULL;
            own_memory_close(&adapter.sites.memory);
        }
        adapter.streams.wants_bailouts = adapter.flags.trace_deopt;
    }
    dlerror(); /* Our failed look-ups are not the program's. */
    errno = saved_errno;
}
