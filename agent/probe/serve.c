#include "agent/probe/serve.h"

#include "agent/probe/target/files.h"
#include "agent/server/viewer.h"

#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

struct service {
    struct watch *watch;
    struct viewer_set viewers;
    uv_timer_t timer;
    uv_check_t check;
    uv_poll_t polls[2]; /* for the sampler's alarm, and for the target's exit */
    size_t poll_count;
    bool has_ended, keeps_privileges;
};

static void read_command(void *data, char *command, size_t size)
{
    const struct service *service = data;
    int folder = open_living_thread(target_folder(service->watch->target));
    size_t length = proc_read(folder, "cmdline", command, size);
    close_if_open(folder);
    while (length > 0 && command[length - 1] == '\0')
        length--;
    for (char *gap; (gap = memchr(command, '\0', length));)
        *gap = ' ';
}

static bool read_usage(void *data, uint64_t usage[USAGES])
{
    const struct service *service = data;
    memcpy(usage, service->watch->usage, sizeof service->watch->usage);
    return true;
}

static uint64_t refresh(void *data)
{
    struct service *service = data;
    watch_refresh(service->watch, service->has_ended);
    /* A server's worker may have been root when it was first seen. */
    service->keeps_privileges = !watch_drop_privileges(service->watch);
    return 0;
}

static struct subject subject_of(struct service *service)
{
    const struct watch *watch = service->watch;
    char stat[1024];
    proc_read(target_folder(watch->target), "stat", stat, sizeof stat);
    const char *title = watch->reader.title ? watch->reader.title(watch->state) : NULL;
    return (struct subject){.pid = target_pid(watch->target),
                            .parent = (pid_t)stat_field(stat, STAT_PARENT),
                            .vm = title ? title : watch->reader.name,
                            .started = watch->started,
                            .read_command = read_command,
                            .read_usage = read_usage,
                            .refresh = refresh,
                            .data = service};
}

static void stop_watching(struct service *service)
{
    service->has_ended = true;
    uv_timer_stop(&service->timer);
    for (size_t i = 0; i < service->poll_count; i++)
        uv_poll_stop(&service->polls[i]);
}

static void finish(struct service *service)
{
    stop_watching(service);
    if (service->viewers.slots[0])
        viewer_finish(service->viewers.slots[0]);
}

static void on_timer(uv_timer_t *timer)
{
    struct service *service = timer->data;
    if (service->keeps_privileges ||
        (watch_may_have_ended(service->watch) && target_has_ended(service->watch->target))) {
        finish(service);
        return;
    }
    unsigned wait = watch_drain(service->watch);
    uv_update_time(timer->loop);
    uv_timer_start(timer, on_timer, wait, 0);
}

static void on_alarm(uv_poll_t *poll, int status, int events)
{
    struct service *service = poll->data;
    (void)status, (void)events;
    if (watch_collect(service->watch))
        on_timer(&service->timer);
}

static void on_target_exit(uv_poll_t *poll, int status, int events)
{
    (void)status, (void)events;
    finish(poll->data);
}

static void on_check(uv_check_t *check)
{
    struct service *service = check->data;
    if (!service->viewers.slots[0])
        uv_stop(check->loop);
}

static void add_poll(struct service *service, int file, uv_poll_cb callback)
{
    uv_poll_t *poll = &service->polls[service->poll_count];
    if (file < 0 || uv_poll_init(&service->viewers.loop, poll, file) != 0)
        return;
    poll->data = service;
    uv_poll_start(poll, UV_READABLE, callback);
    service->poll_count++;
}

static void close_handle(uv_handle_t *handle, void *data)
{
    (void)data;
    if (!uv_is_closing(handle))
        uv_close(handle, NULL);
}

void serve(struct watch *watch, int connection)
{
    struct service service = {.watch = watch};
    uv_loop_t *loop = &service.viewers.loop;
    if (uv_loop_init(loop) != 0) {
        connection_refuse(connection, "the probe has too few descriptors; raise \"ulimit -n\"");
        return;
    }
    service.viewers.subject = subject_of(&service);
    add_poll(&service, watch->sampler.alarm, on_alarm);
    int exit_file = (int)syscall(SYS_pidfd_open, target_pid(watch->target), 0);
    add_poll(&service, exit_file, on_target_exit);

    service.timer.data = service.check.data = &service;
    uv_timer_init(loop, &service.timer);
    uv_timer_start(&service.timer, on_timer, 0, 0);
    uv_check_init(loop, &service.check);
    uv_check_start(&service.check, on_check);
    viewer_admit(&service.viewers, connection);
    uv_run(loop, UV_RUN_DEFAULT);

    uv_walk(loop, close_handle, NULL);
    uv_run(loop, UV_RUN_DEFAULT);
    uv_loop_close(loop);
    close_if_open(exit_file);
}
