#include "agent/probe/pace.h"

#include "proto/protocol.h"
#include "tests/unit/unit.h"

enum { HZ = 250, THREADS = 2, SAMPLES_IN_A_DRAIN = HZ / 10 };

struct outcome {
    double cost;     /* for each busy thread, as a share of a CPU */
    double resolved; /* the share of the samples */
    double hot[THREADS];
};

/* Watches two threads for a minute, after the first samples. The first spends a third of its time
 * in a hot function, in bursts of 12 ms, and the second none. */
static struct outcome watch_for_a_minute(unsigned hz, uint64_t cost_of_a_sample)
{
    enum { FIRST_DRAINS = 2 * UNPACED_SAMPLES / SAMPLES_IN_A_DRAIN / THREADS, DRAINS = 600 };
    struct pace pace = pace_for(hz);
    uint64_t seed = 1, cost = 0, resolved = 0, cells[THREADS][2] = {0};
    uint32_t is_hot = 0, turn = 0;
    for (uint64_t drain = 0; drain < FIRST_DRAINS + DRAINS; drain++) {
        pace_update(&pace, drain * SECOND / 10, cost);
        for (unsigned i = 0; i < THREADS * SAMPLES_IN_A_DRAIN; i++) {
            unsigned thread = i % THREADS;
            if (thread == 0 && turn++ % 3 == 0)
                is_hot = random_below(&seed, 3) == 0;
            uint64_t **cell = pace_next_cell(&pace, thread);
            if (!*cell) {
                *cell = &cells[thread][thread == 0 && is_hot];
                cost += cost_of_a_sample;
                resolved += drain >= FIRST_DRAINS;
            }
            **cell += drain >= FIRST_DRAINS;
        }
    }
    pace_close(&pace);
    double samples = DRAINS * SAMPLES_IN_A_DRAIN;
    for (unsigned thread = 0; thread < THREADS; thread++)
        assert_int_equal(cells[thread][0] + cells[thread][1], samples);
    return (struct outcome){(double)(resolved * cost_of_a_sample) / (60.0 * THREADS * SECOND),
                            (double)resolved / (THREADS * samples),
                            {(double)cells[0][1] / samples, (double)cells[1][1] / samples}};
}

TEST(a_cheap_program_has_every_sample_resolved)
{
    assert_float_equal(watch_for_a_minute(HZ, 25000).resolved, 1, 0);
}

TEST(a_costly_program_is_watched_within_the_budget_and_keeps_its_shares)
{
    for (uint64_t cost = 45000; cost <= 120000; cost += 15000) {
        struct outcome outcome = watch_for_a_minute(HZ, cost);
        assert_true(outcome.cost > 0.007 && outcome.cost < 0.01);
        assert_float_equal(outcome.hot[0], 1.0 / 3, 0.02);
        assert_float_equal(outcome.hot[1], 0, 0);
    }
}

TEST(a_quarter_of_the_samples_are_resolved_at_any_cost)
{
    assert_true(watch_for_a_minute(HZ, MILLISECOND).resolved >= 0.25);
}

TEST(a_rate_above_the_default_has_every_sample_resolved)
{
    assert_float_equal(watch_for_a_minute(997, MILLISECOND).resolved, 1, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cheap_program_has_every_sample_resolved),
        cmocka_unit_test(a_costly_program_is_watched_within_the_budget_and_keeps_its_shares),
        cmocka_unit_test(a_quarter_of_the_samples_are_resolved_at_any_cost),
        cmocka_unit_test(a_rate_above_the_default_has_every_sample_resolved),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
