/* Decides what this JavaScriptCore can give, turns that on, and says what is missing. */
#include "adapter.h"

#include "../explain.h"
#include "agent/adapters/common/mode.h"
#include "agent/adapters/common/start.h"
#include "exits.h"
#include "library.h"
#include "log.h"
#include "sizes.h"

#include <jittop.h>
#include <pthread.h>
#include <stdio.h>

static struct {
    pthread_mutex_t lock;       /* guards setting up and starting */
    pthread_mutex_t sizes_lock; /* makes two threads that refresh the sizes take turns */
    bool has_sizes;
    struct library library;
    struct exits exits;
    struct log log;
    struct stream_table log_table;
} adapter = {.lock = PTHREAD_MUTEX_INITIALIZER,
             .sizes_lock = PTHREAD_MUTEX_INITIALIZER,
             .exits.lock = PTHREAD_MUTEX_INITIALIZER};

static void note_lack(const char *table, const char *what, const char *function)
{
    char text[256];
    snprintf(text, sizeof text, "No %s: this JavaScriptCore does not export %s.", what, function);
    jittop_note(table, text);
}

static void name_vm(const struct library *library, char *name, size_t size)
{
    if (library_lacks(library, FEATURE_VERSION))
        snprintf(name, size, "JavaScriptCore");
    else
        snprintf(name, size, "JavaScriptCore %u.%u.%u", library->major_version(),
                 library->minor_version(), library->micro_version());
}

static uint64_t refresh_sizes(void *library)
{
    pthread_mutex_lock(&adapter.sizes_lock);
    sizes_refresh(library);
    pthread_mutex_unlock(&adapter.sizes_lock);
    return 0;
}

/* Returns how much code there is already. */
static uint64_t watch_sizes(struct library *library)
{
    const char *lacking = library_lacks(library, FEATURE_SIZES);
    if (lacking) {
        note_lack("code", "code sizes", lacking);
        return 0;
    }
    struct sizes sizes = sizes_refresh(library);
    if (!sizes.profiles)
        jittop_note("code", "No code sizes: jittop cannot read this JavaScriptCore's statistics.");
    adapter.has_sizes = true;
    jittop_on_sample(refresh_sizes, library);
    return sizes.bytes;
}

static bool option_is_on(const struct library *library, const char *name)
{
    int value = 0;
    return library->get_option(name, &value) && value;
}

/* A message that we did not know would end up in the program's output. */
static bool log_is_familiar(const struct library *library)
{
    int value;
    return library->get_option("logJIT", &value) &&
           library->get_option("printEachOSRExit", &value) &&
           library_has_text(library, CODE_MESSAGE) &&
           library_has_text(library, CODE_RANGE_FORMAT) &&
           library_has_text(library, EXIT_MESSAGE) && library_has_text(library, EXIT_ID_PREFIX);
}

/* Older ones print an exit as several messages, which cannot be told from the program's own. */
static bool is_recent(const struct library *library)
{
    return !library_lacks(library, FEATURE_VERSION) &&
           (library->major_version() > 2 || library->minor_version() >= 48);
}

/* Going ahead despite one of these would crash the program or make it noisy. */
static const char *obstacle_to_exits(const struct library *library, bool has_code)
{
    if (!is_recent(library))
        return "No exits: they need JavaScriptCore 2.48 or later.";
    if (!option_is_on(library, "useJIT"))
        return "No exits: the JIT is off (JSC_useJIT).";
    if (has_code)
        return "No exits: JavaScriptCore had started before jittop could set its options.";
    if (!log_is_familiar(library))
        return "No exits: jittop cannot read this JavaScriptCore's log.";
    if (!library_has_address(library, library->get_log()))
        return "No exits: the program has taken over JavaScriptCore's log.";
    return NULL;
}

/* A user who has turned the log on pays for it anyway, and expects all of it. */
static bool take_log(const struct library *library)
{
    struct log *log = &adapter.log;
    adapter.log_table = library_stream_table(library, &log_methods);
    *log = (struct log){
        .stream = {&adapter.log_table},
        .original = library->get_log(),
        .methods = library_stream_methods(library, library->get_log()),
        .user_wants_code = option_is_on(library, "logJIT"),
        .user_wants_exits = option_is_on(library, "printEachOSRExit"),
    };
    if (!budget_open(&adapter.exits.budget, library,
                     mode_from_environment() == MODE_EXACT || log->user_wants_code ||
                         log->user_wants_exits))
        return false;
    jsc_explain_exits();
    adapter.exits.keeps_logging = log->user_wants_exits;
    log->listener = exits_listen(&adapter.exits, library);
    library->set_log(&(struct stream *){&log->stream});
    /* With this, the probe finds lines and inlined functions in optimised code too. */
    library->set_option("alwaysGeneratePCToCodeOriginMap", true);
    return true;
}

static void watch_exits(const struct library *library, bool has_code)
{
    const char *lacking = library_lacks(library, FEATURE_EXITS);
    if (lacking) {
        note_lack("exits", "exits", lacking);
        return;
    }
    const char *obstacle = obstacle_to_exits(library, has_code);
    if (obstacle) {
        jittop_note("exits", obstacle);
        return;
    }
    if ((lacking = library_lacks(library, FEATURE_OPCODES)))
        note_lack("exits", "opcodes", lacking);
    if (!take_log(library))
        jittop_note("exits", "No exits: in this JavaScriptCore, counting them could not be stopped "
                             "if it got costly. \"jittop run --exact\" counts them.");
}

/* A child counts from the values at the fork, so the sizes must be up to date by then. */
static void lock_for_fork(void)
{
    pthread_mutex_lock(&adapter.sizes_lock);
    if (adapter.has_sizes)
        sizes_refresh(&adapter.library);
    pthread_mutex_lock(&adapter.exits.lock);
}

static void unlock_after_fork(void)
{
    pthread_mutex_unlock(&adapter.exits.lock);
    pthread_mutex_unlock(&adapter.sizes_lock);
}

static void unlock_in_child(void)
{
    unlock_after_fork();
    budget_restart(&adapter.exits.budget);
    pthread_mutex_init(&adapter.lock, NULL);
}

static void set_up(struct library *library, void *initialize)
{
    pthread_atfork(lock_for_fork, unlock_after_fork, unlock_in_child);
    library_open(library, initialize);
    jsc_explain();

    bool has_code = library->begin_slot && watch_sizes(library) > 0;
    if (!library->begin_slot)
        jittop_note("exits",
                    "No exits: this JavaScriptCore's streams are not as jittop knows them.");
    else if (mode_from_environment() >= MODE_FULL)
        watch_exits(library, has_code);
    else
        jittop_note("exits", JSC_HOW_TO_COUNT_EXITS);

    char name[64];
    name_vm(library, name, sizeof name);
    agent_start(name);
}

void jittop_javascriptcore_attach(void *initialize, enum moment moment, void (*after_fork)(void))
{
    if (moment == BEFORE_MAIN && symbol_is_imported(INITIALIZE_SYMBOL))
        return; /* The loader will call again, at the better moment. */

    pthread_mutex_lock(&adapter.lock);
    if (!adapter.library.initialize) {
        pthread_atfork(NULL, NULL, after_fork);
        set_up(&adapter.library, initialize);
    }
    agent_follow_fork();
    pthread_mutex_unlock(&adapter.lock);
}
