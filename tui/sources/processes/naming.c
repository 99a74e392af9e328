#include "tui/sources/processes/naming.h"

#include "proto/protocol.h"
#include "tui/sources/processes/agent_socket.h"
#include "tui/sources/processes/proc.h"
#include "tui/sources/processes/search.h"

#include <stdlib.h>
#include <unistd.h>

enum { MOST_LISTED = 8 };

#define PATIENCE (20 * SECOND)

static bool includes(const pid_list *pids, pid_t pid)
{
    for (size_t i = 0; i < pids->count; i++)
        if (pids->items[i] == pid)
            return true;
    return false;
}

static void add_once(void *pids, pid_t pid)
{
    if (!includes(pids, pid))
        PUSH(*(pid_list *)pids) = pid;
}

static void find_agents(pid_list *found, const char *name)
{
    agent_sockets sockets = agent_sockets_find();
    for (size_t i = 0; i < sockets.count; i++) {
        struct link link;
        if (proc_is_called(sockets.items[i].pid, name) &&
            agent_connect_to_found(&link, &sockets.items[i]) == 0) {
            add_once(found, sockets.items[i].pid);
            close(link.socket);
        }
    }
    agent_sockets_free(&sockets);
}

static pid_list others_called(const char *name)
{
    pid_list named = proc_list();
    for (size_t i = named.count; i-- > 0;)
        if (named.items[i] == getpid() || !proc_is_called(named.items[i], name))
            REMOVE(named, i);
    return named;
}

bool any_process_is_called(const char *name)
{
    pid_list named = others_called(name);
    free(named.items);
    return named.count > 0;
}

/* If no process of that name has a JIT, all of them count, since one may be a master. */
static void find_jits(pid_list *found, const char *name, struct events *events)
{
    struct search search;
    search_init(&search, events, add_once, found);
    pid_list named = others_called(name);
    for (size_t i = 0; i < named.count; i++)
        search_ask(&search, named.items[i]);
    search_proceed(&search);
    for (uint64_t deadline = clock_now() + PATIENCE;
         search_is_running(&search) && clock_now() < deadline;)
        events_wait(events, deadline);
    search_close(&search);
    bool has_jits = found->count > 0;
    for (size_t i = 0; !has_jits && i < named.count; i++)
        PUSH(*found) = named.items[i];
    free(named.items);
}

/* Returns the eldest of a line of parents that all have the name. */
static pid_t master_of(pid_t pid, const char *name)
{
    for (pid_t parent; (parent = proc_parent(pid)) && proc_is_called(parent, name);)
        pid = parent;
    return pid;
}

static char *explain_choice(const char *name, const pid_list *masters)
{
    char *pids = xasprintf("%d", masters->items[0]);
    for (size_t i = 1; i < smaller(masters->count, MOST_LISTED); i++)
        replace_text(&pids, xasprintf("%s, %d", pids, masters->items[i]));
    char *problem = xasprintf("\"%s\" matches %zu processes (%s%s); name one by its pid", name,
                              masters->count, pids, masters->count > MOST_LISTED ? ", ..." : "");
    free(pids);
    return problem;
}

pid_t process_called(const char *name, struct events *events, char **problem)
{
    pid_list found = {0}, masters = {0};
    find_agents(&found, name);
    if (found.count == 0)
        find_jits(&found, name, events);
    for (size_t i = 0; i < found.count; i++)
        add_once(&masters, master_of(found.items[i], name));
    pid_t pid = masters.count == 1 ? masters.items[0] : 0;
    if (masters.count > 1)
        *problem = explain_choice(name, &masters);
    else if (!pid)
        *problem =
            xasprintf("there is no process, file or command called \"%s\"; see \"jittop list\" or "
                      "\"jittop --help\"",
                      name);
    free(found.items);
    free(masters.items);
    return pid;
}
