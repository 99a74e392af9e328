#include "tui/model/parts/history.h"

#include "proto/protocol.h"
#include "tests/unit/unit.h"

enum { ROWS = 200, DAY = 86400 };

/* Every second, each row of a random half grows by its number. */
static void watch(struct history *history, uint64_t seconds, double *totals)
{
    uint64_t seed = 1;
    for (uint64_t second = 0; second < seconds; second++) {
        struct slice slice = slice_allocate(second * SECOND, (second + 1) * SECOND, ROWS / 2);
        for (uint32_t i = 0; i < ROWS / 2; i++) {
            slice.growths[i] = slice.rows[i] = 2 * i + random_below(&seed, 2);
            totals[slice.rows[i]] += slice.rows[i];
        }
        history_append(history, slice, ROWS);
    }
}

TEST(two_days_stay_small_lose_no_count_and_keep_the_last_seconds_apart)
{
    struct history history = {0};
    double expected[ROWS] = {0}, sums[ROWS] = {0};
    watch(&history, 2 * DAY, expected);
    assert_in_range(history.entries * 12, 1, 500 * 1000);
    history_sum(&history, 0, 2 * DAY * SECOND, sums);
    assert_memory_equal(sums, expected, sizeof sums);
    for (uint64_t age = 1; age <= 10; age++)
        assert_int_equal(history_align(&history, (2 * DAY - age) * SECOND),
                         (2 * DAY - age) * SECOND);
    history_free(&history);
}

TEST(a_slice_is_spread_over_the_steps_that_it_covers)
{
    struct history history = {0};
    struct slice slice = slice_allocate(15, 35, 1);
    slice.rows[0] = 0;
    slice.growths[0] = 100;
    history_append(&history, slice, 1);
    double growths[5] = {0}, expected[] = {0, 25, 50, 25, 0};
    history_trend(&history, &(struct trend){0, 50, 5, 1, NULL, growths});
    assert_memory_equal(growths, expected, sizeof growths);
    history_free(&history);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_days_stay_small_lose_no_count_and_keep_the_last_seconds_apart),
        cmocka_unit_test(a_slice_is_spread_over_the_steps_that_it_covers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
