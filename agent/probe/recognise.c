#include "agent/probe/recognise.h"

#include "agent/probe/privileges.h"

#include <sys/wait.h>
#include <unistd.h>

enum { FIRST_READER_STATUS = 64, PATIENCE_SECONDS = 10 };

static int recognise_in_child(struct target *target)
{
    alarm(PATIENCE_SECONDS);
    if (!privileges_drop(target_folder(target)))
        return 0;
    target_update_mappings(target);
    for (int i = 0; vm_readers[i]; i++)
        if (vm_readers[i]->recognise(target))
            return FIRST_READER_STATUS + i;
    return 0;
}

const struct vm_reader *recognise(struct target *target)
{
    int status;
    pid_t child = fork();
    if (child == 0)
        _exit(recognise_in_child(target));
    if (child < 0 || waitpid(child, &status, 0) != child || !WIFEXITED(status))
        return NULL;
    for (int i = 0; vm_readers[i]; i++)
        if (WEXITSTATUS(status) == FIRST_READER_STATUS + i)
            return vm_readers[i];
    return NULL;
}
