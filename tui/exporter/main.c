/* The program behind jittop serve. Its arguments are ADDR:PORT, an interval in nanoseconds, the
 * samples of CPU a second, and whether profiles are "shared" or "private". */
#include "tui/base/program.h"
#include "tui/exporter/profiles.h"
#include "tui/reports/prometheus.h"
#include "tui/sources/discovery.h"

#include <errno.h>
#include <microhttpd.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_CLIENTS = 256, IDLE_SECONDS = 120 };
enum { SPARE_CLIENTS = 4 }; /* that may come before those that were shut out have gone */

struct exporter {
    struct live live;
    VECTOR(struct MHD_Connection *) clients; /* by the time of their last request */
    size_t most_clients;
    bool has_made_room;       /* the server listens again only in its next run */
    struct profiles profiles; /* their connections are no clients while they wait */
    char *last_notice;
};

static bool forget_client(struct exporter *exporter, const struct MHD_Connection *client)
{
    for (size_t i = 0; i < exporter->clients.count; i++) {
        if (exporter->clients.items[i] == client) {
            REMOVE(exporter->clients, i);
            return true;
        }
    }
    return false;
}

/* A new client takes the place of the one that has been idle for longest. */
static void on_client(void *data, struct MHD_Connection *client, void **state,
                      enum MHD_ConnectionNotificationCode code)
{
    struct exporter *exporter = data;
    (void)state;
    if (code != MHD_CONNECTION_NOTIFY_STARTED) {
        forget_client(exporter, client);
        exporter->has_made_room = true;
        return;
    }
    if (exporter->clients.count >= exporter->most_clients) {
        shutdown(
            MHD_get_connection_info(exporter->clients.items[0], MHD_CONNECTION_INFO_CONNECTION_FD)
                ->connect_fd,
            SHUT_RDWR);
        REMOVE(exporter->clients, 0);
    }
    PUSH(exporter->clients) = client;
}

static char *metrics(struct live *live)
{
    char *body = NULL;
    size_t size;
    FILE *out = must(open_memstream(&body, &size));
    live_drop_ended(live, 0);
    prometheus_write(&live->session, &(struct report){.out = out});
    fclose(out);
    return must(body);
}

static enum MHD_Result on_request(void *data, struct MHD_Connection *connection, const char *url,
                                  const char *method, const char *version, const char *upload,
                                  size_t *upload_size, void **state)
{
    (void)version, (void)upload, (void)upload_size, (void)state;
    struct exporter *exporter = data;
    if (forget_client(exporter, connection))
        PUSH(exporter->clients) = connection;
    if (strcmp(method, MHD_HTTP_METHOD_GET) != 0 && strcmp(method, MHD_HTTP_METHOD_HEAD) != 0)
        return respond(connection, MHD_HTTP_METHOD_NOT_ALLOWED, xasprintf("Use GET.\n"));
    if (strcmp(url, "/debug/pprof/profile") == 0) {
        bool is_waiting = false;
        enum MHD_Result result = profiles_begin(&exporter->profiles, connection, &is_waiting);
        if (is_waiting)
            forget_client(exporter, connection);
        return result;
    }
    if (strcmp(url, "/metrics") != 0)
        return respond(connection, MHD_HTTP_NOT_FOUND,
                       xasprintf("jittop serves /metrics and /debug/pprof/profile.\n"));
    return respond(connection, MHD_HTTP_OK, metrics(&exporter->live));
}

/* Takes "HOST:PORT", "[V6]:PORT", and for loopback ":PORT" or "PORT". */
static struct addrinfo *resolve(const char *address)
{
    const char *colon = strrchr(address, ':'), *port = colon ? colon + 1 : address;
    const char *start = address + (*address == '[');
    char *host = must(strndup(start, colon ? (size_t)(colon - start) : 0));
    host[strcspn(host, "]")] = '\0';
    struct addrinfo *found = NULL, hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    int error;
    if (!*port || port[strspn(port, "0123456789")] || strtoull(port, NULL, 10) > UINT16_MAX)
        complain("--listen %s: it must end in a port from 0 to 65535, as in 127.0.0.1:9747",
                 address);
    else if ((error = getaddrinfo(*host ? host : "127.0.0.1", port, &hints, &found)))
        complain("--listen %s: %s; give an address of this machine", address, gai_strerror(error));
    free(host);
    return found;
}

static int listen_on(const struct addrinfo *found, const char *address)
{
    struct sockaddr_storage bound;
    socklen_t size = sizeof bound;
    char host[NI_MAXHOST], port[NI_MAXSERV];
    int listener = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0 ||
        setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(listener, found->ai_addr, found->ai_addrlen) != 0 ||
        listen(listener, SOMAXCONN) != 0 ||
        getsockname(listener, (struct sockaddr *)&bound, &size) != 0) {
        complain("cannot listen on %s: %s; choose another with --listen", address, strerror(errno));
        return -1;
    }
    getnameinfo((struct sockaddr *)&bound, size, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    complain(found->ai_family == AF_INET6 ? "serving http://[%s]:%s/metrics"
                                          : "serving http://%s:%s/metrics",
             host, port);
    return listener;
}

static void say_new_notice(struct exporter *exporter)
{
    const char *notice = live_notice(&exporter->live);
    if (notice && (!exporter->last_notice || strcmp(notice, exporter->last_notice) != 0))
        complain("%s", notice);
    replace_text(&exporter->last_notice, notice ? xstrdup(notice) : NULL);
}

static void finish_profiles(struct exporter *exporter, uint64_t time)
{
    for (struct MHD_Connection *client; (client = profiles_finish_one(&exporter->profiles, time));)
        PUSH(exporter->clients) = client;
}

static void serve(struct exporter *exporter, struct MHD_Daemon *server)
{
    struct live *live = &exporter->live;
    /* A request that comes early waits for the first samples, rather than miss a process. */
    discover(live);
    bool is_interrupted = discovery_settle(live, SECOND);
    struct watch requests;
    events_watch(live->events, &requests,
                 MHD_get_daemon_info(server, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd);
    for (uint64_t next_look = 0; !is_interrupted;
         is_interrupted = events_interruption(live->events)) {
        if (clock_now() >= next_look) {
            live_drop_ended(live, 0);
            discover(live);
            say_new_notice(exporter);
            next_look = clock_now() + SECOND;
        }
        MHD_UNSIGNED_LONG_LONG timeout = 0;
        bool has_timeout = exporter->has_made_room || MHD_get_timeout(server, &timeout) == MHD_YES;
        uint64_t deadline = smaller(next_look, profiles_deadline(&exporter->profiles));
        events_wait(live->events, has_timeout
                                      ? smaller(deadline, clock_now() + timeout * MILLISECOND)
                                      : deadline);
        exporter->has_made_room = false;
        finish_profiles(exporter, clock_now());
        MHD_run(server);
    }
    finish_profiles(exporter, NEVER);
    MHD_run(server);
    events_unwatch(&requests);
    discovery_close(live);
    live_close(live);
    events_close(live->events);
}

int main(int count, char **words)
{
    program_begin();
    if (count != 5) {
        complain("this program is not run by hand; use \"jittop serve\"");
        return STATUS_USAGE;
    }
    struct addrinfo *found = resolve(words[1]);
    if (!found)
        return STATUS_USAGE;
    int listener = listen_on(found, words[1]);
    freeaddrinfo(found);
    if (listener < 0)
        return STATUS_FAILED;
    struct events events;
    struct exporter exporter = {0};
    events_open(&events);
    live_init(&exporter.live, &events, strtoull(words[2], NULL, 10));
    /* Clients get their share of the descriptors, so that many agents cannot stop a scrape. */
    exporter.most_clients = smaller(MOST_CLIENTS, exporter.live.most_connections / 4 + 1);
    exporter.live.most_connections -= exporter.most_clients;
    struct MHD_Daemon *server = MHD_start_daemon(
        MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, on_request, &exporter,
        MHD_OPTION_LISTEN_SOCKET, listener, MHD_OPTION_NOTIFY_CONNECTION, on_client, &exporter,
        MHD_OPTION_CONNECTION_LIMIT,
        (unsigned)exporter.most_clients + MOST_PROFILES + SPARE_CLIENTS,
        MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, MHD_OPTION_END);
    if (!server) {
        complain("cannot start the HTTP server: %s", strerror(errno));
        return STATUS_FAILED;
    }
    unsigned hz = (unsigned)strtoul(words[3], NULL, 10);
    exporter.profiles =
        (struct profiles){&exporter.live, hz > 0, .are_shared = strcmp(words[4], "shared") == 0};
    discovery_open(&exporter.live, &(struct discovery_setup){
                                       .cpu_hz = hz, .samples_all = true, .avoids_probes = !hz});
    serve(&exporter, server);
    MHD_stop_daemon(server);
    live_free(&exporter.live);
    free(exporter.clients.items);
    free(exporter.profiles.waiting.items);
    free(exporter.last_notice);
    return STATUS_OK;
}
