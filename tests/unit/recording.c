/* Every single flipped bit of a recording is found, and no cut is taken for damage. */
#include "tui/model/sessions/recording.h"

#include "tests/unit/unit.h"
#include "tui/sources/events.h"

static void record_sample(struct recorder *recorder, const struct stream_info *stream,
                          uint64_t time)
{
    struct buffer bytes = {0};
    struct reader reader = {.limit = FRAME_LIMIT};
    struct frame frame;
    frame_begin(&bytes, "sample");
    put_uint(&bytes, "time", time);
    frame_end(&bytes);
    reader_feed(&reader, bytes.data, bytes.size);
    assert_true(reader_next(&reader, &frame));
    recorder_frame(recorder, stream, &frame);
    reader_free(&reader);
    buffer_free(&bytes);
}

static void take(struct buffer *file, struct recorder *recorder)
{
    buffer_append(file, recorder->out.data, recorder->out.size);
    recorder->out.size = 0;
}

static struct buffer make_recording(void)
{
    struct buffer file = {0};
    struct recorder recorder = {0};
    struct stream_info streams[] = {{.id = 1, .pid = 4121},
                                    {.id = 2, .pid = 4121, .is_probe = true}};
    recorder_begin(&recorder);
    for (uint64_t i = 0; i < 8; i++) {
        record_sample(&recorder, &streams[i % 2], (i + 1) * SECOND);
        recorder_seal(&recorder);
        take(&file, &recorder);
    }
    recorder_close(&recorder, &streams[0], STATE_DETACHED, NULL);
    recorder_finish(&recorder);
    take(&file, &recorder);
    buffer_free(&recorder.out);
    return file;
}

enum verdict { WHOLE, CUT, BAD };

static enum verdict play(const char *bytes, size_t size)
{
    enum { PIECE = 11 };
    struct playback playback = {0};
    for (size_t at = 0; at < size; at += PIECE) {
        playback_feed(&playback, bytes + at, smaller(PIECE, size - at));
        playback_advance(&playback, NULL, NEVER);
    }
    enum verdict verdict = playback.refusal || playback_damage(&playback, true) ? BAD
                           : playback_is_whole(&playback)                       ? WHOLE
                                                                                : CUT;
    playback_free(&playback);
    return verdict;
}

TEST(every_flipped_bit_is_found)
{
    struct buffer file = make_recording();
    unsigned char *bytes = (unsigned char *)file.data;
    assert_int_equal(play(file.data, file.size), WHOLE);
    for (size_t bit = 0; bit < 8 * file.size; bit++) {
        bytes[bit / 8] ^= (unsigned char)(1U << bit % 8);
        if (play(file.data, file.size) != BAD)
            fail_msg("bit %zu of byte %zu of %zu went unnoticed", bit % 8, bit / 8, file.size);
        bytes[bit / 8] ^= (unsigned char)(1U << bit % 8);
    }
    buffer_free(&file);
}

TEST(no_cut_is_taken_for_damage)
{
    struct buffer file = make_recording();
    for (size_t size = RECORDING_HEADER; size < file.size; size++)
        assert_int_equal(play(file.data, size), CUT);
    buffer_free(&file);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_flipped_bit_is_found),
                                       cmocka_unit_test(no_cut_is_taken_for_damage)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
