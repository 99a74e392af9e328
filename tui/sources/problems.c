#include "tui/sources/problems.h"

#include "tui/base/program.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

char *stream_problem(const struct process *process)
{
    return process->pid ? xasprintf("process %" PRIu64 ": %s", process->pid, process->error)
                        : xasprintf("the connection to the agent ended: %s", process->error);
}

bool stream_is_sound(const struct process *process)
{
    if (!process->error)
        return true;
    char *problem = stream_problem(process);
    complain("%s", problem);
    free(problem);
    return false;
}

bool live_explain(const struct live *live)
{
    bool is_sound = true, is_notice_new = live->notice != NULL;
    for (size_t i = 0; i < live->session.processes.count; i++) {
        const struct process *process = live->session.processes.items[i];
        is_sound &= stream_is_sound(process);
        is_notice_new = is_notice_new && !(process->error && strstr(live->notice, process->error));
    }
    if (is_notice_new)
        complain("%s", live->notice);
    return live->missing_notice ? complain("%s", live->missing_notice) : is_sound;
}
