/* The private socket of `jittop run`. Agents connect to it as they start, so none is missed. */
#ifndef TUI_INBOX_H
#define TUI_INBOX_H

#include "tui/sources/live.h"

#include <sys/un.h>

struct inbox {
    struct sockaddr_un address;
    int socket;
    struct watch watch;
};

/* Says why not, if it cannot. */
bool inbox_open(struct inbox *inbox, struct events *events);

/* Adds every agent that is waiting. */
void inbox_accept(struct inbox *inbox, struct live *live);

void inbox_close(struct inbox *inbox);

#endif
