/* jittop run: starts a command and follows every agent in it, with or without the dashboard. */
#include "tui/commands/commands.h"

#include "tui/commands/inject.h"
#include "tui/model/sample.h"
#include "tui/reports/report.h"
#include "tui/screen/dashboard.h"
#include "tui/sources/discovery.h"
#include "tui/sources/run_socket.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CANNOT_EXECUTE = 126, NOT_FOUND = 127 }; /* as shells have them */

struct run {
    const struct options *options;
    struct events events;
    struct live live;
    struct run_socket run_socket;
    struct child_output child_output;
    struct dashboard *dashboard;
    char *marker;
    pid_t child; /* 0 once it has ended */
    int status;
    bool was_interrupted;
};

/* Whatever reads a pipe, such as a pager, has a claim to the terminal too. */
static bool wants_dashboard(const struct options *options)
{
    struct stat output;
    if ((options->given & OPTION_BATCH) || (fstat(STDOUT_FILENO, &output) == 0 &&
                                            (S_ISFIFO(output.st_mode) || S_ISSOCK(output.st_mode))))
        return false;
    for (int stream = 0; stream <= STDERR_FILENO; stream++)
        if (tcgetpgrp(stream) == getpgrp() ||
            (stream == STDOUT_FILENO && tcgetpgrp(stream) < 0 && isatty(stream)))
            return true;
    return false;
}

static void close_dashboard(struct run *run)
{
    if (!run->dashboard)
        return;
    dashboard_close(run->dashboard);
    run->dashboard = NULL;
    live_pause(&run->live, false);
    child_output_release(&run->child_output);
}

/* Not uv_spawn, which would reset the signals that the command is meant to inherit as ignored.
 * Returns 0 or the errno of the exec. */
static int start_command(struct run *run)
{
    int report[2], error = 0;
    sighandler_t inherited = signal(SIGCHLD, SIG_DFL);
    if (pipe2(report, O_CLOEXEC) != 0 || (run->child = fork()) < 0)
        return errno;
    if (run->child == 0) {
        if (run->options->record && strcmp(run->options->record, "-") == 0)
            dup2(STDERR_FILENO, STDOUT_FILENO); /* or its output would ruin the recording */
        if (run->dashboard)
            child_output_redirect(&run->child_output);
        setrlimit(RLIMIT_NOFILE, &run->events.inherited_files);
        signal(SIGCHLD, inherited);
        sigprocmask(SIG_SETMASK, &run->events.inherited_mask, NULL);
        execvp(run->options->operands[0], run->options->operands);
        error = errno;
        _exit(write(report[1], &error, sizeof error) < 0 ? CANNOT_EXECUTE : NOT_FOUND);
    }
    close(report[1]);
    if (read(report[0], &error, sizeof error) > 0)
        waitpid(run->child, NULL, 0);
    close(report[0]);
    child_output_detach(&run->child_output);
    return error;
}

static void reap(struct run *run)
{
    int status;
    if (!run->child || waitpid(run->child, &status, WNOHANG) != run->child)
        return;
    run->child = 0;
    run->status = WIFEXITED(status) ? WEXITSTATUS(status) : STATUS_KILLED + WTERMSIG(status);
    run_socket_accept(&run->run_socket, &run->live);
    if (run->was_interrupted || run->live.last_stream == 0)
        close_dashboard(run);
    else if (run->dashboard)
        dashboard_command_ended(run->dashboard, run->status);
}

/* The terminal sends its signals to the whole process group, so the command has had those. */
static void take_signal(struct run *run, const struct signalfd_siginfo *signal)
{
    int number = (int)signal->ssi_signo;
    if (run->dashboard)
        dashboard_signal(run->dashboard, signal->ssi_signo);
    if (number == SIGCHLD)
        reap(run);
    if (!signal_ends_program(signal->ssi_signo))
        return;
    bool is_ours_alone =
        signal->ssi_code != SI_KERNEL || (number == SIGHUP && getsid(0) == getpid());
    if (run->child && is_ours_alone)
        kill(run->child, number);
    if (number != SIGUSR1 && number != SIGUSR2) {
        run->was_interrupted = true;
        close_dashboard(run);
    }
}

static void follow(struct run *run)
{
    while (run->child || run->dashboard) {
        if (!run->dashboard)
            events_wait(&run->events, NEVER);
        else if (!dashboard_turn(run->dashboard) || run->child_output.is_full)
            close_dashboard(run);
        if (run->run_socket.watch.is_ready)
            run_socket_accept(&run->run_socket, &run->live);
        if (run->child_output.watch.is_ready)
            child_output_read(&run->child_output);
        for (struct signalfd_siginfo signal; events_next_signal(&run->events, &signal);)
            take_signal(run, &signal);
    }
    /* What has ended is read to its end, and what lives on gives one more sample. */
    run_socket_accept(&run->run_socket, &run->live);
    live_await_fresh_samples(&run->live, 2 * SECOND);
    discovery_close(&run->live);
}

static bool looks_like_recording(const char *path)
{
    struct stat status;
    char header[RECORDING_HEADER];
    int file =
        stat(path, &status) == 0 && S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (file < 0)
        return false;
    bool has_header = read(file, header, sizeof header) == sizeof header;
    close(file);
    return has_header && recording_begins_with(header, sizeof header);
}

static bool is_same_file(const char *path, int descriptor)
{
    struct stat named, opened;
    return stat(path, &named) == 0 && fstat(descriptor, &opened) == 0 && S_ISREG(named.st_mode) &&
           named.st_dev == opened.st_dev && named.st_ino == opened.st_ino;
}

/* Before the command starts, so that a wrong path does not cost a long run. What the file holds
 * stays until there is a report. */
static FILE *open_report(const struct options *options, const struct recording_file *recording)
{
    const char *path = options->output;
    if (!path || is_same_file(path, STDERR_FILENO))
        return stderr;
    if (options->record &&
        (strcmp(path, options->record) == 0 || is_same_file(path, recording->file))) {
        complain("%s cannot hold both the recording and the report; choose another name", path);
        return NULL;
    }
    if (strcmp(path, "-") == 0 || is_same_file(path, STDOUT_FILENO))
        return stdout;
    if (!(options->given & OPTION_FORCE) && looks_like_recording(path)) {
        complain("%s is a recording, and --output is for the report; choose another name", path);
        return NULL;
    }
    FILE *out = fopen(path, "ae");
    if (!out)
        complain("cannot create %s: %s", path, strerror(errno));
    return out;
}

static bool prepare(struct run *run)
{
    const struct options *options = run->options;
    variable_names names = {0};
    bool is_ready = inject_adapters(options->given & OPTION_LIGHT, &names) &&
                    run_socket_open(&run->run_socket, &run->events);
    variable_names_free(&names);
    if (!is_ready)
        return false;
    setenv(RUN_VARIABLE, run->run_socket.address.sun_path, true);
    run->marker = xasprintf(RUN_VARIABLE "=%s", run->run_socket.address.sun_path);
    discovery_open(&run->live,
                   &(struct discovery_setup){.cpu_hz = options->cpu_hz, .run_marker = run->marker});
    if (wants_dashboard(options) && child_output_open(&run->child_output, &run->events))
        run->dashboard =
            dashboard_open(&(struct dashboard_setup){.sort = options->sort,
                                                     .filter = options->filter,
                                                     .source = options->source,
                                                     .events = &run->events,
                                                     .live = &run->live,
                                                     .child_output = &run->child_output});
    return true;
}

/* Returns whether the command ran. */
static bool execute(struct run *run)
{
    if (!prepare(run))
        return false;
    int error = start_command(run);
    if (!error) {
        discovery_follow(&run->live, run->child);
        follow(run);
        return true;
    }
    close_dashboard(run);
    run->status = error == ENOENT ? NOT_FOUND : CANNOT_EXECUTE;
    return complain("cannot run %s: %s", run->options->operands[0], strerror(error));
}

static bool conclude(const struct run *run, FILE *out)
{
    const struct options *options = run->options;
    const struct session *session = &run->live.session;
    if (session->processes.count == 0)
        complain(
            "no agent appeared in %s or its children, and no JIT ran long enough to be sampled; "
            "\"man jittop\" lists the VMs",
            options->operands[0]);
    live_explain(&run->live);
    for (size_t i = 0; i < session->processes.count; i++) {
        process_unmark(session->processes.items[i]); /* a reset by key was the dashboard's own */
    }
    if (out == stderr)
        setvbuf(stderr, NULL, _IOFBF, 0);
    else if (out != stdout && ftruncate(fileno(out), 0) != 0 && errno != EINVAL) /* as for a pipe */
        return complain("cannot write to %s: %s", options->output, strerror(errno));
    report_write(session, options->format,
                 &(struct report){out, options->sort, .filter = options->filter,
                                  .wants_all = options->given & OPTION_ALL});
    return finish_output(out, options->output ? options->output : "standard error");
}

int command_run(const struct options *options)
{
    struct run run = {.options = options,
                      .status = STATUS_FAILED,
                      .run_socket.socket = -1,
                      .child_output = CHILD_OUTPUT_CLOSED};
    events_open(&run.events);
    live_init(&run.live, &run.events, options->interval);
    bool can_record =
        !options->record ||
        recording_file_create(&run.live.recording, options->record, options->given & OPTION_FORCE);
    FILE *out = can_record ? open_report(options, &run.live.recording) : NULL;
    bool has_run = out && execute(&run);
    if (!has_run)
        recording_file_discard(&run.live.recording);
    discovery_close(&run.live);
    free(run.marker);
    run_socket_close(&run.run_socket);
    child_output_close(&run.child_output);
    bool went_well = live_close(&run.live);
    events_close(&run.events);

    went_well &= has_run && conclude(&run, out);
    if (out && out != stdout && out != stderr)
        fclose(out);
    live_free(&run.live);
    return run.status == STATUS_OK && !went_well ? STATUS_FAILED : run.status;
}
