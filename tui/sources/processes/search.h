/* Asks the probe which processes have a JIT, many at a time, while the loop goes on. */
#ifndef TUI_SEARCH_H
#define TUI_SEARCH_H

#include "tui/sources/events.h"
#include "tui/sources/processes/probe.h"

struct search {
    struct events *events;
    void (*on_found)(void *data, pid_t pid);
    void *data;
    pid_list waiting, leaving_probes;
    struct search_run *run; /* NULL unless a probe is at work */
    int error;              /* why the last probe could not be started, or 0 */
};

void search_init(struct search *search, struct events *events,
                 void (*on_found)(void *data, pid_t pid), void *data);

void search_ask(struct search *search, pid_t pid);

/* Hands what has been asked to a probe, now or as soon as the present one has answered. */
void search_proceed(struct search *search);

static inline bool search_is_running(const struct search *search)
{
    return search->run != NULL;
}

void search_close(struct search *search);

#endif
