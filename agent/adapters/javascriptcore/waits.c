#include "waits.h"

#include "agent/adapters/common/declare.h"
#include "webkitgtk.h"

#include <sys/syscall.h>

/* The VM waits on a condition for all of these, so the system call does not tell them apart. */
const struct wait_pattern jsc_wait_patterns[] = {
    {"JSC::JSLock::*", WAIT_LOCK, "the VM's lock"},
    {"JSC::JSLockHolder::*", WAIT_LOCK, "the VM's lock"},
    {"JSC::WaiterListManager::waitSync", WAIT_LOCK, "Atomics.wait"},
    {"WTF::sleep", WAIT_SLEEP, "sleep"},
    {0}};

static bool is_event_loop(const char *symbol)
{
    static const char *const loops[] = {WEBKITGTK_EVENT_LOOPS};
    for (size_t i = 0; symbol && i < COUNT_OF(loops); i++)
        if (strcmp(symbol, loops[i]) == 0)
            return true;
    return false;
}

/* A thread that waits for the collector's threads is ready to go on, and no lock is at fault. */
void jsc_explain_wait(void *state, const struct sample *sample, const struct stack *stack,
                      struct wait *wait)
{
    static const int arguments[] = SYSTEM_CALL_REGISTER_LIST;
    enum { FUTEX_TIMEOUT = 3 };
    (void)state;
    if (stack->count && strcmp(stack->frames[0].function->name, "Atomics.wait") == 0 &&
        wait->system_call == SYS_futex && sample->registers[arguments[FUTEX_TIMEOUT]])
        wait->kind = WAIT_SLEEP;
    if (stack->count && stack->native.state == CPU_GC) {
        wait->kind = WAIT_CPU;
        wait->symbol = "garbage collector";
    }
    for (size_t i = 0; i < stack->native.count && !stack->count; i++)
        wait->is_event_loop |= is_event_loop(stack->native.calls[i].symbol);
}
