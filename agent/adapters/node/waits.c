#include "agent/adapters/node/waits.h"

#include "agent/adapters/common/declare.h"

#include <fnmatch.h>
#include <sys/syscall.h>

#define WORKER "WorkerThread"
#define ATOMICS_WAIT "Atomics.wait"

const struct wait_pattern node_wait_patterns[] = {
    {"node::SyncProcessRunner::*", WAIT_CHILD, "spawnSync"},
    {"*FutexEmulation::Wait*", WAIT_LOCK, ATOMICS_WAIT},
    {"uv_sleep", WAIT_SLEEP, NULL},
    {"uv__fs_work", WAIT_IO, NULL},
    {"uv__get*info_work", WAIT_IO, "DNS"},
    {"node::inspector::*[pP]ause*", WAIT_IDLE, "debugger"},
    /* The thread has only been taken off its CPU for V8's helpers to finish. */
    {"v8::platform::DefaultJob*", WAIT_CPU, "V8's helper threads"},
    {NULL, WAIT_IDLE, NULL},
};

static const struct {
    const char *pattern, *job;
} jobs[] = {
    {"node::worker::Worker::Run", WORKER},
    {"*PlatformWorkerThread*", "V8Worker"},
    {"*DelayedTaskScheduler*", "DelayedTaskScheduler"},
    {"*StartIoThreadMain*", "SignalInspector"},
    {"worker", "libuv-worker"},
};

const char *node_thread_job(const struct stack *stack)
{
    if (stack->count > 0)
        return WORKER;
    for (size_t call = stack->native.count; call-- > 0;) {
        const char *symbol = stack->native.calls[call].symbol;
        for (size_t i = 0; symbol && i < COUNT_OF(jobs); i++)
            if (fnmatch(jobs[i].pattern, symbol, 0) == 0)
                return jobs[i].job;
    }
    return NULL;
}

void node_name_job(struct stack *stack)
{
    for (size_t i = 0; i < stack->native.count && stack->state != CPU_RUNTIME; i++)
        if (stack->native.calls[i].state == stack->state)
            stack->symbol = stack->native.calls[i].symbol;
}

static bool has_own_frame(const struct stack *stack)
{
    for (size_t i = 0; i < stack->count; i++)
        if (stack->frames[i].function->is_own)
            return true;
    return false;
}

void node_explain_wait(const struct sample *sample, const struct stack *stack, bool is_main,
                       struct wait *wait)
{
    static const int arguments[] = SYSTEM_CALL_REGISTER_LIST;
    enum { FUTEX_TIMEOUT = 3 };
    if (!wait->symbol || strcmp(wait->symbol, ATOMICS_WAIT) != 0)
        return;
    /* A pool's worker waits for its next job in this way, and a program sleeps in it. */
    if (!is_main && stack->is_whole && !has_own_frame(stack))
        wait->kind = WAIT_IDLE;
    else if (wait->system_call == SYS_restart_syscall || /* Only a timed wait is restarted. */
             (wait->system_call == SYS_futex && sample->registers[arguments[FUTEX_TIMEOUT]]))
        wait->kind = WAIT_SLEEP;
}
