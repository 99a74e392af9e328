#include "agent/probe/waiting/turns.h"

#include "tests/unit/unit.h"

#define MS MILLISECOND

/* The looks are given in milliseconds: time, turn, state, running, queued. */
static struct stall last_stall_of(const struct loop_look *looks, size_t count, size_t *stalls)
{
    struct turns turns = {0};
    struct stall last = {0};
    *stalls = 0;
    for (const struct loop_look *look = looks; look < looks + count; look++) {
        struct stall stall =
            turns_look(&turns, (struct loop_look){look->time * MS, look->turn * MS, look->state,
                                                  look->running * MS, look->queued * MS});
        *stalls += stall.length > 0;
        last = stall.length ? stall : last;
    }
    return last;
}

#define EXPECT(count, began_ms, length_ms, ...)                                                    \
    do {                                                                                           \
        const struct loop_look looks[] = {__VA_ARGS__};                                            \
        size_t stalls;                                                                             \
        struct stall stall = last_stall_of(looks, COUNT_OF(looks), &stalls);                       \
        assert_int_equal(stalls, count);                                                           \
        assert_int_equal(stall.began, (began_ms)*MS);                                              \
        assert_int_equal(stall.length, (length_ms)*MS);                                            \
    } while (0)

TEST(a_long_turn_lasts_from_its_start_to_that_of_the_next)
{
    EXPECT(1, 1010, 292, {1000, 500, LOOP_IS_IDLE, 0, 0}, {1050, 1010, LOOP_RUNS, 40, 0},
           {1300, 1010, LOOP_RUNS, 290, 0}, {1310, 1302, LOOP_IS_IDLE, 292, 0},
           {2000, 1302, LOOP_IS_IDLE, 292, 0});
}

TEST(a_loop_that_keeps_its_clock_while_idle_ends_a_stall_between_two_looks)
{
    EXPECT(1, 1010, 295, {1050, 1010, LOOP_IS_BLOCKED, 0, 0}, {1300, 1010, LOOP_IS_BLOCKED, 0, 0},
           {1310, 1010, LOOP_IS_IDLE, 0, 0}, {2000, 1010, LOOP_RUNS, 5, 0},
           {2050, 2001, LOOP_IS_IDLE, 9, 0});
}

TEST(a_loop_that_is_always_busy_but_turns_has_no_stall)
{
    EXPECT(0, 0, 0, {1000, 999, LOOP_RUNS, 0, 0}, {1200, 1195, LOOP_RUNS, 200, 0},
           {1400, 1399, LOOP_RUNS, 400, 0}, {1600, 1590, LOOP_IS_IDLE, 590, 0});
}

TEST(a_thread_that_has_just_woken_from_an_unseen_wait_has_no_stall)
{
    EXPECT(0, 0, 0, {1000, 999, LOOP_RUNS, 0, 0}, {1500, 1001, LOOP_RUNS, 2, 0},
           {1510, 1500, LOOP_IS_IDLE, 3, 0});
}

TEST(a_full_machine_makes_no_short_turn_a_stall)
{
    EXPECT(0, 0, 0, {1000, 500, LOOP_IS_IDLE, 0, 0}, {1050, 1010, LOOP_RUNS, 3, 0},
           {1300, 1010, LOOP_RUNS, 20, 270}, {1310, 1302, LOOP_IS_IDLE, 22, 270});
}

TEST(a_clock_that_cannot_be_read_or_lies_ahead_makes_no_stall)
{
    EXPECT(0, 0, 0, {1000, 0, LOOP_IS_BLOCKED, 0, 0}, {1500, 0, LOOP_IS_BLOCKED, 0, 0},
           {1600, 9000, LOOP_IS_BLOCKED, 0, 0}, {1900, 9000, LOOP_IS_BLOCKED, 0, 0},
           {2000, 9000, LOOP_IS_IDLE, 0, 0});
}

TEST(a_stall_is_known_while_it_lasts)
{
    struct turns turns = {0};
    turns_look(&turns, (struct loop_look){1050 * MS, 1000 * MS, LOOP_RUNS, 50 * MS, 0});
    assert_true(turns_are_slow(&turns));
    assert_int_equal(turns_present_stall(&turns).length, 0);
    turns_look(&turns, (struct loop_look){3000 * MS, 1000 * MS, LOOP_RUNS, 2000 * MS, 0});
    assert_int_equal(turns_present_stall(&turns).length, 2000 * MS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_turn_lasts_from_its_start_to_that_of_the_next),
        cmocka_unit_test(a_loop_that_keeps_its_clock_while_idle_ends_a_stall_between_two_looks),
        cmocka_unit_test(a_loop_that_is_always_busy_but_turns_has_no_stall),
        cmocka_unit_test(a_thread_that_has_just_woken_from_an_unseen_wait_has_no_stall),
        cmocka_unit_test(a_full_machine_makes_no_short_turn_a_stall),
        cmocka_unit_test(a_clock_that_cannot_be_read_or_lies_ahead_makes_no_stall),
        cmocka_unit_test(a_stall_is_known_while_it_lasts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
