/* The processes that one viewer follows.
 * Live sources and recordings both come through here. */
#ifndef TUI_SESSION_H
#define TUI_SESSION_H

#include "proto/reader.h"
#include "tui/model/sums/family.h"
#include "tui/model/sums/fold.h"

/* What the viewer knows about a stream before the agent speaks. */
struct stream_info {
    uint64_t id;
    uint64_t pid; /* as the viewer's namespace has it; 0: believe the hello */
    bool is_seen_from_start;
    bool is_probe; /* it joins the agent's stream of the same pid in one process */
};

struct session {
    VECTOR(struct process *) processes; /* by ascending stream */
    uint64_t last_stream;
    bool folds_ended;  /* for a viewer that shows the sum of them; session_free keeps it */
    struct fold ended; /* those that are no longer among the processes */
    uint64_t spent;    /* CPU time of the whole watched family, even of what had no stream; or 0 */
    const char *const *own; /* the texts of --own, up to a NULL; session_free keeps them */
    struct map joined;      /* from a process's second stream to how far back its first is */
};

/* Finds a process by either of its streams, or gives NULL. */
struct process *session_find(const struct session *session, uint64_t stream);

/* One stream of a process, whose state may differ from that of the process; NULL if there is none.
 */
const struct source *session_source(const struct session *session, uint64_t stream);

/* Returns a process's parent, or NULL unless the session has a sample of that too. */
const struct process *session_parent(const struct session *session, const struct process *process);

/* The allocated list of a session's processes that have given a sample, and then its fold. */
process_vector session_sampled(const struct session *session);

/* The allocated list of those that share an ancestor in the session with this process, the eldest
 * first. A parent that is not in the session, such as a master without a JIT, counts too, unless
 * it is process 1. */
process_vector session_family(const struct session *session, const struct process *process);

/* A stream is new if its id is higher than any before. One that was dropped gives NULL. */
struct process *session_open(struct session *session, const struct stream_info *stream);

void session_apply(struct session *session, const struct stream_info *stream,
                   const struct frame *frame);
void session_end(struct session *session, const struct stream_info *stream, enum state state,
                 const char *error);

/* Ends every stream that is still open when its recording ends. */
void session_cut(struct session *session);

/* The viewer's own reset of every process, or its undoing. */
void session_mark(struct session *session, bool is_marked);

void session_drop(struct session *session, size_t index);
void session_free(struct session *session);

#endif
