#include "tui/exporter/profiles.h"

#include "tui/exporter/peer.h"
#include "tui/reports/pprof/pprof.h"

#include <stdlib.h>
#include <sys/stat.h>

enum { USUAL_SECONDS = 30, MOST_SECONDS = 300 }; /* The first is what Go's own handler takes. */

struct profile_request {
    struct MHD_Connection *connection;
    uint64_t stream, deadline;
    struct pprof_start start;
};

/* Gives 0 for anything but a whole number above 0. */
static int number_in(struct MHD_Connection *connection, const char *name, int otherwise)
{
    const char *text = MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, name);
    return text ? parse_pid(text, "") : otherwise;
}

/* A web page can have its own name point to this machine, and its requests come from the user who
 * browses. They carry that name, which a number or "localhost" is not. */
static bool names_no_site(struct MHD_Connection *connection)
{
    const char *host =
        MHD_lookup_connection_value(connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_HOST);
    if (!host || *host == '[')
        return true;
    size_t length = strcspn(host, ":");
    return strspn(host, "0123456789.") >= length ||
           (length == strlen("localhost") && strncmp(host, "localhost", length) == 0);
}

/* The file of a process's memory belongs to the user who may read it: for a privileged one, root.
 */
static bool may_read(struct MHD_Connection *connection, pid_t pid)
{
    char path[sizeof "/proc/2147483647/mem"];
    struct stat status;
    uid_t user;
    snprintf(path, sizeof path, "/proc/%d/mem", proc_living_thread(pid));
    return names_no_site(connection) &&
           peer_user(
               MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
               &user) &&
           (user == 0 || (stat(path, &status) == 0 && status.st_uid == user));
}

static const struct process *sampled_process(const struct session *session, pid_t pid)
{
    for (size_t i = session->processes.count; i-- > 0;) {
        const struct process *process = session->processes.items[i];
        if (process->pid == (uint64_t)pid && process->state == STATE_LIVE &&
            process->tables.items[TABLE_CPU]->is_complete)
            return process;
    }
    return NULL;
}

enum MHD_Result profiles_begin(struct profiles *profiles, struct MHD_Connection *connection,
                               bool *is_waiting)
{
    int pid = number_in(connection, "pid", 0),
        seconds = number_in(connection, "seconds", USUAL_SECONDS);
    if (!profiles->is_sampling)
        return respond(connection, MHD_HTTP_NOT_FOUND,
                       xstrdup("There are profiles only under \"jittop serve --cpu HZ\".\n"));
    if (!pid || !seconds || seconds > MOST_SECONDS)
        return respond(connection, MHD_HTTP_BAD_REQUEST,
                       xasprintf("Give pid=PID, and seconds= from 1 to %d.\n", MOST_SECONDS));
    if (!profiles->are_shared && !may_read(connection, pid))
        return respond(
            connection, MHD_HTTP_FORBIDDEN,
            xstrdup("Only a process's own user and root get its profile, on this machine and at a "
                    "numeric address or localhost. The option --share-profiles lifts that.\n"));
    const struct process *process = sampled_process(&profiles->live->session, pid);
    if (!process)
        return respond(
            connection, MHD_HTTP_NOT_FOUND,
            xasprintf("Process %d is no JIT that is being sampled; /metrics lists those.\n", pid));
    if (profiles->waiting.count == MOST_PROFILES)
        return respond(
            connection, MHD_HTTP_TOO_MANY_REQUESTS,
            xasprintf("%d profiles are being taken already; ask again later.\n", MOST_PROFILES));
    uint64_t stream = process->stream;
    live_freshen_process(profiles->live, pid);
    if (!(process = session_find(&profiles->live->session, stream)))
        return respond(connection, MHD_HTTP_GONE, xstrdup("The process has ended.\n"));
    PUSH(profiles->waiting) = (struct profile_request){
        connection, stream, clock_now() + (uint64_t)seconds * SECOND, pprof_start_now(process)};
    MHD_suspend_connection(connection);
    *is_waiting = true;
    return MHD_YES;
}

uint64_t profiles_deadline(const struct profiles *profiles)
{
    uint64_t deadline = NEVER;
    for (size_t i = 0; i < profiles->waiting.count; i++)
        deadline = smaller(deadline, profiles->waiting.items[i].deadline);
    return deadline;
}

static void answer(struct live *live, const struct profile_request *request)
{
    const struct process *process = session_find(&live->session, request->stream);
    if (process)
        live_freshen_process(live, (pid_t)process->pid);
    if (!(process = session_find(&live->session, request->stream))) {
        respond(request->connection, MHD_HTTP_GONE, xstrdup("The process has ended.\n"));
        return;
    }
    char *body = NULL;
    size_t size;
    FILE *out = must(open_memstream(&body, &size));
    pprof_write_since(process, &request->start, out);
    fclose(out);
    respond_with_bytes(request->connection, body, size);
}

struct MHD_Connection *profiles_finish_one(struct profiles *profiles, uint64_t time)
{
    for (size_t i = 0; i < profiles->waiting.count; i++) {
        struct profile_request request = profiles->waiting.items[i];
        const struct process *process = session_find(&profiles->live->session, request.stream);
        if (time < request.deadline && process && process->state == STATE_LIVE)
            continue;
        REMOVE(profiles->waiting, i);
        answer(profiles->live, &request);
        MHD_resume_connection(request.connection);
        free(request.start.values.items);
        return request.connection;
    }
    return NULL;
}
