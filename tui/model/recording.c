#include "tui/model/recording.h"

#include "tui/model/decode.h"

#include <arpa/inet.h>
#include <stdlib.h>
#include <string.h>

/* The first byte is not text and the last is a newline, so a transfer that alters either shows. */
static const char magic[8] = "\x89jittop\n";

bool recording_begins_with(const void *bytes, size_t size)
{
    return memcmp(bytes, magic, smaller(size, sizeof magic)) == 0;
}

void recorder_begin(struct recorder *recorder)
{
    uint32_t format = htonl(RECORDING_FORMAT);
    buffer_append(&recorder->out, magic, sizeof magic);
    buffer_append(&recorder->out, &format, sizeof format);
}

void recorder_open(struct recorder *recorder, const struct stream_info *stream)
{
    if (recorder->current == stream->id)
        return;
    recorder->current = stream->id;
    frame_begin(&recorder->out, "stream");
    put_uint(&recorder->out, "id", stream->id);
    if (stream->pid)
        put_uint(&recorder->out, "pid", stream->pid);
    put_flag(&recorder->out, "from_start", stream->is_seen_from_start);
    put_flag(&recorder->out, "probe", stream->is_probe);
    frame_end(&recorder->out);
}

void recorder_frame(struct recorder *recorder, const struct stream_info *stream,
                    const struct frame *frame)
{
    /* From an agent these mean nothing; in a recording they would speak for other streams. */
    if (frame_is(frame, "stream") || frame_is(frame, "closed") || frame_is(frame, "end"))
        return;
    recorder_open(recorder, stream);
    buffer_append(&recorder->out, frame->bytes, frame->size);
}

void recorder_close(struct recorder *recorder, const struct stream_info *stream, enum state state,
                    const char *error)
{
    recorder_open(recorder, stream);
    frame_begin(&recorder->out, "closed");
    put_flag(&recorder->out, "detached", state == STATE_DETACHED);
    put_text(&recorder->out, "error", error);
    frame_end(&recorder->out);
}

void recorder_finish(struct recorder *recorder)
{
    frame_begin(&recorder->out, "end");
    frame_end(&recorder->out);
}

static char *check_header(const struct playback *playback)
{
    uint32_t format;
    if (!recording_begins_with(playback->header, playback->header_size))
        return xasprintf(
            "is not a jittop recording; make one with \"jittop record\", or give a pid");
    if (playback->header_size < RECORDING_HEADER)
        return NULL;
    memcpy(&format, playback->header + sizeof magic, sizeof format);
    if (ntohl(format) > RECORDING_FORMAT)
        return xasprintf(
            "is a recording of format %u, which is newer than this jittop's %d; upgrade jittop",
            ntohl(format), RECORDING_FORMAT);
    return NULL;
}

void playback_feed(struct playback *playback, const char *bytes, size_t size)
{
    size_t taken = smaller(size, RECORDING_HEADER - playback->header_size);
    if (taken > 0) {
        memcpy(playback->header + playback->header_size, bytes, taken);
        playback->header_size += taken;
        replace(&playback->refusal, check_header(playback));
    }
    playback->reader.limit = FRAME_LIMIT;
    if (!playback->refusal)
        reader_feed(&playback->reader, bytes + taken, size - taken);
}

static void apply(struct playback *playback, struct session *session, const struct frame *frame)
{
    const msgpack_object *map = frame->map;
    playback->is_finished = frame_is(frame, "end");
    if (!session || playback->is_finished)
        return;
    if (frame_is(frame, "stream")) {
        playback->current =
            (struct stream_info){get_uint(map, "id"), get_uint(map, "pid"),
                                 get_flag(map, "from_start"), get_flag(map, "probe")};
        session_open(session, &playback->current);
    } else if (frame_is(frame, "closed")) {
        char *error = copy_text(map, "error");
        session_end(session, &playback->current,
                    get_flag(map, "detached") ? STATE_DETACHED : STATE_LOST, error);
        free(error);
    } else {
        session_apply(session, &playback->current, frame);
    }
}

uint64_t playback_advance(struct playback *playback, struct session *session, uint64_t until)
{
    struct frame *frame = &playback->held;
    while (playback->is_holding || reader_next(&playback->reader, frame)) {
        uint64_t time = frame_is(frame, "sample") ? get_uint(frame->map, "time") : 0;
        playback->is_holding = time > until && time <= INT64_MAX;
        if (playback->is_holding)
            return time;
        apply(playback, session, frame);
    }
    return 0;
}

char *playback_shortfall(const struct playback *playback)
{
    if (playback->reader.error)
        return xasprintf("is damaged (%s); showing what comes before that", playback->reader.error);
    if (!playback->is_finished || reader_is_mid_frame(&playback->reader))
        return xasprintf("is cut short; showing it up to its last whole frame");
    return NULL;
}

void playback_free(struct playback *playback)
{
    reader_free(&playback->reader);
    free(playback->refusal);
    *playback = (struct playback){0};
}
