#include "diagnose/diagnose.h"
#include "diagnose/tally.h"
#include "unit.h"

#define MAX_GPUS 2
#define START_MS (1000 * HOUR_MS)

static const struct rules rules = { 2,
                                    2 * MINUTE_MS,
                                    10 * MINUTE_MS,
                                    30 * SECOND_MS,
                                    30 * MINUTE_MS,
                                    5 * MINUTE_MS,
                                    40,
                                    25,
                                    50,
                                    35,
                                    25,
                                    0 };

/* One window, written as a letter: # busy, . quiet, , at the threshold, ' one busy second,
 * ? no reading, ~ a reading of too little of the window, s suspended. */
static void step(struct diagnosis *diagnosis, const char *letters)
{
    struct gpu_slice gpus[MAX_GPUS] = { { .released = false } };

    for (size_t i = 0; letters[i]; i++) {
        struct point *util = &gpus[i].figures[FIGURE_UTIL];

        if (letters[i] != '?')
            *util = point_of(letters[i] == '#'   ? 90
                             : letters[i] == ',' ? 2
                                                 : 0,
                             letters[i] == '~' ? 4000 : 10000);
        if (letters[i] == '\'')
            util->max = 11;
    }
    diagnose_step(diagnosis, &(struct slice){ diagnose_until_ms(diagnosis) + WINDOW_MS,
                                              *letters == 's' ? SLICE_SUSPENDED : SLICE_RUNNING,
                                              .gpus = gpus });
}

/* The story is runs of windows, such as "3#. 12..": a count, and a letter for each GPU. */
static struct diagnosis *play(const char *story)
{
    struct diagnosis *diagnosis = NULL;
    struct strings runs = { 0 };

    strings_split(&runs, story, " ");
    vec_each (run, &runs) {
        char *letters;
        const long count = strtol(*run, &letters, 10);

        if (!diagnosis)
            diagnosis = diagnose_create(&rules, START_MS, strlen(letters));
        for (long i = 0; i < count; i++)
            step(diagnosis, letters);
    }
    strings_free(&runs);
    return diagnosis;
}

/* expected gives the last GPU's verdict, its state now, and its seconds in each state. */
static void check(const char *story, bool finished, const char *expected)
{
    struct diagnosis *diagnosis = play(story);
    struct summary summary =
        diagnose_summary(diagnosis, finished ? diagnose_until_ms(diagnosis) : 0);
    const struct usage *usage = vec_last(&summary.gpus);
    struct tally tally = { 0 };
    struct buf text = { 0 };

    tally_add(&tally, usage, 1);
    buf_printf(&text, "%s/%s", state_name(tally_verdict(&tally)),
               finished ? "-" : state_name(usage->state_now));
    for (int each = 0; each < STATE_COUNT; each++) {
        if (usage->state_ms[each])
            buf_printf(&text, " %s=%d", state_name(each), (int)(usage->state_ms[each] / SECOND_MS));
    }
    assert_string_equal(text.data, expected);
    buf_free(&text);
    summary_free(&summary);
    diagnose_destroy(diagnosis);
}

TEST(start_up_ends_with_thirty_seconds_of_work)
{
    check("30. 2#", false, "startup/startup startup=320");
    check("1? 2#", true, "working/- unknown=10 working=20");
    check("30. 3#", false, "working/working startup=300 working=30");
    check("2# 1. 2# 1. 3#", false, "working/working working=90");
}

TEST(start_up_lasts_ten_minutes_at_most)
{
    check("58. 30#", false, "working/working startup=580 working=300");
    check("72. 30#", false, "working/working startup=600 idle=120 working=300");
}

TEST(a_gpu_that_never_works_was_idle_throughout)
{
    check("59.", false, "startup/startup startup=590");
    check("60.", false, "idle/idle idle=600");
    check("6.", true, "idle/- idle=60");
    check("1. 1# 20.", true, "idle/- startup=20 idle=200");
}

TEST(a_glimpse_is_not_enough_to_call_a_job_idle)
{
    check("2.", true, "startup/- startup=20");
    check("6. 50?", true, "unknown/- unknown=500 startup=60");
}

TEST(a_start_up_is_not_idle_because_the_rest_went_unseen)
{
    check("15. 200?", false, "unknown/unknown unknown=2000 startup=150");
    check("15. 200?", true, "unknown/- unknown=2000 startup=150");
}

TEST(a_gpu_that_has_just_begun_to_work_is_not_idle)
{
    check("58. 2#", false, "startup/startup startup=600");
}

TEST(a_pause_is_work_until_it_has_lasted_two_minutes)
{
    check("3# 11.", false, "working/working working=140");
    check("3# 11. 1#", false, "working/working working=150");
    check("3# 12.", false, "idle/idle idle=120 working=30");
    check("30# 12. 1#", false, "working/working idle=120 working=310");
}

TEST(near_zero_is_judged_by_the_peak)
{
    check("3# 12,", false, "idle/idle idle=120 working=30");
    check("3# 10. 1' 10.", false, "light/light working=30 light=210");
}

TEST(a_gap_in_the_readings_is_never_idle)
{
    check("3# 60?", false, "working/unknown unknown=600 working=30");
    check("3# 60~", false, "working/unknown unknown=600 working=30");
    check("3# 1? 11. 1? 11.", false, "working/unknown unknown=240 working=30");
}

TEST(a_suspension_stops_the_clocks)
{
    check("3# 8. 60s 8.", false, "working/unknown unknown=80 suspended=600 working=110");
    check("10. 60s 10.", false, "suspended/startup suspended=600 startup=200");
}

TEST(a_gpu_left_out_of_a_working_job_is_idle_after_two_minutes)
{
    check("11#.", false, "unknown/unknown unknown=80 startup=30");
    check("12#.", false, "idle/idle idle=120");
}

TEST(states_add_up_and_a_checkpoint_changes_nothing)
{
    uint64_t seed = 3;

    for (int round = 0; round < 300; round++) {
        struct diagnosis *straight = diagnose_create(&rules, START_MS, 2);
        struct diagnosis *restored = diagnose_create(&rules, START_MS, 2);
        struct buf saved[2] = { { 0 } };
        struct summary summary;

        for (int spell = 0; spell < 12; spell++) {
            const char letters[] = { "##..?s"[next_random(&seed) % 6],
                                     "#..?"[next_random(&seed) % 4], 0 };

            for (uint64_t left = next_random(&seed) % 16; left; left--) {
                step(straight, letters);
                step(restored, letters);
            }
            buf_truncate(&saved[0], 0);
            diagnose_save(&saved[0], restored);
            diagnose_destroy(restored);
            restored = diagnose_create(&rules, START_MS, 2);
            assert_true(diagnose_restore(restored, &saved[0]));
        }
        diagnose_save(&saved[1], straight);
        assert_int_equal(saved[0].length, saved[1].length);
        assert_memory_equal(saved[0].data, saved[1].data, saved[1].length);
        summary = diagnose_summary(straight, round % 2 ? diagnose_until_ms(straight) + 4000 : 0);
        vec_each (usage, &summary.gpus) {
            int64_t total_ms = 0;

            for (int each = 0; each < STATE_COUNT; each++) {
                assert_true(usage->state_ms[each] >= 0);
                total_ms += usage->state_ms[each];
            }
            assert_int_equal(total_ms, summary.until_ms - START_MS);
        }
        summary_free(&summary);
        buf_free(&saved[0]);
        buf_free(&saved[1]);
        diagnose_destroy(straight);
        diagnose_destroy(restored);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(start_up_ends_with_thirty_seconds_of_work),
        cmocka_unit_test(start_up_lasts_ten_minutes_at_most),
        cmocka_unit_test(a_gpu_that_never_works_was_idle_throughout),
        cmocka_unit_test(a_glimpse_is_not_enough_to_call_a_job_idle),
        cmocka_unit_test(a_start_up_is_not_idle_because_the_rest_went_unseen),
        cmocka_unit_test(a_gpu_that_has_just_begun_to_work_is_not_idle),
        cmocka_unit_test(a_pause_is_work_until_it_has_lasted_two_minutes),
        cmocka_unit_test(near_zero_is_judged_by_the_peak),
        cmocka_unit_test(a_gap_in_the_readings_is_never_idle),
        cmocka_unit_test(a_suspension_stops_the_clocks),
        cmocka_unit_test(a_gpu_left_out_of_a_working_job_is_idle_after_two_minutes),
        cmocka_unit_test(states_add_up_and_a_checkpoint_changes_nothing),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
