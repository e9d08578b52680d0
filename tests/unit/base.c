#include <stdio.h>
#include <time.h>

#include "base/child.h"
#include "base/clock.h"
#include "base/map.h"
#include "base/number.h"
#include "base/text.h"
#include "base/vec.h"
#include "unit.h"

#define BAD "\xef\xbf\xbd"

static void check_filter(void (*filter)(struct buf *, const char *), const char *in,
                         const char *out)
{
    struct buf text = { 0 };

    filter(&text, in);
    assert_string_equal(buf_text(&text), out);
    buf_free(&text);
}

TEST(good_text_passes_and_bad_bytes_are_replaced)
{
    check_filter(text_escape, "naïve 名前 🙂", "naïve 名前 🙂");
    check_filter(text_escape, "\xc0\xaf", BAD BAD);                 /* overlong */
    check_filter(text_escape, "\xed\xa0\x80", BAD BAD BAD);         /* a surrogate */
    check_filter(text_escape, "\xf4\x90\x80\x80", BAD BAD BAD BAD); /* past the last code */
    check_filter(text_escape, "a\xe5\x90", "a" BAD BAD);            /* cut short */
}

TEST(control_characters_are_spelled_out)
{
    check_filter(text_escape, "a\nb\033[0m\x7f\xc2\x9b", "a\\nb\\u001b[0m\\u007f\\u009b");
}

TEST(a_csv_cell_is_never_a_formula)
{
    check_filter(text_csv_cell, "plain-name", "plain-name");
    check_filter(text_csv_cell, " -1", "' -1");
    check_filter(text_csv_cell, "a;=1", "\"a;=1\"");
    check_filter(text_csv_cell, "=\"a\"", "\"'=\"\"a\"\"\"");
}

TEST(durations_are_read_and_written)
{
    static const char *const bad[] = { "", "h", "1x", "1h30", "-1s", "1.5h", "999999999999999y" };
    int64_t ms;

    assert_true(clock_parse_duration("1h30m", &ms));
    assert_int_equal(ms, 90 * MINUTE_MS);
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_false(clock_parse_duration(bad[i], &ms));
    assert_string_equal(clock_duration_label(0).text, "0s");
    assert_string_equal(clock_duration_label(3659).text, "1h");
    assert_string_equal(clock_duration_label(11520).text, "3h12m");
    assert_string_equal(clock_duration_label(90000).text, "1d01h");
}

TEST(dates_are_local_unless_they_say_otherwise)
{
    int64_t ms;

    setenv("TZ", "XXX-9", 1);
    tzset();
    assert_true(clock_parse_time("2026-01-01 09:00", 0, &ms));
    assert_int_equal(ms, 1767225600 * SECOND_MS);
    assert_true(clock_parse_time("2026-01-01T00:00:00Z", 0, &ms));
    assert_int_equal(ms, 1767225600 * SECOND_MS);
    assert_true(clock_parse_time("2m", 500 * SECOND_MS, &ms));
    assert_int_equal(ms, 380 * SECOND_MS);
    assert_true(clock_parse_time("09:01", 1767240000 * SECOND_MS, &ms));
    assert_int_equal(ms, 1767225660 * SECOND_MS);
    assert_false(clock_parse_time("2026-02-30", 0, &ms));
    assert_false(clock_parse_time("01/02/2026", 0, &ms));
}

TEST(sizes_are_powers_of_1024)
{
    int64_t bytes;

    assert_true(number_parse_size("64 MiB", &bytes));
    assert_int_equal(bytes, 64 << 20);
    assert_false(number_parse_size("99999999999T", &bytes));
    assert_false(number_parse_size("1X", &bytes));
}

TEST(a_map_keeps_its_entries_as_it_grows)
{
    static int values[1000];
    struct map map = { 0 };
    char key[16];

    for (size_t i = 0; i < COUNT_OF(values); i++) {
        snprintf(key, sizeof(key), "%zu", i);
        map_put(&map, key, &values[i]);
    }
    map_remove(&map, "500");
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        snprintf(key, sizeof(key), "%zu", i);
        assert_ptr_equal(map_get(&map, key), i == 500 ? NULL : &values[i]);
    }
    map_free(&map, NULL);
}

static void check_failure(const char *script, const char *cause)
{
    const char *const argv[] = { "sh", "-c", script, NULL };
    struct command command = { .argv = argv, .timeout_ms = SECOND_MS, .stop_flag = -1 };
    struct error err;

    assert_int_equal(child_run(&command, &err), -1);
    assert_contains(err.message, cause);
    assert_int_equal(command.stuck, 0);
    buf_free(&command.messages);
}

TEST(a_command_that_fails_says_how)
{
    check_failure("echo one >&2; echo two >&2; exit 3", "sh exited with status 3: two");
    check_failure("kill -9 $$", "killed by signal 9");
    check_failure("exec >&- 2>&-; sleep 60", "did not finish within 1s");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(good_text_passes_and_bad_bytes_are_replaced),
        cmocka_unit_test(control_characters_are_spelled_out),
        cmocka_unit_test(a_csv_cell_is_never_a_formula),
        cmocka_unit_test(durations_are_read_and_written),
        cmocka_unit_test(dates_are_local_unless_they_say_otherwise),
        cmocka_unit_test(sizes_are_powers_of_1024),
        cmocka_unit_test(a_map_keeps_its_entries_as_it_grows),
        cmocka_unit_test(a_command_that_fails_says_how),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
