/* Passes bytes on to a socket without ever waiting for its reader. NULL is a copy to nowhere. */
#ifndef TUI_STREAM_COPY_H
#define TUI_STREAM_COPY_H

#include "tui/sources/events.h"

/* Takes over the socket. */
struct stream_copy *stream_copy_open(struct events *events, int socket);

void stream_copy_write(struct stream_copy *copy, const char *bytes, size_t size);

/* The socket closes once the loop has written the rest. */
void stream_copy_close(struct stream_copy *copy);

#endif
