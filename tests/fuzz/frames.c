/* An agent's stream, in pieces as a socket would give them. */
#include "tests/fuzz/exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct session session = {0};
    struct reader reader = {.limit = FRAME_LIMIT};
    struct stream_info stream = {.id = 1, .is_seen_from_start = size & 8};
    for (size_t at = 0, piece = 1; at < size; at += piece, piece += piece) {
        reader_feed(&reader, data + at, smaller(piece, size - at));
        for (struct frame frame; reader_next(&reader, &frame);)
            session_apply(&session, &stream, &frame);
    }
    reader_free(&reader);
    exercise(&session, size);
    return 0;
}
