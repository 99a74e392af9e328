/* Starting, stopping, resetting, forking and exiting. */
#include "agent/registry/registry.h"
#include "agent/server/sanitizer.h"
#include "agent/server/self.h"
#include "agent/server/server.h"
#include "agent/server/uv_guard.h"

#include <errno.h>
#include <jittop.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

/* Handlers for fork and exit take no argument, so the threads are found here. */
static struct agent {
    pthread_mutex_t lock; /* over a start or a stop */
    _Atomic pid_t owner;  /* the process whose server this is; 0 if there is none */
    struct server *server;
    bool is_server_joined; /* and so may be freed */
    bool has_exit_handler;
    struct callback_thread callbacks;
    struct uv_guard guard;
} agent = {.lock = PTHREAD_MUTEX_INITIALIZER, .callbacks = CALLBACK_THREAD_INITIALIZER};

/* What a host's thread gets back afterwards. New threads inherit the blocked signals. */
struct host_state {
    sigset_t signals;
    int cancel_state, error;
};

static struct host_state shield(void)
{
    struct host_state host = {.error = errno};
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &host.signals);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &host.cancel_state);
    return host;
}

static void unshield(const struct host_state *host)
{
    pthread_setcancelstate(host->cancel_state, NULL);
    pthread_sigmask(SIG_SETMASK, &host->signals, NULL);
    errno = host->error;
}

static void before_fork(void)
{
    pthread_mutex_lock(&agent.callbacks.lock);
}

static void in_parent(void)
{
    pthread_mutex_unlock(&agent.callbacks.lock);
}

/* The child has none of the server's descriptors, so it has nothing to close. */
static void in_child(void)
{
    agent.lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    agent.owner = 0;
    callback_thread_forget_thread(&agent.callbacks);
    uv_guard_before_reopening(&agent.guard);
}

static void in_child_after_libuv(void)
{
    uv_guard_after_reopening(&agent.guard);
}

static void add_fork_handlers(void)
{
    registry_unlock(registry_lock()); /* so that the registry's come first */
    pthread_atfork(before_fork, in_parent, in_child);
}

__attribute__((constructor)) static void initialise_once(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, add_fork_handlers);
}

/* Handlers run in a child in the order of their making: in_child, libuv's, then this one. */
static void prime(void *data)
{
    struct uv_guard *guard = data;
    sanitizer_look_away(true);
    guard->is_guarding =
        uv_guard_prime(guard) && pthread_atfork(NULL, NULL, in_child_after_libuv) == 0;
    sanitizer_look_away(false);
}

static bool prepare_libuv(void)
{
    if (!agent.guard.is_primed)
        callback_thread_run(&agent.callbacks, prime, &agent.guard);
    return agent.guard.is_primed;
}

/* A destructor runs before those of the libraries that it depends on. */
__attribute__((destructor)) static void before_libuv_ends(void)
{
    struct host_state host = shield();
    uv_guard_before_exit(&agent.guard);
    unshield(&host);
}

/* Call it with the lock. The server stays in memory until the next start. */
static void stop_threads(void)
{
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    agent.is_server_joined = server_stop(agent.server);
    callback_thread_stop(&agent.callbacks);
    agent.owner = 0;
    pthread_setcancelstate(cancel_state, NULL);
}

/* Hosts call exit from signal handlers, whatever those have interrupted. So this frees nothing,
 * and waits for no lock for long. */
static void at_exit(void)
{
    if (agent.owner != getpid()) /* also true of a child of vfork or clone */
        return;
    if (!registry_is_reachable() || !lock_within_a_second(&agent.lock)) {
        server_abandon(agent.server);
        return;
    }
    if (agent.owner)
        stop_threads();
    pthread_mutex_unlock(&agent.lock);
}

static int start(const char *vm_name)
{
    if (!agent.has_exit_handler && atexit(at_exit) != 0)
        return -ENOMEM;
    agent.has_exit_handler = true;
    if (agent.is_server_joined) {
        server_free(agent.server);
        agent.server = NULL;
        agent.is_server_joined = false;
    }
    struct registry *registry = registry_lock();
    struct server_options options = {vm_name, registry->fork_time, agent.server, &agent.callbacks,
                                     prepare_libuv};
    registry_unlock(registry);

    int error = callback_thread_start(&agent.callbacks);
    if (!error && (error = server_start(&agent.server, &options)))
        callback_thread_stop(&agent.callbacks);
    if (!error)
        agent.owner = getpid();
    return error;
}

int jittop_start(const char *vm_name)
{
    initialise_once();
    struct host_state host = shield();
    pthread_mutex_lock(&agent.lock);
    int error = agent.owner ? 0 : start(vm_name ? vm_name : "");
    pthread_mutex_unlock(&agent.lock);
    unshield(&host);
    return error;
}

static void unbind(const void *base)
{
    struct registry *registry = registry_lock();
    inputs_unbind(&registry->inputs, &registry->cells, base);
    registry_unlock(registry);
}

void jittop_stop(void)
{
    int error = errno;
    pthread_mutex_lock(&agent.lock);
    if (agent.owner == getpid())
        stop_threads();
    pthread_mutex_unlock(&agent.lock);
    callback_thread_remove(&agent.callbacks, NULL, true);
    unbind(NULL);
    errno = error;
}

void jittop_reset(void)
{
    uint64_t usage[USAGES];
    struct registry *registry = registry_lock();
    if (self_usage(usage))
        registry_set_usage(registry, usage);
    inputs_fold(&registry->inputs, &registry->cells);
    cells_reset(&registry->cells);
    registry_unlock(registry);
}

int jittop_on_sample(uint64_t (*refresh)(void *data), void *data)
{
    initialise_once();
    return refresh ? callback_thread_add(&agent.callbacks, refresh, data) : -EINVAL;
}

void jittop_unbind(const void *counts)
{
    callback_thread_remove(&agent.callbacks, counts, false);
    if (counts)
        unbind(counts);
}
