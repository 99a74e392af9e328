#include "agent/server/server.h"

#include "agent/registry/registry.h"
#include "agent/server/confined.h"
#include "agent/server/listener.h"
#include "agent/server/sanitizer.h"
#include "agent/server/self.h"
#include "agent/server/threads.h"
#include "agent/server/viewer.h"

#include <errno.h>
#include <poll.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { TICK_MS = 1000, RETRY_MS = 50, REQUEST_ZONE = 1024 };

#define STOP_PATIENCE (6 * SECOND) /* longer than any viewer is given */

struct server {
    struct server_options options;
    char vm[TEXT_LIMIT + 2];
    struct sockaddr_un run_address; /* where `jittop run` waits, if it does */
    struct listener listener;
    int error;

    pthread_t thread;
    sem_t started;

    /* The host has none of our descriptors, so it cannot wake the loop. It posts `stop`, and a
     * thread that does have them writes to `stop_event`. */
    sem_t stop;
    pthread_t stop_relay;
    int stop_event;

    struct confined_viewers confined;
    bool has_loop;
    struct viewer_set viewers;
    uv_poll_t accepting, stopping;
    uv_timer_t ticker;
};

static void wait_for(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0)
        continue; /* glibc's own signal for setuid cannot be blocked */
}

static void *relay_stop(void *data)
{
    struct server *server = data;
    wait_for(&server->stop);
    eventfd_write(server->stop_event, 1);
    return NULL;
}

/* The only work that is done while nobody watches. */
static void tick(struct server *server)
{
    if (listener_was_deleted(&server->listener))
        listener_open(&server->listener);
    registry_fold(true);
}

static bool is_out_of_descriptors(int error)
{
    return error == -EMFILE || error == -ENFILE || error == -ENOMEM || error == -ENOBUFS;
}

static void on_connection(uv_poll_t *accepting, int status, int events)
{
    struct server *server = accepting->data;
    int connection = status == 0 && events ? listener_accept(&server->listener) : -ENOBUFS;
    if (connection >= 0)
        viewer_admit(&server->viewers, connection);
    else if (is_out_of_descriptors(connection))
        uv_poll_stop(accepting); /* until the next tick, or it would spin */
}

static void start_accepting(struct server *server)
{
    if (server->listener.is_listening)
        uv_poll_start(&server->accepting, UV_READABLE, on_connection);
}

static void on_tick(uv_timer_t *ticker)
{
    struct server *server = ticker->data;
    uv_poll_stop(&server->accepting); /* the socket behind its number may change */
    tick(server);
    start_accepting(server);
}

static void on_stop(uv_poll_t *stopping, int status, int events)
{
    (void)status, (void)events;
    struct server *server = stopping->data;
    listener_unlink(&server->listener);
    uv_close((uv_handle_t *)&server->accepting, NULL);
    uv_close((uv_handle_t *)&server->stopping, NULL);
    uv_close((uv_handle_t *)&server->ticker, NULL);
    for (size_t slot = 0; slot < VIEWER_LIMIT; slot++)
        if (server->viewers.slots[slot])
            viewer_finish(server->viewers.slots[slot]);
}

/* libuv is left untouched until now, so a host that nobody watches never has to live with it. */
static void admit_first(struct server *server, int connection)
{
    uv_loop_t *loop = &server->viewers.loop;
    if (server->confined.count > 0 || process_is_confined()) {
        confined_admit(&server->confined, connection, &server->viewers.subject);
        return;
    }
    if (!server->options.prepare_libuv() || uv_loop_init(loop) != 0) {
        connection_refuse(connection,
                          "it has too few free file descriptors; raise its limit with prlimit");
        return;
    }
    server->has_loop = true;
    server->accepting.data = server->stopping.data = server->ticker.data = server;
    uv_poll_init(loop, &server->accepting, server->listener.socket);
    uv_poll_init(loop, &server->stopping, server->stop_event);
    uv_timer_init(loop, &server->ticker);
    uv_poll_start(&server->stopping, UV_READABLE, on_stop);
    uv_timer_start(&server->ticker, on_tick, TICK_MS, TICK_MS);
    start_accepting(server);
    viewer_admit(&server->viewers, connection);
}

/* Waits for viewers, and serves those of a confined process. Returns true once libuv is to take
 * over, and false if the host stops first. */
static bool serve_without_libuv(struct server *server)
{
    enum { STOP, LISTENER, VIEWERS };
    struct pollfd watched[VIEWERS + VIEWER_LIMIT];
    for (uint64_t last_tick = clock_now(); !server->has_loop;) {
        watched[STOP] = (struct pollfd){server->stop_event, POLLIN, 0};
        watched[LISTENER] = (struct pollfd){
            server->listener.is_listening ? server->listener.socket : -1, POLLIN, 0};
        int timeout = confined_prepare(&server->confined, &watched[VIEWERS], TICK_MS);
        int ready = poll(watched, VIEWERS + server->confined.count, timeout);
        eventfd_t count;
        if (ready != 0 && eventfd_read(server->stop_event, &count) == 0)
            return false;
        int connection = watched[LISTENER].revents ? listener_accept(&server->listener) : -EAGAIN;
        if (connection >= 0)
            admit_first(server, connection);
        else if (ready < 0 || is_out_of_descriptors(connection))
            usleep(RETRY_MS * 1000);
        confined_turn(&server->confined);
        if (!server->has_loop && clock_now() - last_tick >= TICK_MS * MILLISECOND / 2) {
            tick(server);
            last_tick = clock_now();
        }
    }
    return true;
}

static void finish_confined(struct confined_viewers *viewers)
{
    struct pollfd watched[VIEWER_LIMIT];
    for (size_t i = 0; i < viewers->count; i++)
        connection_finish(&viewers->connections[i]);
    for (confined_turn(viewers); viewers->count > 0; confined_turn(viewers))
        poll(watched, viewers->count, confined_prepare(viewers, watched, TICK_MS));
}

static int open_descriptors(struct server *server)
{
    if (close_range(0, ~0U, CLOSE_RANGE_UNSHARE) != 0)
        return -errno;
    sanitizer_take_low_numbers();
    /* libuv aborts if it is given 0, 1 or 2. The last placeholder keeps the listener's number. */
    for (int i = 0; i <= STDERR_FILENO + 1; i++)
        if ((server->listener.socket = eventfd(0, EFD_NONBLOCK)) < 0)
            return -errno;
    server->stop_event = eventfd(0, EFD_NONBLOCK);
    return server->stop_event < 0 ? -errno : 0;
}

static int set_up(struct server *server)
{
    int error = open_descriptors(server);
    if (error)
        return error;
    server->viewers.subject =
        self_as_subject(server->vm, server->options.fork_time, server->options.callbacks);
    error = server->error ? server->error : listener_open(&server->listener);
    if (error == -EADDRINUSE)
        return error;

    /* Under `run` the report gets out even if the folder is of no use. */
    int run = *server->run_address.sun_path ? connect_to_viewer(&server->run_address) : -ENOENT;
    if (run == -EAGAIN)
        report_missed(&server->run_address);
    if (error && run < 0)
        return error;
    if ((error = thread_start_small(&server->stop_relay, relay_stop, server)))
        listener_unlink(&server->listener);
    else if (run >= 0)
        confined_admit(&server->confined, run, &server->viewers.subject);
    return error;
}

/* This is the server's thread. Its descriptors close with the last thread that has them. */
static void *serve(void *data)
{
    struct server *server = data;
    pthread_setname_np(pthread_self(), "jittop");
    int error = server->error = set_up(server);
    sem_post(&server->started);
    if (error)
        return NULL;
    if (serve_without_libuv(server)) {
        uv_run(&server->viewers.loop, UV_RUN_DEFAULT);
        uv_loop_close(&server->viewers.loop);
    } else {
        listener_unlink(&server->listener);
        finish_confined(&server->confined);
    }
    pthread_join(server->stop_relay, NULL);
    return NULL;
}

void server_free(struct server *server)
{
    msgpack_zone_destroy(&server->confined.zone);
    free(server);
}

int server_start(struct server **started, const struct server_options *options)
{
    struct server *server = calloc(1, sizeof *server);
    if (!server)
        return -ENOMEM;
    server->options = *options;
    strncpy(server->vm, options->vm, sizeof server->vm - 1);
    server->error = listener_locate(&server->listener);
    const char *run = secure_getenv(RUN_VARIABLE);
    server->run_address.sun_family = AF_UNIX;
    strncpy(server->run_address.sun_path, run ? run : "", sizeof server->run_address.sun_path - 1);
    sem_init(&server->started, 0, 0);
    sem_init(&server->stop, 0, 0);

    int error = msgpack_zone_init(&server->confined.zone, REQUEST_ZONE) ? 0 : -ENOMEM;
    if (error) {
        free(server);
        return error;
    }
    threads_prepare_small();
    if (!(error = thread_start_small(&server->thread, serve, server))) {
        wait_for(&server->started);
        if ((error = server->error))
            pthread_join(server->thread, NULL);
    }
    if (error)
        server_free(server);
    else
        *started = server;
    return error;
}

bool server_stop(struct server *server)
{
    sem_post(&server->stop);
    return thread_join_within(server->thread, STOP_PATIENCE);
}

void server_abandon(const struct server *server)
{
    listener_unlink(&server->listener);
}
