#include "tui/sources/recordings/backlog.h"

#include "tui/sources/events.h"
#include "tui/sources/files.h"

#include <unistd.h>

#define BACKLOG_LIMIT (UINT64_C(512) << 20)

enum { CHUNK = 32 * 1024 };

bool backlog_spill(struct recording_file *backlog)
{
    struct buffer *out = &backlog->recorder.out;
    if (out->size < CHUNK)
        return true;
    if (backlog->size > BACKLOG_LIMIT || write_all(backlog->file, out->data, out->size) != 0)
        return false;
    backlog->size += out->size;
    out->size = 0;
    return true;
}

void backlog_play(struct recording_file *backlog, struct session *session)
{
    struct playback playback = {0};
    const struct buffer *unwritten = &backlog->recorder.out;
    char bytes[CHUNK];
    ssize_t size;
    for (uint64_t at = 0; (size = pread(backlog->file, bytes,
                                        smaller(sizeof bytes, backlog->size - at), (off_t)at)) > 0;
         at += (uint64_t)size) {
        playback_feed(&playback, bytes, (size_t)size);
        playback_advance(&playback, session, NEVER);
    }
    if (unwritten->size > 0) {
        playback_feed(&playback, unwritten->data, unwritten->size);
        playback_advance(&playback, session, NEVER);
    }
    playback_free(&playback);
    recording_file_discard(backlog);
}
