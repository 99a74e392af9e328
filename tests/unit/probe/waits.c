#include "agent/probe/waiting/blocked_time.h"
#include "agent/probe/waiting/calls.h"
#include "tests/unit/unit.h"

#include <stdlib.h>

#define MS MILLISECOND

enum { RUNS, FETCHES, SLEEPS, IDLES, PHASES };

enum looks { WITHOUT_RECORDS, WITH_RECORDS, OFTEN_LATE, KINDS_OF_LOOK };

static uint64_t gap(uint64_t *seed, bool may_be_late)
{
    bool is_late = may_be_late && random_below(seed, 10) == 0;
    return 7500000 + random_below(seed, is_late ? 200000000 : 5000000);
}

/* A thread goes through its phases for 200 s, and is looked at about every 10 ms. Gives the
 * worst error of a wait's time, in percent. */
static uint64_t worst_error(enum looks looks, const uint64_t microseconds[PHASES])
{
    uint64_t seed = 1, seen[PHASES] = {0}, real[PHASES] = {0}, next_look = SECOND, worst = 0;
    struct sighting sighting = {.interval = 10 * MS};
    struct blocked_time blocked = blocked_time_begin(SECOND, sighting.clocks);
    for (uint64_t now = SECOND, phase = 0; now < 200 * SECOND; phase = (phase + 1) % PHASES) {
        uint64_t length = microseconds[phase] * (500 + random_below(&seed, 1000));
        sighting.clocks =
            (struct thread_clocks){real[RUNS], 0, sighting.clocks.turns + (phase != RUNS)};
        sighting.blocked_at = looks != WITHOUT_RECORDS ? now : 0;
        if (!sighting.log.resumed_at)
            sighting.log.resumed_at = sighting.blocked_at;
        for (; next_look < now + length; next_look += gap(&seed, looks == OFTEN_LATE)) {
            sighting.time = next_look;
            if (phase == RUNS) {
                blocked_time_miss(&blocked, next_look);
                continue;
            }
            blocked_time_see(&blocked, &seen[phase], sighting);
            sighting.log = (struct wait_log){0};
        }
        if (phase != RUNS && sighting.log.resumed_at)
            sighting.log.waited[wait_class_of(length)] += length;
        real[phase] += length;
        now += length;
    }
    for (size_t phase = FETCHES; phase < PHASES; phase++)
        worst = larger(worst,
                       100 * (uint64_t)llabs((long long)(seen[phase] - real[phase])) / real[phase]);
    return worst;
}

TEST(waits_that_outlast_the_interval_have_their_time)
{
    assert_int_equal(worst_error(WITH_RECORDS, (uint64_t[]){30000, 25000, 90000, 40000}), 0);
    assert_in_range(worst_error(WITHOUT_RECORDS, (uint64_t[]){30000, 25000, 90000, 40000}), 0, 1);
}

TEST(waits_that_are_much_shorter_have_their_time)
{
    for (enum looks looks = 0; looks < KINDS_OF_LOOK; looks++) {
        assert_in_range(worst_error(looks, (uint64_t[]){100, 300, 900, 500}), 0, 5);
        assert_in_range(worst_error(looks, (uint64_t[]){900, 100, 300, 200}), 0, 9);
    }
}

TEST(brief_waits_among_long_ones_have_their_time)
{
    for (enum looks looks = 0; looks < KINDS_OF_LOOK; looks++)
        assert_in_range(worst_error(looks, (uint64_t[]){100, 1000, 7000, 30000}), 0, 9);
}

TEST(a_wait_that_was_missed_goes_to_the_place_with_its_length)
{
    uint64_t brief = 0, lasting = 0, idle = 0;
    struct blocked_time blocked = blocked_time_begin(0, (struct thread_clocks){0});
    const struct {
        uint64_t *cell, time;
    } looks[] = {{&brief, 1}, {&lasting, 2200001}, {&idle, 6300001}};
    for (size_t i = 0; i < COUNT_OF(looks); i++)
        blocked_time_see(&blocked, looks[i].cell,
                         (struct sighting){looks[i].time, .log.resumed_at = looks[i].time,
                                           .blocked_at = looks[i].time});
    struct sighting last = {400 * MS, .log.resumed_at = 7 * MS, .blocked_at = 400 * MS};
    last.log.waited[wait_class_of(2200000)] = UINT64_C(50) * 2200000;
    last.log.waited[wait_class_of(4100000)] = UINT64_C(50) * 4100000;
    blocked_time_see(&blocked, &idle, last);
    assert_int_equal(brief, 51 * 2200000);
    assert_int_equal(lasting, 51 * 4100000);
}

TEST(a_wait_that_was_missed_goes_to_the_place_where_its_pool_was_seen)
{
    uint64_t brief = 0, lasting = 0;
    struct seen_waits pool = {0};
    struct blocked_time one = blocked_time_begin(0, (struct thread_clocks){0}), other = one;
    struct sighting first = {1, .log.resumed_at = 1, .blocked_at = 1, .of_pool = &pool};
    struct sighting next = first;
    next.time = next.blocked_at = next.log.resumed_at = 1 + 10 * MS;
    blocked_time_see(&one, &brief, first);
    blocked_time_see(&one, &lasting, next);

    blocked_time_see(&other, &lasting, first);
    next.log.resumed_at = 1 + 60 * MS;
    next.log.waited[wait_class_of(10 * MS)] = 50 * MS;
    next.time = next.blocked_at = 1 + 110 * MS;
    blocked_time_see(&other, &lasting, next);
    assert_int_equal(brief, 60 * MS);
    assert_int_equal(lasting, 60 * MS);
}

TEST(time_that_was_stolen_from_a_busy_thread_is_no_wait)
{
    uint64_t waited = 0, now = 0;
    struct blocked_time blocked = blocked_time_begin(0, (struct thread_clocks){0});
    while (now < 60 * SECOND)
        blocked_time_miss(&blocked, now += 10 * MS);
    blocked_time_see(
        &blocked, &waited,
        (struct sighting){now + 10 * MS, {.running = 57 * SECOND}, .interval = 10 * MS});
    assert_in_range(waited, 1, 60 * MS);
}

static struct wait parsed(const char *text)
{
    struct wait wait = {.kind = WAIT_KINDS};
    uint64_t registers[REGISTERS] = {0};
    if (call_parse(text, &wait, registers))
        assert_true(registers[SP] == 0x7ff0 && registers[PC] == 0x4010);
    return wait;
}

TEST(a_system_call_tells_the_kind_of_a_wait)
{
    assert_int_equal(parsed("running\n").kind, WAIT_KINDS);
    assert_int_equal(parsed("").kind, WAIT_KINDS);
    assert_int_equal(parsed("0 0x5 0x1 0x1 0x0 0x0 0x0 0x7ff0 0x4010\n").kind, WAIT_IO);
    assert_int_equal(parsed("0 0x0 0x1 0x1 0x0 0x0 0x0 0x7ff0 0x4010\n").kind, WAIT_IDLE);
    assert_int_equal(parsed("7 0x0 0x0 0x64 0x0 0x0 0x0 0x7ff0 0x4010\n").kind, WAIT_SLEEP);
    assert_string_equal(parsed("-1 0x7ff0 0x4010\n").symbol, "page fault");
    assert_string_equal(parsed("202 0x8 0x80 0x2 0x0 0x0 0x0 0x7ff0 0x4010\n").symbol, "futex");
    assert_ptr_equal(parsed("202 0x8 0x189 0x0 0x0 0x0 0x0 0x7ff0 0x4010\n").symbol,
                     unknown_condition);
}

TEST(the_first_pattern_that_matches_any_frame_counts)
{
    static const struct wait_pattern patterns[] = {
        {"*.take|*.getTask", WAIT_IDLE, NULL}, {"park", WAIT_LOCK, "a lock"}, {0}};
    struct wait_matcher matcher = wait_matcher_for(patterns);
    struct stack *stack = xcalloc(1, sizeof *stack);
    struct wait wait = {.kind = WAIT_IO, .symbol = "futex"};
    stack_push(stack, (struct stack_frame){.function = &(struct function){.name = "park"}});
    wait_correct(&wait, &matcher, stack);
    assert_true(wait.kind == WAIT_LOCK && strcmp(wait.symbol, "a lock") == 0);
    stack_push(stack, (struct stack_frame){.function = &(struct function){.name = "Pool.getTask"}});
    wait_correct(&wait, &matcher, stack);
    assert_int_equal(wait.kind, WAIT_IDLE);
    wait_matcher_close(&matcher);
    free(stack);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(waits_that_outlast_the_interval_have_their_time),
        cmocka_unit_test(waits_that_are_much_shorter_have_their_time),
        cmocka_unit_test(brief_waits_among_long_ones_have_their_time),
        cmocka_unit_test(a_wait_that_was_missed_goes_to_the_place_with_its_length),
        cmocka_unit_test(a_wait_that_was_missed_goes_to_the_place_where_its_pool_was_seen),
        cmocka_unit_test(time_that_was_stolen_from_a_busy_thread_is_no_wait),
        cmocka_unit_test(a_system_call_tells_the_kind_of_a_wait),
        cmocka_unit_test(the_first_pattern_that_matches_any_frame_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
