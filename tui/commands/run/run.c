/* jittop run: starts a command and follows every JIT in it, with or without the dashboard. */
#include "tui/commands/commands.h"

#include "tui/commands/run/console.h"
#include "tui/commands/run/inject.h"
#include "tui/commands/run/job.h"
#include "tui/commands/run/run_socket.h"
#include "tui/commands/viewer.h"
#include "tui/sources/discovery.h"
#include "tui/sources/files.h"
#include "tui/sources/problems.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CANNOT_EXECUTE = 126, NOT_FOUND = 127 }; /* as shells have them */

#define PATIENCE (2 * SECOND)

struct run {
    const struct options *options;
    struct viewer viewer;
    struct run_socket run_socket;
    char *marker; /* the NAME=VALUE that names the socket */
    struct console console;
    struct job job;
    int status;
    int fatal_signal;
    bool is_asked_to_stop;
};

/* Whatever reads a pipe, such as a pager, has a claim to the terminal too. */
static bool wants_dashboard(const struct options *options)
{
    if ((options->given & OPTION_BATCH) || is_pipe(STDOUT_FILENO))
        return false;
    for (int stream = 0; stream <= STDERR_FILENO; stream++)
        if (tcgetpgrp(stream) == getpgrp() ||
            (stream == STDOUT_FILENO && tcgetpgrp(stream) < 0 && isatty(stream)))
            return true;
    return false;
}

static void stop(struct run *run, int signal)
{
    console_give_back(&run->console);
    job_stop_along(&run->job, signal);
}

/* The dashboard goes on if someone has stopped only the command, to look at it. */
static void on_command_stopped(struct run *run)
{
    int signal = WSTOPSIG(run->job.status);
    if (signal == SIGSTOP && !run->is_asked_to_stop && console_shows_dashboard(&run->console))
        return;
    if ((signal != SIGTTIN && signal != SIGTTOU) || !job_bring_to_foreground(&run->job))
        stop(run, signal);
}

static void on_command_ended(struct run *run)
{
    int status = run->job.status;
    run->fatal_signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    run->status = run->fatal_signal ? STATUS_KILLED + run->fatal_signal : WEXITSTATUS(status);
    run_socket_accept(&run->run_socket, &run->viewer.live);
    if (run->console.is_hidden && run->console.is_open)
        child_output_drain(&run->console.output);
    if (run->viewer.live.last_stream == 0)
        console_close_dashboard(&run->console);
    else if (run->console.dashboard)
        dashboard_command_ended(run->console.dashboard, run->status);
}

static void check_command(struct run *run)
{
    while (job_has_changed(&run->job)) {
        if (run->job.pid)
            on_command_stopped(run);
        else
            on_command_ended(run);
    }
}

static void take_signal(struct run *run, const struct signalfd_siginfo *signal)
{
    uint32_t number = signal->ssi_signo;
    console_signal(&run->console, number);
    job_pass_on(&run->job, signal);
    if (number == SIGCHLD)
        check_command(run);
    else if (number == SIGTSTP && !run->job.pid && run->console.dashboard)
        stop(run, SIGTSTP);
    else if (number == SIGTSTP || number == SIGCONT)
        run->is_asked_to_stop = number == SIGTSTP;
    else if (signal_ends_program(number) && number != SIGUSR1 && number != SIGUSR2)
        console_close_dashboard(&run->console);
}

static void admit_waiting(void *data)
{
    struct run *run = data;
    run_socket_accept(&run->run_socket, &run->viewer.live);
}

static void follow(struct run *run)
{
    run->viewer.live.admit_waiting = admit_waiting;
    run->viewer.live.admit_data = run;
    discovery_follow(&run->viewer.live, run->job.pid);
    while (run->job.pid || run->console.dashboard) {
        if (run->console.is_open)
            console_turn(&run->console, run->job.pid != 0);
        else
            events_wait(&run->viewer.events, NEVER);
        if (run->run_socket.watch.is_ready)
            admit_waiting(run);
        for (struct signalfd_siginfo signal; events_next_signal(&run->viewer.events, &signal);)
            take_signal(run, &signal);
        if (run->job.watch.is_ready)
            check_command(run);
        job_bring_to_foreground(&run->job);
    }
    console_close(&run->console);
    /* What has ended is read to its end, and what lives on gives its values of this moment. */
    admit_waiting(run);
    for (int interruption = 0; !interruption;) {
        bool is_crowded = !live_has_room(&run->viewer.live);
        interruption = live_await_fresh_samples(&run->viewer.live, PATIENCE);
        if (!is_crowded || !run_socket_accept(&run->run_socket, &run->viewer.live))
            break;
    }
}

static bool prepare(struct run *run)
{
    const struct options *options = run->options;
    variable_names names = {0};
    bool is_ready =
        inject_adapters(options, &names) && run_socket_open(&run->run_socket, &run->viewer.events);
    variable_names_free(&names);
    if (!is_ready)
        return false;
    setenv(RUN_VARIABLE, run->run_socket.address.sun_path, true);
    run->marker = xasprintf(RUN_VARIABLE "=%s", run->run_socket.address.sun_path);
    discovery_open(&run->viewer.live,
                   &(struct discovery_setup){.cpu_hz = options->cpu_hz, .run_marker = run->marker});
    events_take_all_signals(&run->viewer.events);
    if (wants_dashboard(options)) {
        struct dashboard_setup setup = dashboard_setup_of(options, &run->viewer.events);
        setup.live = &run->viewer.live;
        console_open(&run->console, setup);
    }
    run->job =
        (struct job){.words = options->operands,
                     .has_no_standard_output = options->record && strcmp(options->record, "-") == 0,
                     .terminal = run->console.is_open ? &run->console.output : NULL};
    return true;
}

static uint64_t nanoseconds_of(struct timeval time)
{
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_usec * 1000;
}

/* Returns whether the command ran. */
static bool execute(struct run *run)
{
    if (!prepare(run))
        return false;
    int error = job_start(&run->job, &run->viewer.events);
    if (!error)
        follow(run);
    job_close(&run->job);
    live_note_spent(&run->viewer.live, nanoseconds_of(run->job.usage.ru_utime) +
                                           nanoseconds_of(run->job.usage.ru_stime));
    console_close(&run->console);
    discovery_close(&run->viewer.live);
    free(run->marker);
    if (error)
        run->status = error == ENOENT ? NOT_FOUND : CANNOT_EXECUTE;
    return !error || complain("cannot run %s: %s", run->options->operands[0], strerror(error));
}

static bool conclude(struct run *run, struct report_file *file)
{
    const struct options *options = run->options;
    const struct session *session = &run->viewer.live.session;
    if (session->processes.count == 0)
        complain("no agent appeared in %s or its children, and no JIT ran long enough to be "
                 "sampled; \"man jittop\" lists the VMs",
                 options->operands[0]);
    else
        check_sort(options, session);
    live_explain(&run->viewer.live);
    session_mark(&run->viewer.live.session, false); /* A reset by key was the dashboard's own. */
    return write_report(&run->viewer.live.sources, options, file, false);
}

int command_run(const struct options *options)
{
    struct run run = {.options = options, .status = STATUS_FAILED, .run_socket.socket = -1};
    viewer_open(&run.viewer, options);
    bool can_record =
        !options->record || recording_file_create(&run.viewer.live.recording, options->record,
                                                  options->given & OPTION_FORCE);
    struct report_file file = {0};
    bool has_run = can_record &&
                   report_file_open(&file, options, stderr,
                                    options->record ? &run.viewer.live.recording : NULL) &&
                   execute(&run);
    if (!has_run)
        recording_file_discard(&run.viewer.live.recording);
    events_unwatch(&run.run_socket.watch);
    bool went_well = viewer_close(&run.viewer);
    run_socket_close(&run.run_socket);

    went_well &= has_run && conclude(&run, &file);
    report_file_close(&file);
    live_free(&run.viewer.live);
    if (run.fatal_signal)
        die_of_signal(run.fatal_signal);
    return run.status == STATUS_OK && !went_well ? STATUS_FAILED : run.status;
}
