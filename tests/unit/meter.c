#include "sources/meter.h"

#include <math.h>

#include "base/buf.h"
#include "unit.h"

/* Reads one counter once a second. expected has each rate, or ? for none. */
static void check(const char *readings, const char *expected)
{
    struct meters meters = { 0 };
    struct buf rates = { 0 };

    for (int64_t now_ms = 1000; *readings; now_ms += 1000) {
        const uint64_t counter = counter_scan(&readings);
        double rate;

        readings += *readings == '?';
        meters_begin(&meters, now_ms, 1000);
        rate = meters_take(&meters, "a", &counter, 1).of[0];
        buf_printf(&rates, isnan(rate) ? " ?" : " %.0f", rate);
    }
    assert_string_equal(buf_text(&rates) + 1, expected);
    buf_free(&rates);
    meters_free(&meters);
}

TEST(a_rate_needs_two_good_readings)
{
    check("10 30 30 31", "? 20 0 1");
    check("10 ? 30 35", "? ? ? 5");
    check("18446744073709551000 18446744073709551007", "? 7");
    check("1 18446744073709551616 3", "? ? ?");
}

TEST(a_reset_or_a_wrap_is_no_rate)
{
    check("500 600 5 15 25", "? 100 ? ? 10");
    check("4294967290 6 16 26", "? ? ? 10");
}

TEST(a_counter_that_reads_0_for_a_moment_makes_no_spike)
{
    check("9000000 0 9000020 9000030", "? ? ? 10");
}

TEST(a_full_32_bit_counter_is_not_an_idle_one)
{
    check("4294967000 4294967295 4294967295 10 20", "? ? ? ? 10");
    check("4294967000 4294968000", "? 1000");
}

TEST(the_fall_of_one_counter_spoils_its_devices_others)
{
    struct meters meters = { 0 };

    meters_begin(&meters, 1000, 1000);
    meters_take(&meters, "a", (uint64_t[]){ 100, 1 }, 2);
    meters_take(&meters, "b", (uint64_t[]){ 100, 1 }, 2);
    meters_begin(&meters, 1500, 1000);
    assert_true(meters_take(&meters, "b", (uint64_t[]){ 150, 5 }, 2).of[1] == 8);
    assert_true(isnan(meters_take(&meters, "a", (uint64_t[]){ 50, 5 }, 2).of[1]));
    meters_free(&meters);
}

TEST(a_stall_or_an_absence_starts_a_device_anew)
{
    struct meters meters = { 0 };

    meters_begin(&meters, 1000, 1000);
    meters_take(&meters, "a", (uint64_t[]){ 1 }, 1);
    meters_begin(&meters, 9000, 1000);
    assert_true(isnan(meters_take(&meters, "a", (uint64_t[]){ 2 }, 1).of[0]));
    meters_begin(&meters, 10000, 1000);
    assert_false(meters_any(&meters));
    meters_begin(&meters, 11000, 1000);
    assert_false(meters_have(&meters, "a"));
    assert_true(isnan(meters_take(&meters, "a", (uint64_t[]){ 3 }, 1).of[0]));
    meters_free(&meters);
}

TEST(a_key_is_found_only_at_the_start_of_a_line)
{
    assert_int_equal(counter_find("SwapCached: 1 kB\nCached:  2 kB\n", "Cached:"), 2);
    assert_int_equal(counter_find("total_inactive_file 1\n", "inactive_file "), COUNTER_UNKNOWN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rate_needs_two_good_readings),
        cmocka_unit_test(a_reset_or_a_wrap_is_no_rate),
        cmocka_unit_test(a_counter_that_reads_0_for_a_moment_makes_no_spike),
        cmocka_unit_test(a_full_32_bit_counter_is_not_an_idle_one),
        cmocka_unit_test(the_fall_of_one_counter_spoils_its_devices_others),
        cmocka_unit_test(a_stall_or_an_absence_starts_a_device_anew),
        cmocka_unit_test(a_key_is_found_only_at_the_start_of_a_line),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
