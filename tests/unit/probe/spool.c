#include "agent/probe/sampler/spool.h"

#include "tests/unit/unit.h"

enum { TID = 7, SAMPLED = 1000, COPIED = 1030, STACK = 0x5000, HEAP = 0x9000 };

/* Says whether a copy is kept if a thread resumes at some time. */
static bool is_kept(pid_t tid, uint64_t resumed, uint64_t known_until)
{
    struct {
        struct perf_event_mmap_page control;
        uint64_t words[2];
    } page = {{.data_offset = sizeof page.control, .data_size = sizeof page.words}, {11, 22}};
    uint64_t deeper = 33, captured = 44;
    struct ring_sample found = {
        .sample = {.tid = TID, .time = SAMPLED, .registers[SP] = STACK, .stack_size = 16},
        .stack_position = 8};
    struct copy copy = {.ended = COPIED,
                        .deeper = (uint8_t *)&deeper,
                        .deeper_size = 8,
                        .capture = {.room = (uint8_t *)&captured,
                                    .size = 8,
                                    .pieces = {{HEAP, (uint8_t *)&captured, 8}},
                                    .piece_count = 1}};
    struct spool spool = {0};
    const struct sample *sample =
        &spool_add(&spool, &(struct ring){.control = &page.control}, &found, &copy)->sample;
    deeper = captured = 0;
    spool_note_resumption(&spool, TID, COPIED + 500);
    spool_note_resumption(&spool, tid, resumed);
    spool_note_resumption(&spool, TID, SAMPLED - 500);
    spool_judge(&spool, known_until);

    bool has_piece = sample_u64(sample, HEAP) == 44;
    assert_true(sample_u64(sample, STACK) == 22 && sample_u64(sample, STACK + 8) == 11);
    assert_int_equal(sample_u64(sample, STACK + 16), has_piece ? 33 : 0);
    spool_close(&spool);
    return has_piece;
}

TEST(a_copy_is_kept_if_its_thread_stood_still)
{
    assert_true(is_kept(TID, COPIED + 1, 2000));
    assert_true(is_kept(TID + 1, SAMPLED + 10, 2000));
}

TEST(a_copy_is_dropped_if_its_thread_ran_meanwhile_on_any_cpu)
{
    assert_false(is_kept(TID, SAMPLED + 10, 2000));
    assert_false(is_kept(TID, COPIED, 2000));
}

TEST(a_copy_is_dropped_if_the_records_do_not_reach_its_end)
{
    assert_false(is_kept(TID, COPIED + 1, COPIED - 1));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_copy_is_kept_if_its_thread_stood_still),
        cmocka_unit_test(a_copy_is_dropped_if_its_thread_ran_meanwhile_on_any_cpu),
        cmocka_unit_test(a_copy_is_dropped_if_the_records_do_not_reach_its_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
