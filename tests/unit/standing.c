#include "tui/sources/processes/standing.h"

#include "tests/unit/unit.h"

static enum standing after_all(const enum news *news, size_t count)
{
    enum standing standing = STANDING_UNKNOWN;
    for (size_t i = 0; i < count; i++)
        standing = standing_after(standing, news[i]);
    return standing;
}

#define AFTER(...)                                                                                 \
    after_all((enum news[]){__VA_ARGS__}, sizeof((enum news[]){__VA_ARGS__}) / sizeof(enum news))
#define IS_PROBED_AFTER(...) standing_earns_probe(AFTER(__VA_ARGS__))

TEST(a_jit_that_starts_late_gets_a_second_probe_but_no_third)
{
    assert_true(IS_PROBED_AFTER(NEWS_AGENT_CAME));
    assert_false(IS_PROBED_AFTER(NEWS_AGENT_CAME, NEWS_PROBE_REFUSED));
    assert_true(IS_PROBED_AFTER(NEWS_AGENT_CAME, NEWS_PROBE_REFUSED, NEWS_JIT_FOUND));
    assert_true(IS_PROBED_AFTER(NEWS_PROBE_REFUSED, NEWS_JIT_FOUND));
    assert_false(IS_PROBED_AFTER(NEWS_JIT_FOUND, NEWS_PROBE_REFUSED, NEWS_JIT_FOUND));
}

TEST(a_probe_that_broke_is_not_started_again_until_an_exec)
{
    assert_false(IS_PROBED_AFTER(NEWS_JIT_FOUND, NEWS_PROBE_BROKE, NEWS_JIT_FOUND));
    assert_true(IS_PROBED_AFTER(NEWS_PROBE_BROKE, NEWS_NEW_PROGRAM, NEWS_JIT_FOUND));
    assert_false(IS_PROBED_AFTER(NEWS_JIT_FOUND, NEWS_PROBE_FINISHED));
}

TEST(a_process_is_over_when_its_agent_has_finished_unless_that_starts_again)
{
    assert_true(standing_is_over(AFTER(NEWS_AGENT_CAME, NEWS_AGENT_FINISHED, NEWS_PROBE_FINISHED)));
    assert_false(standing_is_over(AFTER(NEWS_AGENT_CAME, NEWS_AGENT_VANISHED)));
    assert_true(IS_PROBED_AFTER(NEWS_AGENT_CAME, NEWS_AGENT_FINISHED, NEWS_AGENT_CAME));
}

TEST(only_an_agents_own_news_change_whether_there_is_one)
{
    for (enum standing standing = 0; standing <= STANDING_AGENT_OVER; standing++)
        for (enum news news = 0; news <= NEWS_AGENT_FINISHED; news++)
            assert_int_equal(standing_has_agent(standing_after(standing, news)),
                             news < NEWS_AGENT_CAME ? standing_has_agent(standing)
                                                    : news == NEWS_AGENT_CAME);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_jit_that_starts_late_gets_a_second_probe_but_no_third),
        cmocka_unit_test(a_probe_that_broke_is_not_started_again_until_an_exec),
        cmocka_unit_test(a_process_is_over_when_its_agent_has_finished_unless_that_starts_again),
        cmocka_unit_test(only_an_agents_own_news_change_whether_there_is_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
