#include "agent/probe/sampler/deputy.h"

#include "agent/probe/target/files.h"
#include "agent/probe/target/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_GENERATIONS = 16 };

struct request {
    enum { OPEN_EVENT, OPEN_MEMORY, READ_CALL } verb;
    pid_t tid;
    int cpu;
    struct event event;
};

struct reply {
    int error;
    int file; /* or -1 */
    char text[CALL_TEXT_SIZE];
};

static bool is_thread(const struct deputy *deputy, pid_t tid)
{
    char path[32];
    snprintf(path, sizeof path, "task/%d", tid);
    return faccessat(deputy->folder, path, F_OK, 0) == 0;
}

/* The later threads of any program have a fork's flag too, so the program itself is compared. */
static bool is_in_fork(const struct deputy *deputy, pid_t tid)
{
    char path[32], stat[1024];
    int thread = open_living_thread(deputy->folder);
    snprintf(path, sizeof path, "/proc/%d/exe", tid);
    bool is_same_program = is_same_file(thread, "exe", path);
    close_if_open(thread);
    for (int generation = 0; is_same_program && generation < MOST_GENERATIONS; generation++) {
        snprintf(path, sizeof path, "/proc/%d/stat", tid);
        proc_read(AT_FDCWD, path, stat, sizeof stat);
        if (!(stat_field(stat, STAT_FLAGS) & FORKED_WITHOUT_EXEC))
            return false;
        tid = (pid_t)stat_field(stat, STAT_PARENT);
        if (tid == deputy->target)
            return true;
    }
    return false;
}

static int open_file(const struct deputy *deputy, const struct request *request)
{
    char path[40];
    if (request->verb == OPEN_EVENT)
        return event_open(&request->event, request->tid, request->cpu);
    if (request->verb == OPEN_MEMORY)
        snprintf(path, sizeof path, "/proc/%d/mem", request->tid);
    else
        snprintf(path, sizeof path, "task/%d/syscall", request->tid);
    return openat(deputy->folder, path, O_RDONLY | O_CLOEXEC);
}

/* The task is checked last, so that neither an exec nor a reused id can come between. */
static struct reply carry_out(const struct deputy *deputy, const struct request *request)
{
    struct reply reply = {.file = open_file(deputy, request)};
    if (reply.file < 0 ||
        (request->verb == READ_CALL && read(reply.file, reply.text, sizeof reply.text - 1) < 0))
        reply.error = errno;
    if (request->verb != READ_CALL && !is_thread(deputy, request->tid) &&
        !is_in_fork(deputy, request->tid))
        reply.error = ESRCH;
    if (reply.error || request->verb == READ_CALL) {
        close_if_open(reply.file);
        reply.file = -1;
    }
    return reply;
}

/* ---- Between the two processes -------------------------------------------------------------- */

union parcel {
    struct cmsghdr header;
    char room[CMSG_SPACE(sizeof(int))];
};

static void send_reply(int socket, struct reply *reply)
{
    union parcel parcel = {.room = {0}};
    parcel.header = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(&parcel.header), &reply->file, sizeof(int));
    sendmsg(socket,
            &(struct msghdr){.msg_iov = &(struct iovec){reply, sizeof *reply},
                             .msg_iovlen = 1,
                             .msg_control = &parcel,
                             .msg_controllen = reply->file < 0 ? 0 : sizeof parcel},
            MSG_NOSIGNAL);
}

static struct reply receive_reply(int socket)
{
    struct reply reply;
    union parcel parcel;
    struct msghdr message = {.msg_iov = &(struct iovec){&reply, sizeof reply},
                             .msg_iovlen = 1,
                             .msg_control = &parcel,
                             .msg_controllen = sizeof parcel};
    if (recvmsg(socket, &message, MSG_CMSG_CLOEXEC) != sizeof reply)
        return (struct reply){.error = EPERM, .file = -1};
    if (message.msg_flags & MSG_CTRUNC)
        return (struct reply){.error = EMFILE, .file = -1};
    if (reply.file >= 0)
        memcpy(&reply.file, CMSG_DATA(&parcel.header), sizeof(int));
    return reply;
}

static void serve_requests(const struct deputy *deputy)
{
    struct request request;
    while (recv(deputy->socket, &request, sizeof request, 0) == sizeof request) {
        struct reply reply = carry_out(deputy, &request);
        if (memory_is_gone(deputy->memory)) {
            close_if_open(reply.file);
            reply = (struct reply){.error = ESRCH, .file = -1};
        }
        send_reply(deputy->socket, &reply);
        close_if_open(reply.file);
    }
}

void deputy_start(struct deputy *deputy, int memory)
{
    int ends[2];
    if (deputy->child || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    pid_t child = fork();
    if (child == 0) {
        /* An event lasts until every copy of its descriptor is closed. */
        deputy->socket = dup2(ends[1], 0);
        deputy->folder = dup2(deputy->folder, 1);
        deputy->memory = dup2(memory, STDERR_FILENO + 1);
        closefrom(STDERR_FILENO + 1 + (deputy->memory >= 0));
        serve_requests(deputy);
        _exit(0);
    }
    close(ends[1]);
    if (child < 0) {
        close(ends[0]);
        return;
    }
    pthread_mutex_lock(&deputy->lock);
    deputy->child = child;
    deputy->socket = ends[0];
    pthread_mutex_unlock(&deputy->lock);
}

void deputy_stop(struct deputy *deputy)
{
    if (!deputy->child)
        return;
    close(deputy->socket);
    waitpid(deputy->child, NULL, 0);
    deputy->child = 0;
}

static struct reply ask(struct deputy *deputy, struct request request)
{
    pthread_mutex_lock(&deputy->lock);
    if (deputy->child)
        send(deputy->socket, &request, sizeof request, MSG_NOSIGNAL);
    struct reply reply =
        deputy->child ? receive_reply(deputy->socket) : carry_out(deputy, &request);
    pthread_mutex_unlock(&deputy->lock);
    errno = reply.error;
    return reply;
}

int deputy_open_event(struct deputy *deputy, const struct event *event, pid_t tid, int cpu)
{
    return ask(deputy, (struct request){OPEN_EVENT, tid, cpu, *event}).file;
}

int deputy_open_memory(struct deputy *deputy, pid_t pid)
{
    return ask(deputy, (struct request){.verb = OPEN_MEMORY, .tid = pid}).file;
}

int deputy_read_call(struct deputy *deputy, pid_t tid, char text[CALL_TEXT_SIZE])
{
    struct reply reply = ask(deputy, (struct request){.verb = READ_CALL, .tid = tid});
    memcpy(text, reply.text, CALL_TEXT_SIZE);
    return reply.error;
}
