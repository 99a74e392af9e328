#include "tui/model/sessions/recording.h"

#include "tui/model/frames/decoding.h"
#include "tui/model/sessions/migration.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

/* The first byte is not text and the last is a newline, so a transfer that alters either shows. */
static const char magic[8] = "\x89jittop\n";

static const char end_frame[RECORDING_END] = "\0\0\0\x0a\x81\xa4type\xa3"
                                             "end";

static const struct packing packings[] = {
    {"\x1f\x8b", "gzip", "zcat"},
    {"\x28\xb5\x2f\xfd", "zstd", "zstdcat"},
    {"\xfd"
     "7zXZ",
     "xz", "xzcat"},
    {"BZh", "bzip2", "bzcat"},
    {"PK\3\4", "zip", "unzip -p"},
};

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
    if (frame_is(frame, "stream") || frame_is(frame, "closed") || frame_is(frame, "end") ||
        frame_is(frame, "check") || frame_is(frame, "spent"))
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

void recorder_spent(struct recorder *recorder, uint64_t nanoseconds)
{
    frame_begin(&recorder->out, "spent");
    put_uint(&recorder->out, "nanoseconds", nanoseconds);
    frame_end(&recorder->out);
}

static uint32_t add_to_sum(uint32_t sum, const void *bytes, size_t size)
{
    return size > 0 ? (uint32_t)crc32_z(sum, bytes, size) : sum;
}

void recorder_seal(struct recorder *recorder)
{
    struct buffer *out = &recorder->out;
    size_t size = out->size;
    if (size == 0 || recorder->is_finished)
        return;
    recorder->sum = add_to_sum(recorder->sum, out->data, size);
    frame_begin(out, "check");
    put_uint(out, "crc32", recorder->sum);
    frame_end(out);
    recorder->sum = add_to_sum(recorder->sum, out->data + size, out->size - size);
}

void recorder_finish(struct recorder *recorder)
{
    recorder_seal(recorder);
    buffer_append(&recorder->out, end_frame, sizeof end_frame);
    recorder->is_finished = true;
}

const struct packing *recording_packing(const struct playback *playback)
{
    for (size_t i = 0; i < COUNT_OF(packings); i++)
        if (memcmp(playback->header, packings[i].magic, strlen(packings[i].magic)) == 0)
            return &packings[i];
    return NULL;
}

static char *explain_other_file(const struct playback *playback)
{
    if (memmem(playback->header, playback->header_size, "jittop", strlen("jittop")) &&
        !isprint(*playback->header))
        return xstrdup("is not a jittop recording, or one that was changed by being copied as "
                       "text; copy it as binary");
    return xstrdup("is not a jittop recording; make one with \"jittop record\", or give a pid");
}

static char *check_header(const struct playback *playback)
{
    uint32_t format;
    if (!recording_begins_with(playback->header, playback->header_size))
        return explain_other_file(playback);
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
        playback->sum = add_to_sum(playback->sum, bytes, taken);
        playback->offset += taken;
        replace_text(&playback->refusal, check_header(playback));
    }
    size_t kept = sizeof playback->tail - smaller(size, sizeof playback->tail);
    memmove(playback->tail, playback->tail + sizeof playback->tail - kept, kept);
    memcpy(playback->tail + kept, bytes + size - (sizeof playback->tail - kept),
           sizeof playback->tail - kept);
    playback->reader.limit = FRAME_LIMIT;
    if (!playback->refusal)
        reader_feed(&playback->reader, bytes + taken, size - taken);
}

static void apply(struct playback *playback, struct session *session, const struct frame *frame)
{
    const msgpack_object *map = frame->map;
    playback->is_finished = frame_is(frame, "end");
    if (!session || playback->is_finished || frame_is(frame, "check"))
        return;
    if (frame_is(frame, "stream")) {
        playback->current =
            (struct stream_info){get_uint(map, "id"), get_uint(map, "pid"),
                                 get_flag(map, "from_start"), get_flag(map, "probe")};
        session_open(session, &playback->current);
    } else if (frame_is(frame, "spent")) {
        session->spent = get_uint(map, "nanoseconds");
    } else if (frame_is(frame, "closed")) {
        char *error = copy_text(map, "error");
        session_end(session, &playback->current,
                    get_flag(map, "detached") ? STATE_DETACHED : STATE_LOST, error);
        free(error);
    } else {
        migration_apply(session, &playback->current, frame);
    }
}

/* Reads the next frame, unless it shows that the recording is damaged. */
static bool next_frame(struct playback *playback, struct frame *frame)
{
    if (playback->damage || !reader_next(&playback->reader, frame))
        return false;
    bool is_check = frame_is(frame, "check");
    if (is_check && get_uint(frame->map, "crc32") != playback->sum)
        playback->damage = "a check sum is wrong";
    else if (frame_is(frame, "end") && playback->sound_size &&
             playback->sound_size != playback->offset)
        playback->damage = "its last check sum is missing";
    if (playback->damage)
        return false;
    playback->sum = add_to_sum(playback->sum, frame->bytes, frame->size);
    playback->offset += frame->size;
    playback->has_sample |= frame_is(frame, "sample");
    if (is_check) {
        playback->sound_size = playback->offset;
        playback->has_sound_sample = playback->has_sample;
    }
    return true;
}

uint64_t playback_advance(struct playback *playback, struct session *session, uint64_t until)
{
    struct frame *frame = &playback->held;
    while (playback->is_holding || next_frame(playback, frame)) {
        uint64_t time = frame_is(frame, "sample") ? get_uint(frame->map, "time") : 0;
        playback->is_holding = time > until && time <= INT64_MAX;
        if (playback->is_holding)
            return time;
        apply(playback, session, frame);
    }
    return 0;
}

bool playback_is_whole(const struct playback *playback)
{
    return playback->is_finished && !reader_is_mid_frame(&playback->reader);
}

const char *playback_damage(const struct playback *playback, bool is_at_end)
{
    if (playback->damage || playback->reader.error)
        return playback->damage ? playback->damage : playback->reader.error;
    /* A wrong length makes a frame reach past the end, like one that was cut. But the mark of the
     * end is still there, or all of it but the byte that went wrong. */
    size_t differences = 0;
    for (size_t i = 0; i < sizeof end_frame; i++)
        differences += playback->tail[i] != end_frame[i];
    return is_at_end && !playback_is_whole(playback) && differences <= 1
               ? "its frames do not lead to its end"
               : NULL;
}

void playback_free(struct playback *playback)
{
    reader_free(&playback->reader);
    free(playback->refusal);
    *playback = (struct playback){0};
}
