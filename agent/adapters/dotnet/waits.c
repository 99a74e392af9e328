#include "agent/adapters/dotnet/waits.h"

#include "agent/adapters/dotnet/dotnet.h"
#include "agent/adapters/dotnet/x86_64.h"
#include "agent/probe/target/namespace.h"

#include <fnmatch.h>
#include <sys/syscall.h>

const struct wait_pattern dotnet_wait_patterns[] = {
    {"*.LowLevelLifoSemaphore.*|*.GateThread.*|*.WaitThread.*|*.TimerQueue.TimerThread|*."
     "SocketAsyncEngine.EventLoop|"
     "*.HostingAbstractionsHostExtensions.Run|*.Heartbeat.TimerLoop|*.FileSystemWatcher.*|*."
     "BlockingCollection.*|*.ConsoleLoggerProcessor.*",
     WAIT_IDLE, NULL},
    {"System.Diagnostics.Process.WaitForExit*", WAIT_CHILD, NULL},
    {"System.Threading.Thread.Sleep*", WAIT_SLEEP, NULL},
    {"System.Threading.Monitor.*Enter*|System.Threading.Lock.*Enter*|*.ReaderWriterLockSlim.*"
     "Enter*",
     WAIT_LOCK, "monitor"},
    {"*.Task.SpinThenBlockingWait", WAIT_IO, "task"},
    {"System.Threading.Monitor.*Wait*|System.Threading.WaitHandle.Wait*|System.Threading.Thread."
     "Join*",
     WAIT_IDLE, NULL},
    {0}};

enum { MOST_HOLDERS = 4096 };

/* The runtime's AwareLock, which a monitor gets once threads contend for it. */
struct aware_lock {
    uint32_t state, recursion;
    uint64_t unread, holder;
    uint32_t users, index;
};

/* Gives the holder's id in its own namespace, or 0 unless this is a lock for which others wait. */
static pid_t holder_of(struct target *target, uint64_t address)
{
    enum { IS_HELD = 1, ONE_WAITER = 64 };
    struct aware_lock lock;
    bool is_lock = address && target_read(target, address, &lock, sizeof lock) &&
                   lock.state & IS_HELD && lock.state >= ONE_WAITER && lock.recursion &&
                   lock.index > INT32_MAX && lock.holder <= INT32_MAX;
    return is_lock ? (pid_t)lock.holder : 0;
}

/* A thread sleeps on an event of its own, but the runtime's frames keep the lock in a register. */
static pid_t find_holder(const struct layout *layout, const struct sample *sample,
                         const struct native_stack *native)
{
    struct native_frame frame = unwind_start(sample);
    pid_t holder = 0;
    for (size_t step = 1; !holder && step < native->count && unwind_step(sample, &frame); step++)
        for (size_t i = 0; !holder && native->calls[step].module == layout->module && i < REGISTERS;
             i++)
            holder = holder_of(layout->target, frame.registers[i]);
    return holder;
}

static pid_t outer_id(struct dotnet *dotnet, pid_t inner)
{
    pid_t *outer = address_map_add_within(&dotnet->holders, (uint64_t)inner, MOST_HOLDERS);
    return *outer = *outer ? *outer : target_outer_tid(dotnet->layout.target, inner);
}

void dotnet_explain_wait(void *state, const struct sample *sample, const struct stack *stack,
                         struct wait *wait)
{
    struct dotnet *dotnet = state;
    /* The main thread of most programs waits for their one asynchronous task, which is no trouble.
     */
    if (stack->count &&
        fnmatch("*.<Main>", stack->frames[stack->count - 1].function->name, 0) == 0 &&
        wait->symbol && strcmp(wait->symbol, "task") == 0)
        wait->kind = WAIT_IDLE;
    /* Thread.Sleep(Timeout.Infinite) only keeps the program alive. */
    if (wait->kind == WAIT_SLEEP && wait->system_call == SYS_futex &&
        !unwind_start(sample).registers[FUTEX_TIMEOUT_REGISTER])
        wait->kind = WAIT_IDLE;
    pid_t holder =
        wait->kind == WAIT_LOCK ? find_holder(&dotnet->layout, sample, &stack->native) : 0;
    if (holder)
        wait->holder = outer_id(dotnet, holder);
}
