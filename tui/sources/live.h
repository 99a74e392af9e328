/* Connections to agents, and where their frames go: to a session, and perhaps to a recording. */
#ifndef TUI_LIVE_H
#define TUI_LIVE_H

#include "tui/sources/events.h"
#include "tui/sources/recording_file.h"

/* A connected socket, before anything has been read from it. */
struct link {
    int socket;
    pid_t pid;   /* as the kernel tells it; 0 where it cannot */
    ino_t inode; /* of the socket's file, to connect to each only once */
    bool is_seen_from_start;
};

struct live {
    struct events *events;
    struct session session;
    uint64_t interval;
    VECTOR(struct connection *) connections;
    uint64_t last_stream;
    uint64_t last_heard; /* when the last bytes came */
    bool has_news;       /* a sample came or a stream ended; the reader clears it */

    struct recording_file recording;
    /* While paused, frames wait here. Not reading them would hold up a host that exits. */
    struct recording_file backlog;
    char input[32 * 1024];
};

void live_init(struct live *live, struct events *events, uint64_t interval);

/* Takes over the socket, and returns the stream's id. */
uint64_t live_add(struct live *live, struct link link);

bool live_has(const struct live *live, ino_t inode);
void live_set_interval(struct live *live, uint64_t interval);

void live_pause(struct live *live, bool paused);

static inline bool live_is_paused(const struct live *live)
{
    return live->backlog.is_open;
}

/* Waits until every stream has ended or has a sample from `since` or later, or until the agents
 * have been silent for `patience`. Returns the number of a signal that cut it short, or 0. */
int live_await_samples(struct live *live, uint64_t since, uint64_t patience);

/* Gets a sample of this moment from the agents, if they answer soon. It takes no signal. */
void live_freshen(struct live *live);

/* Forgets the processes that are gone, but for one. */
void live_drop_ended(struct live *live, uint64_t kept_stream);

/* Leaves every agent and ends the recording; the session stays. False if the recording failed. */
bool live_close(struct live *live);

#endif
