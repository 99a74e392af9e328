#include "tui/screen/scene.h"

#include "tui/query/process_list.h"

static bool is_running(const struct process *process)
{
    return process && process->vm &&
           (process->state == STATE_LIVE || process->state == STATE_DETACHED);
}

/* The main process is the oldest that runs, else the one that compiled most. So a launcher that
 * has done its work gives way to the program, and an idle parent to a worker. */
static const struct process *main_process(const struct session *session, uint64_t shown)
{
    const struct process *best = session_find(session, shown);
    for (size_t i = 0; !is_running(best) && i < session->processes.count; i++) {
        const struct process *process = session->processes.items[i];
        if (process->vm &&
            (!best || is_running(process) ||
             process_quantity(process, LIST_CODE).whole > process_quantity(best, LIST_CODE).whole))
            best = process;
    }
    for (size_t i = 0; best && process_staleness(best) && i < session->processes.count; i++) {
        const struct process *worker = session->processes.items[i];
        if (is_running(worker) && worker->parent == best->pid && !process_staleness(worker))
            best = worker;
    }
    return best;
}

void scene_update(struct scene *scene)
{
    const struct process *process = scene->is_stream_chosen || scene_discovers(scene)
                                        ? session_find(scene->session, scene->stream)
                                        : main_process(scene->session, scene->stream);
    if (process)
        scene->stream = process->stream;
    scene->process = process && process->vm ? process : NULL;
}
