#include "agent/probe/pace.h"

#include "proto/protocol.h"
#include "tests/unit/unit.h"

enum { HZ = 250, SAMPLES_IN_A_DRAIN = 24, SAMPLES_IN_A_REQUEST = 4 };

struct outcome {
    double cost;     /* as a share of the program's CPU time */
    double resolved; /* the share of the samples */
    double parsing;  /* the share that is counted for the first quarter of each request */
};

/* Watches a server for a minute, after the first samples. Its rhythm is that of the stride. */
static struct outcome watch_for_a_minute(unsigned hz, uint64_t cost_of_a_sample)
{
    enum { FIRST_DRAINS = 2 * UNPACED_SAMPLES / SAMPLES_IN_A_DRAIN, DRAINS = 625 };
    struct pace pace = pace_for(hz);
    uint64_t cost = 0, resolved = 0, counted = 0, parsing = 0;
    for (uint64_t drain = 0; drain < FIRST_DRAINS + DRAINS; drain++) {
        if (drain == FIRST_DRAINS)
            resolved = counted = parsing = 0;
        pace_update(&pace, drain * SAMPLES_IN_A_DRAIN * SECOND / HZ, cost);
        for (unsigned i = 0; i < SAMPLES_IN_A_DRAIN; i++) {
            unsigned weight = pace_weigh_sample(&pace);
            cost += weight ? cost_of_a_sample : 0;
            resolved += weight > 0;
            counted += weight;
            parsing += i % SAMPLES_IN_A_REQUEST == 0 ? weight : 0;
        }
    }
    double samples = DRAINS * SAMPLES_IN_A_DRAIN;
    assert_float_equal(counted, samples, 3);
    return (struct outcome){(double)(resolved * cost_of_a_sample) / (60.0 * SECOND),
                            (double)resolved / samples, (double)parsing / samples};
}

TEST(a_cheap_program_has_every_sample_resolved)
{
    assert_float_equal(watch_for_a_minute(HZ, 110000).resolved, 1, 0);
}

TEST(a_costly_program_is_watched_within_the_budget_and_keeps_its_shares)
{
    for (uint64_t cost = 150000; cost <= 450000; cost += 60000) {
        struct outcome outcome = watch_for_a_minute(HZ, cost);
        assert_true(outcome.cost > 0.027 && outcome.cost < 0.034);
        assert_float_equal(outcome.parsing, 0.25, 0.02);
    }
}

TEST(a_quarter_of_the_samples_are_resolved_at_any_cost)
{
    assert_float_equal(watch_for_a_minute(HZ, MILLISECOND).resolved, 0.25, 0.001);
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
