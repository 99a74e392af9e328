/* A recording, played one sample at a time. */
#include "tui/model/sessions/recording.h"

#include "tests/fuzz/exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct session session = {0};
    struct playback playback = {0};
    for (size_t at = 0, piece = 5; at < size; at += piece, piece += piece) {
        playback_feed(&playback, (const char *)data + at, smaller(piece, size - at));
        for (uint64_t time = 0; (time = playback_advance(&playback, &session, time));)
            continue;
    }
    session_cut(&session);
    playback_damage(&playback, true);
    playback_free(&playback);
    exercise(&session, size);
    return 0;
}
