/* Hosts that do what is hard on an agent. Each prints what it saw, and the same source built
 * without the agent must print the same. At "attach" a host waits for a line, so that a viewer can
 * come first. */
#include <errno.h>
#include <fcntl.h>
#include <jittop.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <uv.h>

enum { FILES = 16 };

static void let_viewer_attach(int in, int out)
{
    char byte;
    fflush(stdout);
    if (write(out, "attach\n", 7) != 7 || read(in, &byte, 1) != 1)
        exit(99);
}

static void attach(void)
{
    let_viewer_attach(STDIN_FILENO, STDOUT_FILENO);
}

static int status_of(pid_t child)
{
    int status;
    waitpid(child, &status, 0);
    return status;
}

static atomic_int is_registering = 1;

static void *register_rows(void *table)
{
    char name[32];
    for (int i = 0; is_registering; i++) {
        snprintf(name, sizeof name, "%d", i % 5000);
        jittop_add(jittop_tally(table, name), 1);
        jittop_describe(table, NULL, JITTOP_COUNT, name);
    }
    return NULL;
}

static int forks_while_threads_register(void)
{
    pthread_t threads[2];
    int failures = 0;
    pthread_create(&threads[0], NULL, register_rows, "one");
    pthread_create(&threads[1], NULL, register_rows, "two");
    attach();
    for (int i = 0; i < 100; i++) {
        pid_t child = fork();
        if (child == 0) {
            jittop_add(jittop_tally("one", "0"), 1);
            _exit(0);
        }
        failures += status_of(child) != 0;
    }
    is_registering = 0;
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
    printf("%d children failed\n", failures);
    return 0;
}

static int forks_and_execs(void)
{
    attach();
    pid_t child = fork();
    if (child == 0) {
        execlp("sh", "sh", "-c", "ls /proc/self/fd; grep -E 'SigBlk|SigIgn' /proc/self/status",
               NULL);
        _exit(1);
    }
    printf("status %d\n", status_of(child));
    return 0;
}

/* What stdio holds back is written only at exit, after libuv's destructor has run. */
static void reopen_all_descriptors(FILE **files)
{
    closefrom(3);
    for (int i = 0; i < FILES; i++) {
        char name[32];
        snprintf(name, sizeof name, "file%d", i);
        files[i] = fopen(name, "a");
        printf("%d ", fileno(files[i]));
    }
}

static void write_from_both_sides_of_a_fork(FILE **files)
{
    fflush(NULL);
    pid_t child = fork();
    if (child > 0)
        printf("status %d\n", status_of(child));
    for (int i = 0; i < FILES; i++)
        fprintf(files[i], "%s %d\n", child ? "parent" : "child", fcntl(fileno(files[i]), F_GETFD));
    if (child == 0)
        exit(0);
}

static int closes_all_before_a_viewer(void)
{
    FILE *files[FILES];
    reopen_all_descriptors(files);
    attach();
    write_from_both_sides_of_a_fork(files);
    return 0;
}

static int closes_all_after_a_viewer(void)
{
    FILE *files[FILES];
    attach();
    reopen_all_descriptors(files);
    attach();
    write_from_both_sides_of_a_fork(files);
    return 0;
}

static int daemonises(void)
{
    attach();
    closefrom(3);
    close(STDIN_FILENO);
    pid_t child = fork();
    if (child == 0) {
        for (int i = 0; i < FILES; i++)
            printf("%d ", open("/dev/null", O_RDONLY));
        exit(0);
    }
    return status_of(child);
}

static int has_standard_streams_closed(void)
{
    int in = fcntl(STDIN_FILENO, F_DUPFD, 100), out = fcntl(STDOUT_FILENO, F_DUPFD, 100);
    jittop_stop();
    for (int stream = 0; stream < 3; stream++)
        close(stream);
    int error = jittop_start("hazards");
    let_viewer_attach(in, out);
    for (int stream = 0; stream < 3; stream++)
        dprintf(out, "%d %d\n", error, open("/dev/null", O_RDWR));
    return 0;
}

static int has_no_descriptor_free(void)
{
    jittop_stop();
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, 64});
    while (dup(STDIN_FILENO) >= 0)
        continue;
    printf("%d\n", jittop_start("hazards"));
    attach();
    closefrom(40);
    attach();
    return 0;
}

static void on_signal(uv_signal_t *handle, int number)
{
    printf("signal %d\n", number);
    uv_close((uv_handle_t *)handle, NULL);
}

static void use_libuv(void)
{
    uv_loop_t loop;
    uv_signal_t handle;
    uv_loop_init(&loop);
    uv_signal_init(&loop, &handle);
    uv_signal_start(&handle, on_signal, SIGUSR1);
    kill(getpid(), SIGUSR1);
    uv_run(&loop, UV_RUN_DEFAULT);
    uv_loop_close(&loop);
}

static int uses_libuv_after_a_viewer(void)
{
    attach();
    use_libuv();
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
#ifndef __SANITIZE_THREAD__ /* which delivers no signal in the child of a process with threads */
        use_libuv();
#endif
        exit(0);
    }
    return status_of(child);
}

static int uses_libuv_before_a_viewer(void)
{
    use_libuv();
    return uses_libuv_after_a_viewer();
}

static void *exit_with_seven(void *unused)
{
    exit(7);
    return unused;
}

static int exits_from_a_thread(void)
{
    pthread_t thread;
    attach();
    pthread_create(&thread, NULL, exit_with_seven, NULL);
    pthread_join(thread, NULL);
    return 1;
}

static int starts_and_stops_twice(void)
{
    for (int i = 0; i < 2; i++) {
        printf("%d\n", jittop_start("hazards"));
        attach();
        jittop_stop();
        jittop_stop();
    }
    return 0;
}

/* A signal that is blocked here would kill the process if any other thread let it in. */
static int waits_for_signals(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGALRM, SIGPIPE, SIGCHLD};
    sigset_t set, pending;
    sigemptyset(&set);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        sigaddset(&set, numbers[i]);
    pthread_sigmask(SIG_BLOCK, &set, NULL);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        kill(getpid(), numbers[i]);
    attach();
    sigpending(&pending);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        printf("%d ", sigismember(&pending, numbers[i]));
    return 0;
}

static int relies_on_errno(void)
{
    attach();
    errno = EDOM;
    jittop_stop();
    jittop_start("hazards");
    jittop_add(jittop_counter("new"), 1);
    jittop_reset();
    printf("%d\n", errno);
    return 0;
}

static void exit_at_once(int number)
{
    exit(number == SIGALRM ? 0 : 1); /* NOLINT(bugprone-signal-handler): hosts do this */
}

static int exits_from_a_handler_within_malloc(void)
{
    attach();
    signal(SIGALRM, exit_at_once);
    ualarm(20000, 0);
    for (void *volatile block = NULL;; block = malloc(50000))
        free(block);
    return 1;
}

static int forks_under_a_low_limit(void)
{
    struct rlimit limit;
    attach();
    getrlimit(RLIMIT_NOFILE, &limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){3, limit.rlim_max});
    pid_t child = fork();
    if (child == 0)
        _exit(dup(STDIN_FILENO) >= 0);
    setrlimit(RLIMIT_NOFILE, &limit);
    return status_of(child);
}

#define HAZARD(name)                                                                               \
    {                                                                                              \
#name, name                                                                                \
    }

static const struct {
    const char *name;
    int (*run)(void);
} hazards[] = {
    HAZARD(forks_while_threads_register),
    HAZARD(forks_and_execs),
    HAZARD(closes_all_before_a_viewer),
    HAZARD(closes_all_after_a_viewer),
    HAZARD(daemonises),
    HAZARD(has_standard_streams_closed),
    HAZARD(has_no_descriptor_free),
    HAZARD(uses_libuv_after_a_viewer),
    HAZARD(uses_libuv_before_a_viewer),
    HAZARD(exits_from_a_thread),
    HAZARD(starts_and_stops_twice),
    HAZARD(waits_for_signals),
    HAZARD(relies_on_errno),
    HAZARD(forks_under_a_low_limit),
    HAZARD(exits_from_a_handler_within_malloc),
};

int main(int count, char **arguments)
{
    jittop_add(jittop_counter("answer"), 42);
    for (size_t i = 0; count > 1 && i < sizeof hazards / sizeof *hazards; i++)
        if (strcmp(arguments[1], hazards[i].name) == 0)
            return jittop_start("hazards") ? 98 : hazards[i].run();
    return 97;
}
