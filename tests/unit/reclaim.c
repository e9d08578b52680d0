/* Reclaiming's decisions, with the default times: warnings after 1 and 2 hours, and then 3. */
#include "unit.h"

#include "base/text.h"
#include "reclaim/notice.h"
#include "reclaim/ruling.h"

#define T (20000 * DAY_MS)

/* A job with two GPUs that have been idle since T. */
static struct world {
    struct settings settings;
    struct run run;
    struct summary summary;
    struct docket docket;
    enum hold hold, reprieve;
    int64_t allowance, now_ms, quiet_since_ms;
    enum hold spared;
} w;

static int set_up(void **state __attribute__((unused)))
{
    struct error err;

    w = (struct world){ .allowance = 1, .now_ms = T + 2 * MINUTE_MS, .quiet_since_ms = T };
    settings_load(&w.settings, "/dev/null", &err);
    w.settings.reclaim.mode = RECLAIM_CANCEL;
    w.run.job = (struct job){ .cluster = xstrdup("c"),
                              .job_id = 7,
                              .submit_s = 5,
                              .start_s = 6,
                              .state = xstrdup("RUNNING"),
                              .user = xstrdup("alice"),
                              .uid = 1001,
                              .account = xstrdup("vision"),
                              .partition = xstrdup("gpu"),
                              .qos = xstrdup("normal"),
                              .gpu_count = 2 };
    job_fill(&w.run.job);
    for (int i = 0; i < 2; i++) {
        run_allocate(&w.run, "n1", i, 1)->basis = BASIS_SLURM;
        vec_push(&w.summary.gpus)->state_now = STATE_IDLE;
    }
    return 0;
}

static int tear_down(void **state __attribute__((unused)))
{
    settings_free(&w.settings);
    run_free(&w.run);
    summary_free(&w.summary);
    docket_free(&w.docket);
    return 0;
}

static void start_again(void)
{
    tear_down(NULL);
    set_up(NULL);
}

static struct sighting look(void)
{
    struct sighting sighting = { .hold = w.hold, .reprieve = w.reprieve };

    w.summary.until_ms = w.now_ms;
    vec_each (usage, &w.summary.gpus)
        usage->quiet_ms = w.now_ms - w.quiet_since_ms;
    sighting_add_run(&sighting, &w.settings, &w.run, &w.summary);
    return sighting;
}

/* Rules each minute until there is a step, for 20 hours at most. Returns the minutes since T. */
static int64_t until_step(enum step *step)
{
    for (const int64_t end_ms = w.now_ms + 20 * HOUR_MS; w.now_ms < end_ms; w.now_ms += MINUTE_MS) {
        const struct sighting sighting = look();
        const struct ruling ruling =
            ruling_make(&w.settings.reclaim, &w.docket, &sighting, w.allowance, w.now_ms);

        if (ruling.spared) {
            assert_int_not_equal(ruling.spared, w.spared);
            w.spared = ruling.spared;
        }
        *step = ruling.step;
        if (*step)
            return (w.now_ms - T) / MINUTE_MS;
    }
    return -1;
}

static void expect(enum step wanted, int64_t minutes)
{
    enum step step = STEP_NONE;

    assert_int_equal(until_step(&step), minutes);
    assert_int_equal(step, wanted);
    if (step == STEP_WARN)
        ruling_note_warning(&w.settings.reclaim, &w.docket, w.now_ms);
    if (step == STEP_CLOSE)
        docket_free(&w.docket);
}

static void expect_nothing(enum hold spared)
{
    expect(STEP_NONE, -1);
    assert_int_equal(w.spared, spared);
}

static void expect_warning(int64_t minutes)
{
    expect(STEP_WARN, minutes);
    w.docket.told_ms = w.now_ms;
}

static void warn_twice(void)
{
    expect_warning(60);
    expect_warning(120);
}

TEST(an_idle_job_is_warned_twice_and_cancelled_when_promised)
{
    expect_warning(60);
    assert_int_equal(w.docket.promised_ms, T + 3 * HOUR_MS);
    expect_warning(120);
    assert_int_equal(w.docket.promised_ms, T + 3 * HOUR_MS);
    expect(STEP_CANCEL, 180);
    w.docket.stage = DOCKET_CANCELLING;
    expect_nothing(HOLD_NONE);
}

TEST(a_job_long_idle_gets_the_full_notice_and_so_does_one_the_hub_was_away_from)
{
    w.now_ms = T + 1000 * MINUTE_MS;
    expect_warning(1000);
    w.now_ms = T + 2000 * MINUTE_MS;
    expect_warning(2000);
    expect(STEP_CANCEL, 2060);
}

TEST(notice_runs_from_delivery)
{
    expect(STEP_WARN, 60);
    expect_nothing(HOLD_IN_THE_MAIL);
    w.docket.told_ms = w.now_ms;
    expect(STEP_WARN, 1320);
    w.now_ms += 30 * MINUTE_MS;
    w.docket.told_ms = w.now_ms;
    expect(STEP_CANCEL, 1410);
}

TEST(after_an_undelivered_warning_both_are_given_again_a_day_later)
{
    expect_warning(60);
    expect(STEP_WARN, 120);
    w.docket.has_failed = true;
    expect_nothing(HOLD_UNDELIVERED);
    expect_warning(120 + 1440);
    assert_int_equal(w.docket.stage, DOCKET_WARNED);
}

TEST(shorter_times_break_no_promise)
{
    warn_twice();
    w.settings.reclaim.cancel_after_ms = 121 * MINUTE_MS;
    expect(STEP_CANCEL, 180);
}

TEST(warnings_of_another_mode_do_not_count)
{
    for (enum reclaim_mode mode = RECLAIM_DRY_RUN; mode <= RECLAIM_WARN; mode++) {
        start_again();
        w.settings.reclaim.mode = mode;
        warn_twice();
        w.settings.reclaim.mode = RECLAIM_CANCEL;
        w.now_ms = T + 500 * MINUTE_MS;
        expect_warning(500);
        expect_warning(560);
        expect(STEP_CANCEL, 620);
    }
}

TEST(warnings_to_another_owner_do_not_count)
{
    warn_twice();
    w.run.job.uid++;
    w.now_ms = T + 500 * MINUTE_MS;
    expect_warning(500);
    expect_warning(560);
    expect(STEP_CANCEL, 620);
}

static void expect_only_warnings(void)
{
    json_t *message;
    struct buf text = { 0 };

    expect_nothing(HOLD_NONE);
    assert_int_equal(w.docket.stage, DOCKET_WARNED_AGAIN);
    message = notice_message(&(struct notice){ &w.docket, &w.run }, 1, w.now_ms);
    json_write(&text, message, 0);
    assert_contains(text.data, "Second warning: job 7 of alice is ");
    assert_null(strstr(text.data, "cancelled"));
    buf_free(&text);
    json_decref(message);
}

TEST(the_mode_warn_threatens_nothing)
{
    w.settings.reclaim.mode = RECLAIM_WARN;
    warn_twice();
    expect_only_warnings();
}

TEST(a_job_with_a_hung_gpu_is_only_warned)
{
    w.summary.gpus.items[1].state_now = STATE_HUNG;
    warn_twice();
    expect_only_warnings();
}

TEST(a_job_at_work_on_its_cpus_is_only_warned_and_those_warnings_never_count)
{
    w.reprieve = HOLD_CPU_WORK;
    warn_twice();
    expect_nothing(HOLD_CPU_WORK);
    assert_int_equal(w.docket.promised_ms, 0);
    w.reprieve = HOLD_NONE;
    expect_warning(1319 + 60);
    expect_warning(1319 + 120);
    expect(STEP_CANCEL, 1319 + 180);
}

TEST(work_on_its_cpus_at_the_last_moment_saves_it)
{
    warn_twice();
    expect(STEP_CANCEL, 180);
    w.reprieve = HOLD_CPU_WORK;
    expect_nothing(HOLD_CPU_WORK);
    assert_int_equal(w.docket.ready_ms, 0);
}

TEST(warnings_of_a_hang_do_not_count_for_idleness)
{
    w.summary.gpus.items[1].state_now = STATE_HUNG;
    warn_twice();
    w.summary.gpus.items[1].state_now = STATE_IDLE;
    expect_warning(180);
    expect_warning(240);
}

TEST(work_on_one_gpu_ends_it)
{
    static const enum state states[] = { STATE_WORKING, STATE_LIGHT, STATE_STARVED };

    for (size_t i = 0; i < COUNT_OF(states); i++) {
        start_again();
        warn_twice();
        w.summary.gpus.items[1].state_now = states[i];
        expect(STEP_CLOSE, 120);
        assert_int_equal(w.spared, HOLD_WORKED);
    }
}

TEST(whatever_came_between_two_looks_starts_it_afresh)
{
    struct usage *usage;

    for (int kind = 0; kind < 5; kind++) {
        start_again();
        warn_twice();
        usage = &w.summary.gpus.items[0];
        w.now_ms = T + 600 * MINUTE_MS;
        usage->state_ms[STATE_UNKNOWN] = kind == 0 ? WINDOW_MS : 0;
        usage->state_ms[STATE_LIGHT] = kind == 1 ? WINDOW_MS : 0;
        usage->other_job_ms = kind == 2 ? WINDOW_MS : 0;
        w.run.job.switched_s = kind == 3 ? T / SECOND_MS + 9000 : 0;
        w.quiet_since_ms += kind == 4 ? 3 * HOUR_MS : 0;
        expect_warning(660);
        assert_int_equal(w.spared, HOLD_BROKEN);
        assert_int_equal(w.docket.stage, DOCKET_WARNED);
    }
}

static void cause(enum hold hold)
{
    struct reclaim_settings *settings = &w.settings.reclaim;

    if (hold == HOLD_EXEMPT_USER)
        xreplace(&settings->exempt_users, "bob, alice");
    else if (hold == HOLD_EXEMPT_ACCOUNT)
        xreplace(&settings->exempt_accounts, "Vision");
    else if (hold == HOLD_EXEMPT_PARTITION)
        xreplace(&settings->exempt_partitions, "gpu");
    else if (hold == HOLD_EXEMPT_QOS)
        xreplace(&settings->exempt_qos, "high,normal");
    else if (hold == HOLD_EXEMPT_INTERACTIVE)
        w.run.job.is_interactive = true;
    else if (hold == HOLD_SUSPENDED)
        xreplace(&w.run.job.state, "SUSPENDED");
    else if (hold == HOLD_UNKNOWN)
        w.summary.gpus.items[0].state_now = STATE_UNKNOWN;
    else if (hold == HOLD_SHARED)
        w.run.allocations.items[1].share = 0.5;
    else if (hold == HOLD_IN_DOUBT)
        w.run.allocations.items[1].basis = BASIS_PROCESS;
    else if (hold == HOLD_ELSEWHERE)
        vec_push(&w.summary.unheld)->used_ms = WINDOW_MS;
    else
        w.hold = hold;
}

TEST(every_hold_stops_warnings_and_cancellations_and_is_recorded_once)
{
    for (enum hold hold = HOLD_EXEMPT_USER; hold <= HOLD_COMPONENT; hold++) {
        start_again();
        warn_twice();
        cause(hold);
        expect_nothing(hold);
        assert_non_null(hold_reason(hold));
        start_again();
        cause(hold);
        if (hold == HOLD_UNKNOWN)
            expect(STEP_CLOSE, 2);
        else
            expect_nothing(hold);
    }
}

TEST(exemptions_are_of_whole_names_or_uids_and_an_unknown_name_may_be_any)
{
    xreplace(&w.settings.reclaim.exempt_users, "ali, alice2, 100");
    xreplace(&w.settings.reclaim.exempt_qos, "high");
    w.run.job.is_interactive = true;
    w.settings.reclaim.exempt_interactive = false;
    assert_int_equal(look().hold, HOLD_NONE);
    xreplace(&w.run.job.qos, "");
    assert_int_equal(look().hold, HOLD_EXEMPT_QOS);
    xreplace(&w.settings.reclaim.exempt_users, "1001");
    assert_int_equal(look().hold, HOLD_EXEMPT_USER);
    xreplace(&w.settings.reclaim.exempt_users, "bob");
    xreplace(&w.run.job.user, "1001");
    assert_int_equal(look().hold, HOLD_EXEMPT_USER);
}

TEST(a_passing_doubt_and_the_cap_only_delay)
{
    warn_twice();
    w.hold = HOLD_STALE;
    expect_nothing(HOLD_STALE);
    w.hold = HOLD_NONE;
    w.allowance = 0;
    expect_nothing(HOLD_CAP);
    w.allowance = 1;
    expect(STEP_CANCEL, 2520);
}

TEST(components_are_seen_together)
{
    struct sighting sighting = look();

    sighting_add_run(&sighting, &w.settings, &(struct run){ .job = w.run.job }, NULL);
    assert_int_equal(sighting.hold, HOLD_COMPONENT);
    sighting = look();
    sighting_add_run(&sighting, &w.settings, &w.run, NULL);
    assert_int_equal(sighting.hold, HOLD_BEHIND);
    sighting = look();
    w.summary.gpus.items[0].state_now = STATE_WORKING;
    sighting_add_run(&sighting, &w.settings, &w.run, &w.summary);
    assert_int_equal(sighting_state(&sighting), STATE_WORKING);
}

static struct sighting read_also(struct gpu_slice gpu, double util, double covered_ms,
                                 int64_t age_ms)
{
    struct sighting sighting = look();
    const int64_t end_ms = w.now_ms - age_ms;

    if (covered_ms > 0)
        gpu.figures[FIGURE_UTIL] = point_of(util, covered_ms);
    sighting_add_reading(&sighting, &w.settings, &gpu, (struct span){ end_ms - WINDOW_MS, end_ms },
                         w.now_ms);
    return sighting;
}

TEST(the_newest_readings_count_before_the_diagnosis_has_them)
{
    const struct gpu_slice plain = { 0 };
    struct sighting sighting = read_also(plain, 0, 10000, 0);

    assert_true(sighting_state(&sighting) == STATE_IDLE && !sighting.hold);
    sighting = read_also(plain, 40, 1000, -9000);
    assert_int_equal(sighting_state(&sighting), STATE_WORKING);
    assert_int_equal(read_also(plain, 0, 0, 5000).hold, HOLD_NONE);
    assert_int_equal(read_also(plain, 0, 4000, 10000).hold, HOLD_SILENT);
    assert_int_equal(read_also((struct gpu_slice){ .other_job = true }, 0, 10000, 0).hold,
                     HOLD_SHARED);
    assert_int_equal(read_also((struct gpu_slice){ .own_elsewhere = true }, 0, 10000, 0).hold,
                     HOLD_ELSEWHERE);
}

TEST(busy_cpus_and_a_process_on_a_slice_are_signs_of_work)
{
    struct host_slice host = { .figures[HOST_JOB_CPU_USED] = point_of(0.4, 10000) };
    const struct gpu_slice card = { .host = &host, .own = true };
    struct gpu_slice slice = { .is_mig = true, .figures[FIGURE_PROCESSES] = point_of(0, 10000) };

    assert_int_equal(read_also(card, 0, 10000, 0).reprieve, HOLD_NONE);
    host.figures[HOST_JOB_CPU_USED] = point_of(0.5, 10000);
    assert_int_equal(read_also(card, 0, 10000, 0).reprieve, HOLD_CPU_WORK);
    w.settings.reclaim.spare_busy_cpus = false;
    assert_int_equal(read_also(card, 0, 10000, 0).reprieve, HOLD_NONE);
    assert_int_equal(read_also(slice, 0, 10000, 0).reprieve, HOLD_NONE);
    slice.figures[FIGURE_PROCESSES] = point_of(1, 10000);
    assert_int_equal(read_also(slice, 0, 10000, 0).reprieve, HOLD_SLICE_IN_USE);
    assert_int_equal(read_also(slice, 0, 0, 0).reprieve, HOLD_SLICE_IN_USE);
}

TEST(only_the_very_same_run_is_confirmed)
{
    struct job job;
    int64_t *const numbers[] = { &job.job_id, &job.submit_s, &job.start_s,    &job.restarts,
                                 &job.uid,    &job.het_id,   &job.switched_s, &job.array_id };
    char **const texts[] = { &job.cluster, &job.state,     &job.user,
                             &job.account, &job.partition, &job.qos };

    job_copy(&job, &w.run.job);
    job_hold(&job, "n1", 0, 1);
    assert_false(sighting_is_confirmed(&w.run, &job));
    job_hold(&job, "n1", 1, 1);
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        ++*numbers[i];
        assert_false(sighting_is_confirmed(&w.run, &job));
        --*numbers[i];
    }
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        ++**texts[i];
        assert_false(sighting_is_confirmed(&w.run, &job));
        --**texts[i];
    }
    assert_true(sighting_is_confirmed(&w.run, &job));
    job_free(&job);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(an_idle_job_is_warned_twice_and_cancelled_when_promised),
        CASE(a_job_long_idle_gets_the_full_notice_and_so_does_one_the_hub_was_away_from),
        CASE(notice_runs_from_delivery),
        CASE(after_an_undelivered_warning_both_are_given_again_a_day_later),
        CASE(shorter_times_break_no_promise),
        CASE(warnings_of_another_mode_do_not_count),
        CASE(warnings_to_another_owner_do_not_count),
        CASE(the_mode_warn_threatens_nothing),
        CASE(a_job_with_a_hung_gpu_is_only_warned),
        CASE(a_job_at_work_on_its_cpus_is_only_warned_and_those_warnings_never_count),
        CASE(work_on_its_cpus_at_the_last_moment_saves_it),
        CASE(warnings_of_a_hang_do_not_count_for_idleness),
        CASE(work_on_one_gpu_ends_it),
        CASE(whatever_came_between_two_looks_starts_it_afresh),
        CASE(every_hold_stops_warnings_and_cancellations_and_is_recorded_once),
        CASE(exemptions_are_of_whole_names_or_uids_and_an_unknown_name_may_be_any),
        CASE(a_passing_doubt_and_the_cap_only_delay),
        CASE(components_are_seen_together),
        CASE(the_newest_readings_count_before_the_diagnosis_has_them),
        CASE(busy_cpus_and_a_process_on_a_slice_are_signs_of_work),
        CASE(only_the_very_same_run_is_confirmed),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
