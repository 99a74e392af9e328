/* Who is at the other end of a TCP connection. */
#ifndef TUI_PEER_H
#define TUI_PEER_H

#include <stdbool.h>
#include <sys/types.h>

/* Returns false unless that end is an open socket on this machine. */
bool peer_user(int connection, uid_t *user);

#endif
