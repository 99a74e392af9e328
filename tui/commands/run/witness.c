#include "tui/commands/run/witness.h"

#include "tui/base/program.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE_MS = 5000 };

static pid_t spawn(int input, int output)
{
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO);
    posix_spawnattr_t attributes;
    sigset_t all;
    sigfillset(&all);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

    pid_t pid;
    char *program = installed_path("witness");
    int error = posix_spawn(&pid, program, &files, &attributes, (char *[]){"witness", NULL},
                            (char *[]){NULL});
    free(program);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return error ? 0 : pid;
}

void witness_start(struct witness *witness)
{
    int sockets[2] = {-1, -1}, lifeline[2] = {-1, -1};
    bool is_ready = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) == 0 &&
                    pipe2(lifeline, O_CLOEXEC) == 0;
    *witness =
        (struct witness){is_ready ? spawn(sockets[1], lifeline[1]) : 0, sockets[0], lifeline[0]};
    close(sockets[1]);
    close(lifeline[1]);
    if (!witness->pid) {
        close(sockets[0]);
        close(lifeline[0]);
        witness->socket = witness->lifeline = -1;
    }
}

static bool send_request(const struct witness *witness, struct witness_request request)
{
    return witness->pid &&
           send(witness->socket, &request, sizeof request, MSG_NOSIGNAL | MSG_DONTWAIT) > 0;
}

static bool ask(const struct witness *witness, int signal, char *answer)
{
    while (recv(witness->socket, answer, 1, MSG_DONTWAIT) > 0)
        continue; /* These answers came too late. */
    return send_request(witness, (struct witness_request){.signal = signal}) &&
           poll(&(struct pollfd){witness->socket, POLLIN, 0}, 1, PATIENCE_MS) > 0 &&
           recv(witness->socket, answer, 1, 0) > 0;
}

bool witness_shares(const struct witness *witness, const struct signalfd_siginfo *signal)
{
    int number = (int)signal->ssi_signo;
    char is_shared, again;
    if (!ask(witness, number, &is_shared))
        return signal->ssi_code == SI_KERNEL; /* The terminal signals whole groups. */

    /* One more of the kind may have come meanwhile, and merged with the first at the witness. */
    sigset_t same;
    sigemptyset(&same);
    sigaddset(&same, number);
    if (is_shared && number < SIGRTMIN && sigtimedwait(&same, NULL, &(struct timespec){0}) > 0)
        ask(witness, number, &again);
    return is_shared;
}

void witness_wake_with(const struct witness *witness, pid_t stopped)
{
    send_request(witness, (struct witness_request){.stopped = stopped});
}

void witness_end(struct witness *witness)
{
    if (!witness->pid)
        return;
    kill(witness->pid, SIGKILL);
    waitpid(witness->pid, NULL, 0);
    close(witness->socket);
    close(witness->lifeline);
    witness->pid = 0;
}
