/* These put a real breakpoint on the test itself, and replace the probe's clock. */
#include "agent/probe/kit/clock.h"
#include "agent/probe/sampler/sampler.h"
#include "proto/protocol.h"
#include "tests/unit/unit.h"

#include <fcntl.h>
#include <unistd.h>

static uint64_t now = 100 * SECOND;

uint64_t probe_now(void)
{
    return now;
}

static __attribute__((noinline)) void trapped(void)
{
    __asm__ volatile("");
}

struct tally {
    uint64_t hits, weight;
    bool is_estimate;
};

static void count(void *data, struct taken_sample *taken)
{
    struct tally *tally = data;
    tally->hits++;
    tally->weight += taken->sample.weight;
}

/* Each step is a tenth of a second. */
static struct tally count_calls(unsigned steps, unsigned calls_in_a_step)
{
    struct sampler sampler;
    struct tally tally = {0};
    int folder = open("/proc/self", O_RDONLY | O_DIRECTORY);
    struct event event = {
        .type = EVENT_BREAKPOINT, .stack_size = 8, .registers = 1 << SP | 1 << PC};
    sampler_open(&sampler, getpid(), folder);
    bool is_refused =
        sampler_prepare_breakpoint(&sampler, event).what ||
        breakpoint_set(&sampler.breakpoint, &sampler.deputy, &sampler.threads, (uintptr_t)trapped)
            .what;
    for (unsigned step = 0; !is_refused && step < steps; step++) {
        for (unsigned call = 0; call < calls_in_a_step; call++)
            trapped();
        now += SECOND / 10;
        sampler_collect(&sampler);
        sampler_drain(&sampler, count, &tally);
    }
    tally.is_estimate = sampler.breakpoint.was_ever_off;
    sampler_close(&sampler);
    close(folder);
    if (is_refused)
        skip();
    return tally;
}

TEST(a_burst_of_hits_is_counted_exactly)
{
    struct tally tally = count_calls(5, 3000);
    assert_true(tally.hits == 15000 && tally.weight == 15000 && !tally.is_estimate);
}

TEST(a_storm_is_paced_and_its_count_is_an_estimate)
{
    struct tally tally = count_calls(100, 3000);
    assert_in_range(tally.hits, 20000 + 10 * 2000 - 3000, 20000 + 10 * 2000 + 3000);
    /* What came since the breakpoint was last on is not counted yet. */
    assert_in_range(tally.weight, 300000 - 15 * 3000, 300000);
    assert_true(tally.is_estimate);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_burst_of_hits_is_counted_exactly),
        cmocka_unit_test(a_storm_is_paced_and_its_count_is_an_estimate),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
