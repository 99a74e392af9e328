#include "tui/base/quantity.h"

#include "tests/unit/unit.h"

#include <math.h>

#define READS(quantity, expected)                                                                  \
    assert_string_equal(format_quantity(quantity, false).text, expected)

TEST(sizes_are_1024_based_and_never_round_up_to_1024)
{
    READS(quantity_whole(1023, UNIT_BYTES), "1,023 B");
    READS(quantity_whole(1024, UNIT_BYTES), "1.00 KB");
    READS(quantity_whole(1048575, UNIT_BYTES), "1.00 MB");
    READS(quantity_whole(-1536, UNIT_BYTES), "-1.50 KB");
    READS(quantity_whole(UINT64_MAX, UNIT_BYTES), "16.00 EB");
}

TEST(exact_numbers_keep_every_digit)
{
    assert_string_equal(format_quantity(quantity_whole(UINT64_MAX, UNIT_COUNT), true).text,
                        "18,446,744,073,709,551,615");
    assert_string_equal(format_digits((wide)UINT64_MAX + 1).text, "18446744073709551616");
    assert_string_equal(format_digits(INT64_MIN).text, "-9223372036854775808");
}

TEST(rates_have_three_digits_and_time_a_second_is_a_share)
{
    READS(quantity_rate(14580, UNIT_COUNT), "14.6k/s");
    READS(quantity_rate(999.7, UNIT_COUNT), "1.0k/s");
    READS(quantity_rate(999700, UNIT_COUNT), "1.0M/s");
    READS(quantity_rate(0.5, UNIT_COUNT), "0.50/s");
    READS(quantity_rate(3.8e8, UNIT_NANOSECONDS), "38.0%");
}

TEST(something_is_never_shown_as_nothing_and_nothing_known_never_as_zero)
{
    READS(quantity_real(1e-6, UNIT_PERCENT), "<0.1%");
    READS(quantity_rate(1e-4, UNIT_COUNT), "<0.01/s");
    READS(quantity_rate(NAN, UNIT_BYTES), "-");
    READS(quantity_real(INFINITY, UNIT_PERCENT), "-");
}

TEST(times_read_as_a_clock_or_a_span)
{
    assert_string_equal(format_clock(42 * SECOND).text, "0:42");
    assert_string_equal(format_clock(273909 * SECOND).text, "3d 04:05:09");
    assert_string_equal(format_duration(250 * MILLISECOND).text, "250 ms");
    assert_string_equal(format_duration(1500 * MILLISECOND).text, "1.5 s");
    assert_string_equal(format_duration(300 * SECOND).text, "5 min");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_are_1024_based_and_never_round_up_to_1024),
        cmocka_unit_test(exact_numbers_keep_every_digit),
        cmocka_unit_test(rates_have_three_digits_and_time_a_second_is_a_share),
        cmocka_unit_test(something_is_never_shown_as_nothing_and_nothing_known_never_as_zero),
        cmocka_unit_test(times_read_as_a_clock_or_a_span),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
