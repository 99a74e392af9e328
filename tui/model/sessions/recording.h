/* A recording: a header, then the frames of any number of streams. See docs/protocol.md. */
#ifndef TUI_RECORDING_H
#define TUI_RECORDING_H

#include "tui/model/sessions/session.h"

enum { RECORDING_FORMAT = 1, RECORDING_HEADER = 12, RECORDING_END = 14 };

/* Whether a file that begins with these bytes may be a recording, of any format. */
bool recording_begins_with(const void *bytes, size_t size);

/* Turns what happens to a session into bytes, which the caller takes out of `out`. */
struct recorder {
    struct buffer out;
    uint64_t current;
    uint32_t sum; /* the CRC-32 of all that has been sealed */
    bool is_finished;
};

void recorder_begin(struct recorder *recorder);

/* Says that the stream exists; streams must be opened in the order of their ids. */
void recorder_open(struct recorder *recorder, const struct stream_info *stream);
void recorder_frame(struct recorder *recorder, const struct stream_info *stream,
                    const struct frame *frame);
void recorder_close(struct recorder *recorder, const struct stream_info *stream, enum state state,
                    const char *error);

/* Notes the session's `spent`. */
void recorder_spent(struct recorder *recorder, uint64_t nanoseconds);

/* Ends the bytes in `out` with a check sum. The caller must then take all of them. */
void recorder_seal(struct recorder *recorder);

/* Adds the last check sum, and the mark that the recording is whole. */
void recorder_finish(struct recorder *recorder);

/* Turns those bytes back into what happened. */
struct playback {
    struct reader reader;
    unsigned char header[RECORDING_HEADER];
    size_t header_size;
    char *refusal; /* why these bytes are not a recording that we can read */
    struct stream_info current;
    bool is_finished;
    bool is_holding; /* `held` is a sample that is not due yet */
    struct frame held;

    uint32_t sum;
    uint64_t offset;     /* of the next frame */
    uint64_t sound_size; /* up to the end of the last check sum, which was right */
    bool has_sample, has_sound_sample;
    char tail[RECORDING_END]; /* the last bytes that were fed */
    const char *damage;
};

/* A way in which people pack a recording, and the command that unpacks it to a pipe. */
struct packing {
    const char *magic, *format, *command;
};

/* NULL unless the bytes that were fed begin like a packed file. */
const struct packing *recording_packing(const struct playback *playback);

/* Feed it only after playback_advance has asked for more. */
void playback_feed(struct playback *playback, const char *bytes, size_t size);

/* Applies frames up to the first sample that is later than `until`, and returns that one's time.
 * Returns 0 if it needs more bytes or cannot go on. With no session it applies nothing. */
uint64_t playback_advance(struct playback *playback, struct session *session, uint64_t until);

/* What is wrong with the bytes so far, or NULL. Some damage shows only when no more will come. */
const char *playback_damage(const struct playback *playback, bool is_at_end);

/* When no more bytes will come: whether the recording has its end. */
bool playback_is_whole(const struct playback *playback);

void playback_free(struct playback *playback);

#endif
