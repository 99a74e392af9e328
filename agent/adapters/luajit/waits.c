#include "waits.h"

#include <stddef.h>

/* Neovim waits for a child or for a condition by running its event loop within the call. */
const struct wait_pattern luajit_wait_patterns[] = {
    {"os.execute", WAIT_CHILD, "os.execute"},
    {"process_wait|proc_wait|os_system|os_call_shell|get_system_output_as_rettv", WAIT_CHILD,
     "system"},
    {"vim.wait", WAIT_SLEEP, "vim.wait"},
    {"do_sleep|socket*.sleep", WAIT_SLEEP, "sleep"},
    {0},
};
