#include "agent/probe/waiting/calls.h"

#include "agent/probe/kit/patterns.h"

#include <linux/futex.h>
#include <stdlib.h>
#include <sys/syscall.h>

enum { MATCHED_FRAMES = 16, MOST_NAMES = 8192 };

const char unknown_condition[] = "condition";

#define CALL(name, kind)                                                                           \
    {                                                                                              \
        SYS_##name, #name, kind                                                                    \
    }

/* A call that is not here is taken for I/O, as nearly all that can block are. */
static const struct call {
    long number;
    const char *name;
    enum wait_kind kind;
} calls[] = {
    {-1, "page fault", WAIT_IO},
    CALL(futex, WAIT_LOCK),
    CALL(flock, WAIT_LOCK),
    CALL(fcntl, WAIT_LOCK),
    CALL(semop, WAIT_LOCK),
    CALL(semtimedop, WAIT_LOCK),
    CALL(mmap, WAIT_LOCK),
    CALL(munmap, WAIT_LOCK),
    CALL(mprotect, WAIT_LOCK),
    CALL(madvise, WAIT_LOCK),
    CALL(nanosleep, WAIT_SLEEP),
    CALL(clock_nanosleep, WAIT_SLEEP),
    CALL(restart_syscall, WAIT_SLEEP),
    CALL(wait4, WAIT_CHILD),
    CALL(waitid, WAIT_CHILD),
    CALL(vfork, WAIT_CHILD),
    CALL(clone, WAIT_CHILD),
    CALL(clone3, WAIT_CHILD),
    CALL(epoll_wait, WAIT_IDLE),
    CALL(epoll_pwait, WAIT_IDLE),
    CALL(epoll_pwait2, WAIT_IDLE),
    CALL(io_uring_enter, WAIT_IDLE),
    CALL(accept, WAIT_IDLE),
    CALL(accept4, WAIT_IDLE),
    CALL(pause, WAIT_IDLE),
    CALL(rt_sigsuspend, WAIT_IDLE),
    CALL(rt_sigtimedwait, WAIT_IDLE),
    CALL(poll, WAIT_IO),
    CALL(ppoll, WAIT_IO),
    CALL(select, WAIT_IO),
    CALL(pselect6, WAIT_IO),
    CALL(read, WAIT_IO),
    CALL(readv, WAIT_IO),
    CALL(pread64, WAIT_IO),
    CALL(write, WAIT_IO),
    CALL(writev, WAIT_IO),
    CALL(pwrite64, WAIT_IO),
    CALL(recvfrom, WAIT_IO),
    CALL(recvmsg, WAIT_IO),
    CALL(sendto, WAIT_IO),
    CALL(sendmsg, WAIT_IO),
    CALL(sendfile, WAIT_IO),
    CALL(connect, WAIT_IO),
    CALL(openat, WAIT_IO),
    CALL(fsync, WAIT_IO),
    CALL(fdatasync, WAIT_IO),
};

static struct wait wait_in(long number, const uint64_t *arguments)
{
    struct wait wait = {.system_call = number, .kind = WAIT_IO, .symbol = "system call"};
    for (const struct call *call = calls; call < calls + COUNT_OF(calls); call++)
        if (call->number == number) {
            wait.kind = call->kind;
            wait.symbol = call->name;
        }
    /* Waiting for no descriptor is an old way to sleep, and reading the input waits for work. */
    if (((number == SYS_poll || number == SYS_ppoll) && arguments[1] == 0) ||
        ((number == SYS_select || number == SYS_pselect6) && arguments[0] == 0))
        wait.kind = WAIT_SLEEP;
    if (number == SYS_futex && ((int)arguments[1] & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET)
        wait.symbol = unknown_condition;
    if (number == SYS_read && arguments[0] == 0)
        wait.kind = WAIT_IDLE;
    return wait;
}

/* The text is "running", or the call's number, its arguments unless that is -1, then SP and PC. */
bool call_parse(const char *text, struct wait *wait, uint64_t registers[REGISTERS])
{
    static const uint8_t argument_registers[] = SYSTEM_CALL_REGISTER_LIST;
    uint64_t arguments[COUNT_OF(argument_registers)] = {0};
    char *rest;
    long number = strtol(text, &rest, 10);
    if (rest == text)
        return false;
    for (size_t i = 0; number >= 0 && i < COUNT_OF(arguments); i++)
        registers[argument_registers[i]] = arguments[i] = strtoull(rest, &rest, 16);
    registers[SP] = strtoull(rest, &rest, 16);
    registers[PC] = strtoull(rest, &rest, 16);
    *wait = wait_in(number, arguments);
    return registers[SP] != 0;
}

struct wait_matcher wait_matcher_for(const struct wait_pattern *patterns)
{
    return (struct wait_matcher){patterns, ADDRESS_MAP(size_t)};
}

void wait_matcher_close(struct wait_matcher *matcher)
{
    address_map_clear(&matcher->rows);
}

/* Gives the first row that matches, or SIZE_MAX. */
static size_t row_of(struct wait_matcher *matcher, const char *name)
{
    if (!name)
        return SIZE_MAX;
    uint64_t key = hash_text(0, name);
    const size_t *known = address_map_find(&matcher->rows, key);
    if (known)
        return *known;
    size_t row = 0;
    while (matcher->patterns[row].pattern && !name_fits(matcher->patterns[row].pattern, name))
        row++;
    return *(size_t *)address_map_add_within(&matcher->rows, key, MOST_NAMES) =
               matcher->patterns[row].pattern ? row : SIZE_MAX;
}

void wait_correct(struct wait *wait, struct wait_matcher *matcher, const struct stack *stack)
{
    /* Without a frame, nothing tells a lock from a queue of work, which is far more likely. */
    if (!stack->count && (stack->is_whole || wait->system_call == SYS_futex))
        wait->kind = WAIT_IDLE;
    if (!matcher->patterns)
        return;
    size_t row = SIZE_MAX;
    for (size_t i = 0; i < stack->native.count; i++)
        row = smaller(row, row_of(matcher, stack->native.calls[i].symbol));
    for (size_t i = 0; i < smaller(stack->count, MATCHED_FRAMES); i++)
        row = smaller(row, row_of(matcher, stack->frames[i].function->name));
    if (row == SIZE_MAX)
        return;
    wait->kind = matcher->patterns[row].kind;
    wait->symbol = matcher->patterns[row].symbol ? matcher->patterns[row].symbol : wait->symbol;
}
