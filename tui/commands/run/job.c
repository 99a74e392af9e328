#include "tui/commands/run/job.h"

#include "tui/sources/files.h"
#include "tui/sources/processes/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* What the command inherits, and where it says that it could not be run. */
struct start {
    const struct events *events;
    sighandler_t child_handler;
    int errors;
};

/* This is not uv_spawn, which would reset the signals that the command must inherit as ignored. */
static _Noreturn void execute(const struct job *job, const struct start *start)
{
    if (job->has_no_standard_output)
        dup2(STDERR_FILENO, STDOUT_FILENO);
    if (job->terminal) {
        setpgid(0, 0);
        tcsetpgrp(job->terminal->slave, getpid());
        child_output_redirect(job->terminal);
    }
    setrlimit(RLIMIT_NOFILE, &start->events->inherited_files);
    signal(SIGCHLD, start->child_handler);
    sigprocmask(SIG_SETMASK, &start->events->inherited_mask, NULL);
    execvp(job->words[0], job->words);
    _exit(write(start->errors, &(int){errno}, sizeof(int)) < 0);
}

/* The descriptors that the leader keeps. */
enum {
    LEADER_TERMINAL,
    LEADER_REPORTS,
    LEADER_LIFELINE,
    LEADER_OUTPUT,
    LEADER_KEPT,
    LEADER_DESCRIPTORS
};

enum { CHECK_MS = 50 };

static void report(int number)
{
    if (write(LEADER_REPORTS, &number, sizeof number) < 0)
        return; /* The command goes on without jittop. */
}

/* While jittop is stopped, the leader keeps what the command prints, since a full terminal would
 * block it. Returns whether there was any. */
static bool keep_output(void)
{
    char bytes[4096];
    ssize_t size = proc_is_stopped(getppid()) ? read(LEADER_OUTPUT, bytes, sizeof bytes) : 0;
    return size > 0 && write_all(LEADER_KEPT, bytes, (size_t)size) == 0;
}

static _Noreturn void wait_for_command(pid_t command, bool has_lifeline)
{
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    struct pollfd watched[] = {{signalfd(-1, &child, SFD_NONBLOCK), POLLIN, 0},
                               {has_lifeline ? LEADER_LIFELINE : -1, POLLIN, 0},
                               {LEADER_OUTPUT, POLLIN, 0}};
    if (!has_lifeline)
        close(LEADER_OUTPUT);
    for (int status;;) {
        struct signalfd_siginfo taken;
        /* Output is jittop's to read while that runs, so the leader looks only now and then. */
        bool is_resting = watched[2].revents && !keep_output();
        watched[2].revents = 0;
        poll(watched, is_resting || watched[1].fd < 0 ? 2 : 3, is_resting ? CHECK_MS : -1);
        if (watched[1].revents) {
            if (!(watched[1].revents & POLLIN))
                killpg(command, SIGKILL);
            watched[1].fd = -1;
            watched[2].revents = 0;
            close(LEADER_OUTPUT); /* The command's terminal hangs up, as jittop has gone. */
        }
        if (read(watched[0].fd, &taken, sizeof taken) < 0 ||
            waitpid(command, &status, WNOHANG | WUNTRACED) != command)
            continue;
        if (WIFSTOPPED(status)) {
            report(status);
            continue;
        }
        /* When a leader exits, the foreground gets SIGHUP, and what the command left must not. */
        tcsetpgrp(LEADER_TERMINAL, getpid());
        report(status);
        _exit(0);
    }
}

/* Reports the command's pid, and then each status. */
static _Noreturn void lead_session(const struct job *job, const struct start *start, int reports)
{
    setsid();
    ioctl(job->terminal->slave, TIOCSCTTY, 0);
    pid_t command = fork();
    if (command == 0)
        execute(job, start);
    if (command < 0)
        _exit(write(start->errors, &(int){errno}, sizeof(int)) < 0);
    int kept[LEADER_DESCRIPTORS] = {job->terminal->slave, reports, job->witness.lifeline,
                                    job->terminal->master, job->terminal->kept};
    for (int i = 0; i < LEADER_DESCRIPTORS; i++) /* None may lie where another goes. */
        kept[i] = fcntl(kept[i], F_DUPFD, LEADER_DESCRIPTORS);
    for (int i = 0; i < LEADER_DESCRIPTORS; i++)
        dup2(kept[i], i);
    closefrom(LEADER_DESCRIPTORS);
    report(command);
    wait_for_command(command, job->witness.pid != 0);
}

static int start_in_session(struct job *job, const struct start *start, struct events *events)
{
    int reports[2];
    if (pipe2(reports, O_CLOEXEC) != 0)
        return errno;
    pid_t leader = fork();
    if (leader == 0)
        lead_session(job, start, reports[1]);
    int error = leader < 0 ? errno : 0;
    close(reports[1]);
    job->leader = error ? 0 : leader;
    job->reports = reports[0];
    if (read(job->reports, &job->pid, sizeof job->pid) > 0)
        events_watch(events, &job->watch, job->reports);
    return error;
}

static int start_as_child(struct job *job, const struct start *start)
{
    pid_t child = fork();
    if (child == 0)
        execute(job, start);
    job->pid = child < 0 ? 0 : child;
    return child < 0 ? errno : 0;
}

int job_start(struct job *job, struct events *events)
{
    int errors[2];
    struct start start = {events, signal(SIGCHLD, SIG_DFL), -1};
    witness_start(&job->witness);
    if (pipe2(errors, O_CLOEXEC) != 0)
        return errno;
    start.errors = errors[1];
    int error = job->terminal ? start_in_session(job, &start, events) : start_as_child(job, &start);
    close(errors[1]);
    if (read(errors[0], &error, sizeof error) > 0 && !job->leader)
        waitpid(job->pid, NULL, 0);
    close(errors[0]);
    job->pid = error ? 0 : job->pid;
    return error;
}

bool job_has_changed(struct job *job)
{
    if (!job->pid)
        return false;
    if (job->leader) {
        ssize_t size = read(job->reports, &job->status, sizeof job->status);
        if (size < 0)
            return job->watch.is_ready = false;
        if (size == 0)
            job->status = W_EXITCODE(0, SIGHUP); /* The leader was killed, and that hangs up. */
    } else if (wait4(job->pid, &job->status, WNOHANG | WUNTRACED, &job->usage) != job->pid) {
        return false;
    }
    if (!WIFSTOPPED(job->status)) {
        job->pid = 0;
        events_unwatch(&job->watch);
    }
    return true;
}

void job_pass_on(const struct job *job, const struct signalfd_siginfo *signal)
{
    int number = (int)signal->ssi_signo;
    pid_t sender = (pid_t)signal->ssi_pid;
    if (!job->pid || number == SIGCHLD || sender == getpid())
        return;
    bool is_for_group = witness_shares(&job->witness, signal);
    bool is_typed = signal->ssi_code == SI_KERNEL && job->terminal;
    pid_t group = getpgid(job->pid);
    if (sender && (sender == job->pid || sender == job->witness.pid))
        return; /* These two meant us. */
    if (is_typed && (number == SIGWINCH || ioctl(job->terminal->master, TIOCSIG, number) == 0))
        return; /* Its own terminal sends these, even to a program that has become root. */
    if (!is_for_group)
        kill(job->pid, number);
    else if (group > 0 && group != getpgrp())
        killpg(group, number);
}

bool job_bring_to_foreground(const struct job *job)
{
    if (!job->pid || job->terminal || getpgid(job->pid) != job->pid || getpgrp() != getpid() ||
        is_pipe(STDOUT_FILENO) || is_pipe(STDERR_FILENO))
        return false;
    int terminal = open("/dev/tty", O_RDWR | O_CLOEXEC);
    if (terminal < 0)
        return false;
    bool is_given = tcgetpgrp(terminal) == getpgrp() && tcsetpgrp(terminal, job->pid) == 0;
    close(terminal);
    return is_given && killpg(job->pid, SIGCONT) == 0;
}

void job_stop_along(const struct job *job, int number)
{
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, number);
    witness_wake_with(&job->witness, job->pid);
    sighandler_t handler = signal(number, SIG_DFL);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &stop, NULL);
    sigprocmask(SIG_BLOCK, &stop, NULL);
    signal(number, handler);
    witness_wake_with(&job->witness, 0);

    /* With no shell to continue it, a job does not stop. Only the command's own session hid that.
     */
    sigset_t pending;
    sigpending(&pending);
    if (job->terminal && job->pid && !sigismember(&pending, SIGCONT))
        killpg(job->pid, SIGCONT);
}

void job_close(struct job *job)
{
    events_unwatch(&job->watch);
    if (job->leader) {
        wait4(job->leader, NULL, 0, &job->usage);
        close(job->reports);
    }
    witness_end(&job->witness);
}
