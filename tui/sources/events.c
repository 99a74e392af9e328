#include "tui/sources/events.h"

#include "tui/base/program.h"
#include "tui/base/quantity.h"

#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

static const int ending_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2};

bool signal_ends_program(uint32_t number)
{
    for (size_t i = 0; i < COUNT_OF(ending_signals); i++)
        if ((uint32_t)ending_signals[i] == number)
            return true;
    return false;
}

static int open_signals(sigset_t *inherited_mask)
{
    sigset_t wanted;
    sigemptyset(&wanted);
    for (size_t i = 0; i < COUNT_OF(ending_signals); i++) {
        struct sigaction action;
        sigaction(ending_signals[i], NULL, &action);
        if (action.sa_handler != SIG_IGN) /* as nohup leaves it */
            sigaddset(&wanted, ending_signals[i]);
    }
    sigaddset(&wanted, SIGCHLD);
    sigaddset(&wanted, SIGWINCH);
    sigaddset(&wanted, SIGCONT);
    /* These two only become errors of the write that caused them. */
    sigaddset(&wanted, SIGPIPE);
    sigaddset(&wanted, SIGXFSZ);
    sigprocmask(SIG_BLOCK, &wanted, inherited_mask);
    return signalfd(-1, &wanted, SFD_CLOEXEC | SFD_NONBLOCK);
}

void events_open(struct events *events)
{
    *events = (struct events){0};
    struct rlimit *files = &events->inherited_files;
    getrlimit(RLIMIT_NOFILE, files);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){files->rlim_max, files->rlim_max});
    events->signals = open_signals(&events->inherited_mask);
    if (events->signals < 0 || uv_loop_init(&events->loop) != 0) {
        complain("there are too few free file descriptors; raise the limit with ulimit -n");
        exit(STATUS_FAILED);
    }
    uv_timer_init(&events->loop, &events->alarm);
    events_watch(events, &events->signal_watch, events->signals);
}

void events_take_all_signals(struct events *events)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE};
    sigset_t wanted;
    sigfillset(&wanted);
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        sigdelset(&wanted, faults[i]);
    sigprocmask(SIG_BLOCK, &wanted, NULL);
    signalfd(events->signals, &wanted, 0);
}

void die_of_signal(int number)
{
    sigset_t fatal;
    sigemptyset(&fatal);
    sigaddset(&fatal, number);
    fflush(NULL);
    prctl(PR_SET_DUMPABLE, 0);
    signal(number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &fatal, NULL);
    raise(number);
}

static void on_ready(uv_poll_t *poll, int status, int what)
{
    struct watch *watch = poll->data;
    watch->is_ready = true;
    watch->has_failed |= status < 0 || what == 0;
}

bool events_watch(struct events *events, struct watch *watch, int descriptor)
{
    *watch = (struct watch){0};
    if (uv_poll_init(&events->loop, &watch->poll, descriptor) != 0)
        return false;
    watch->poll.data = watch;
    uv_poll_start(&watch->poll, UV_READABLE, on_ready);
    return true;
}

void events_unwatch(struct watch *watch)
{
    if (watch->poll.data)
        uv_close((uv_handle_t *)&watch->poll, NULL);
    watch->poll.data = NULL;
    watch->is_ready = false;
}

void events_mute(struct watch *watch, bool is_muted)
{
    if (is_muted || watch->has_failed)
        uv_poll_stop(&watch->poll);
    else if (!uv_is_active((uv_handle_t *)&watch->poll))
        uv_poll_start(&watch->poll, UV_READABLE, on_ready);
}

/* Without this, an alarm that is already due would be followed by a wait without one. */
static void on_alarm(uv_timer_t *alarm)
{
    uv_stop(alarm->loop);
}

void events_wait(struct events *events, uint64_t deadline)
{
    uv_update_time(&events->loop);
    if (deadline != NEVER)
        uv_timer_start(&events->alarm, on_alarm,
                       (time_between(clock_now(), deadline) + MILLISECOND - 1) / MILLISECOND, 0);
    uv_run(&events->loop, UV_RUN_ONCE);
    uv_timer_stop(&events->alarm);
}

bool events_next_signal(struct events *events, struct signalfd_siginfo *signal)
{
    struct watch *watch = &events->signal_watch;
    watch->is_ready = watch->is_ready && read(events->signals, signal, sizeof *signal) > 0;
    return watch->is_ready;
}

int events_interruption(struct events *events)
{
    for (struct signalfd_siginfo signal; events_next_signal(events, &signal);) {
        if (signal_ends_program(signal.ssi_signo)) {
            events->was_interrupted = true;
            return (int)signal.ssi_signo;
        }
    }
    return 0;
}

void events_close(struct events *events)
{
    events_unwatch(&events->signal_watch);
    uv_close((uv_handle_t *)&events->alarm, NULL);
    uv_run(&events->loop, UV_RUN_DEFAULT);
    uv_loop_close(&events->loop);
    close(events->signals);

    /* What is left to do may be long, such as a report to a slow pipe, so let Ctrl-C end it. */
    sigaddset(&events->inherited_mask, SIGPIPE);
    sigaddset(&events->inherited_mask, SIGXFSZ);
    sigprocmask(SIG_SETMASK, &events->inherited_mask, NULL);
}
