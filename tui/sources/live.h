/* Connections to agents and probes, and where their frames go: to a session, and perhaps to a
 * recording. */
#ifndef TUI_LIVE_H
#define TUI_LIVE_H

#include "tui/sources/events.h"
#include "tui/sources/processes/probe.h"
#include "tui/sources/recordings/recording_file.h"
#include "tui/sources/source_file.h"

/* A probe answers for certain unless the machine is overloaded, so it gets more time than an agent,
 * whose process may be stopped. */
#define PROBE_PATIENCE (20 * SECOND)

/* How a connection ended. */
enum ending {
    ENDING_FINISHED, /* with its last sample */
    ENDING_SILENT,   /* an agent's process was killed, or called _exit or exec */
    ENDING_REFUSED,  /* with an error before its hello */
    ENDING_BROKEN,   /* with a later error, a bad frame, or the crash of a probe */
    ENDING_LEFT      /* by our choice */
};

/* What discovery wants to be told. */
struct live_observer {
    void (*on_added)(void *data, const struct link *link);
    void (*on_ended)(void *data, const struct link *link, enum ending ending, const char *error);
    void (*on_shown)(void *data, pid_t pid);
};

struct live {
    struct events *events;
    struct session session;
    struct source_finder sources; /* it is told of each process once it has the session */
    uint64_t interval;
    bool keeps_arguments;
    pid_t root; /* the process that is followed along with its descendants, or 0 */
    VECTOR(struct connection *) connections;
    size_t most_connections; /* that the limit on descriptors leaves room for */
    pid_list leaving_probes;
    uint64_t last_stream;
    uint64_t last_heard; /* when the last bytes came */
    bool has_news;       /* a sample came or a stream ended; the reader clears it */
    char *wish;          /* of live_wish_code, for the probes that start later */
    char *notice, *missing_notice;
    const struct live_observer *observer;
    void *observer_data;
    /* If set, this adds the agents that have connected and wait to be accepted. */
    void (*admit_waiting)(void *data);
    void *admit_data;

    struct recording_file recording;
    uv_timer_t drainer;            /* runs while the reader of the recording is behind */
    struct recording_file backlog; /* open while paused */
    char input[32 * 1024];
};

void live_init(struct live *live, struct events *events, uint64_t interval);

/* Takes over the link's sockets, and its probe. A probe's stream begins with its hello, at which
 * it takes the place of any earlier probe of the same process. */
void live_add(struct live *live, struct link link);

/* Ends the probes of a process, or only one that has not said hello yet. */
void live_leave_probe(struct live *live, pid_t pid, bool only_if_silent);

bool live_has(const struct live *live, ino_t inode);

static inline bool live_has_room(const struct live *live)
{
    return live->connections.count < live->most_connections;
}

/* Whether some process is live, or a probe is still starting. */
bool live_has_running(const struct live *live);

void live_set_interval(struct live *live, uint64_t interval);

/* Says which process the user is looking at, or 0 for none, so that this one is sampled. */
void live_look_at(struct live *live, uint64_t stream);

/* Notes that the watched family has used at least this much CPU time so far. */
void live_note_spent(struct live *live, uint64_t time);

/* Asks every probe to list the code of the functions with this name, however cold they are. */
void live_wish_code(struct live *live, const char *name);

/* Takes over a sentence about something that went wrong while the rest goes on. */
void live_notify(struct live *live, char *notice);

/* Says how many processes there was no descriptor for. */
void live_set_missing(struct live *live, size_t count);

/* The most important of those two, or NULL. */
static inline const char *live_notice(const struct live *live)
{
    return live->missing_notice ? live->missing_notice : live->notice;
}

void live_pause(struct live *live, bool paused);

static inline bool live_is_paused(const struct live *live)
{
    return live->backlog.is_open;
}

/* Waits until every stream has ended or has a sample and `more` new ones, or until the agents have
 * been silent for `patience`. Returns the number of a signal that cut it short, or 0. */
int live_await_samples(struct live *live, uint64_t more, uint64_t patience);

/* The same for values of this moment: of the next two samples, one is surely taken after now. */
int live_await_fresh_samples(struct live *live, uint64_t patience);

/* Gets values of this moment, if the streams answer soon. It takes no signal. */
void live_freshen(struct live *live);
void live_freshen_process(struct live *live, pid_t pid);

/* Forgets the processes that are gone, but for one. */
void live_drop_ended(struct live *live, uint64_t kept_stream);

/* Leaves every process. The session stays, and so does the recording, for the caller to close. */
void live_close(struct live *live);

void live_free(struct live *live);

#endif
