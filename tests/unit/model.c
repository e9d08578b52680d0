#include "model/codec.h"
#include "model/hostlist.h"
#include "model/run_update.h"
#include "unit.h"

#define START_MS INT64_C(1767225600000)

static void check_hosts(const char *list, const char *expected)
{
    struct strings names = { 0 };
    struct buf joined = { 0 };
    struct error err;

    assert_int_equal(hostlist_expand(list, &names, &err), expected ? 0 : -1);
    vec_each (name, &names)
        buf_join(&joined, " ", *name);
    assert_string_equal(buf_text(&joined), expected ? expected : "");
    strings_free(&names);
    buf_free(&joined);
}

TEST(host_lists_expand_in_their_written_order)
{
    check_hosts("", "");
    check_hosts("b,gpu[09-10,2],a", "b gpu09 gpu10 gpu2 a");
    check_hosts("r[1-2]n[9-10]-ib", "r1n9-ib r1n10-ib r2n9-ib r2n10-ib");
}

TEST(bad_or_huge_host_lists_add_nothing)
{
    static const char *const bad[] = {
        "a,b[", "a]", "a[]", "a[2-1]", "a[1-x]", "a[0-999999999999]", "a[0-999]b[0-999]"
    };

    for (size_t i = 0; i < COUNT_OF(bad); i++)
        check_hosts(bad[i], NULL);
}

TEST(the_catalogue_has_no_hole_and_no_name_twice)
{
    metric_each (metric) {
        assert_non_null(metric_info(metric)->name);
        assert_int_equal(metric_named(metric_info(metric)->name), metric);
        assert_true(metric_info(metric)->resolution > 0);
    }
}

static struct buf make_frame(void)
{
    struct frame frame = { .stream = 7, .start_ms = START_MS, .length_ms = 10000, .node = "n1" };
    struct points points = { 0 };
    struct buf bytes = { 0 };

    *vec_push(&frame.gpus) = (struct gpu){ "GPU-a", 2, 0, SLURM_INDEX_NONE, .model = "H100" };
    *vec_push(&frame.processes) =
        (struct process){ 0, 42, -1, -1, .owner = { 0, "sEKNKTV3WPV500" } };
    points_add(&points, METRIC_GPU_UTIL, 10, 1000);
    points_add(&points, METRIC_GPU_UTIL, 101, 1000);
    points_add(&points, METRIC_GPU_UTIL, 100, 2000);
    frame_add_points(&frame, 0, &points);
    frame_add_health(&frame, "nvml", HEALTH_FAILED, "gone");
    codec_encode(&bytes, &frame);
    frame_free(&frame);
    return bytes;
}

TEST(a_frame_comes_back_as_it_was)
{
    struct buf bytes = make_frame();
    struct buf again = { 0 };
    struct frame frame = { 0 };
    struct points points;
    struct error err;

    assert_int_equal(codec_check(bytes.data, bytes.length, bytes.length, &err), bytes.length);
    assert_int_equal(codec_decode(bytes.data, bytes.length, &frame, &err), 0);
    frame_get_points(&frame, 0, &points);
    assert_float_equal(point_mean(&points.of[METRIC_GPU_UTIL]), 70, 1e-6);
    assert_float_equal(points.of[METRIC_GPU_UTIL].min, 10, 1e-6);
    assert_float_equal(points.of[METRIC_GPU_UTIL].covered_ms, 3000, 0);
    codec_encode(&again, &frame);
    assert_int_equal(again.length, bytes.length);
    assert_memory_equal(again.data, bytes.data, bytes.length);
    frame_free(&frame);
    buf_free(&bytes);
    buf_free(&again);
}

TEST(every_cut_and_every_flipped_bit_is_noticed)
{
    struct buf bytes = make_frame();
    struct frame frame = { 0 };
    struct error err;

    for (size_t length = 0; length < bytes.length; length++)
        assert_int_equal(codec_check(bytes.data, length, bytes.length, &err), 0);
    for (size_t bit = 0; bit < bytes.length * 8; bit++) {
        bytes.data[bit / 8] ^= (char)(1 << bit % 8);
        assert_int_equal(codec_check(bytes.data, bytes.length, bytes.length, &err), 0);
        /* With a checksum to match, it must still decode to something valid or not at all. */
        if (codec_decode(bytes.data, bytes.length, &frame, &err) == 0)
            assert_true(name_is_valid(frame.node));
        bytes.data[bit / 8] ^= (char)(1 << bit % 8);
    }
    frame_free(&frame);
    buf_free(&bytes);
}

static void see(struct run *run, const char *job_state, int64_t switched_s, int64_t suspended_s,
                int64_t last_poll_s)
{
    struct job job = { .job_id = 1,
                       .submit_s = 1000,
                       .start_s = 1000,
                       .state = xstrdup(job_state),
                       .switched_s = switched_s,
                       .suspended_s = suspended_s };

    job_fill(&job);
    run_seen_in_queue(run, &job, last_poll_s);
    job_free(&job);
}

TEST(a_pause_that_was_broken_unseen_is_certain_only_as_far_as_it_was_seen)
{
    struct run run = { 0 };
    bool maybe;

    see(&run, "SUSPENDED", 1100, 0, 0);
    see(&run, "SUSPENDED", 1100, 0, 1150);
    /* 300 s of the 900 s from 1100 to 2000 were suspended. */
    see(&run, "RUNNING", 2000, 300, 1200);
    see(&run, "RUNNING", 2000, 300, 2100);
    assert_int_equal(run_suspended_ms(&run, (struct span){ 1000000, 1200000 }, &maybe), 100000);
    assert_false(maybe);
    assert_int_equal(run_suspended_ms(&run, (struct span){ 1200000, 2000000 }, &maybe), 0);
    assert_true(maybe);
    assert_int_equal(run_suspended_ms(&run, (struct span){ 2000000, 3000000 }, &maybe), 0);
    assert_false(maybe);
    run_free(&run);
}

static struct job random_job(uint64_t *seed)
{
    static const char *const states[] = { "RUNNING",   "RUNNING",    "PENDING",
                                          "SUSPENDED", "COMPLETING", "FAILED" };
    struct job job = { .job_id = 1, .submit_s = 900 };

    job.state = xstrdup(states[next_random(seed) % COUNT_OF(states)]);
    job.start_s = next_random(seed) % 4 ? 1000 : 0;
    job.end_s = next_random(seed) % 8 ? 0 : 1500;
    job.switched_s = next_random(seed) % 4 ? 0 : 1200;
    job.suspended_s = next_random(seed) % 8 ? 0 : 50;
    job.gpu_count = (int64_t)(next_random(seed) % 3);
    job_fill(&job);
    for (uint64_t left = next_random(seed) % 3; left; left--)
        job_hold(&job, "n1", (int64_t)(next_random(seed) % 3), 1);
    return job;
}

TEST(a_poll_that_is_passed_over_would_have_changed_nothing)
{
    uint64_t seed = 3;
    int passed_over = 0;

    for (int round = 0; round < 3000; round++) {
        struct job jobs[] = { random_job(&seed), random_job(&seed) };
        struct run run = { 0 };

        for (int64_t poll = 0; poll < 6; poll++) {
            const struct job *job = &jobs[next_random(&seed) % 2];
            const bool is_as_seen = run_is_as_seen(&run, job);
            struct buf before = { 0 }, after = { 0 };
            int64_t from_ms;

            run_encode(&before, &run);
            from_ms = run_seen_in_queue(&run, job, 1000 + 100 * poll);
            run_encode(&after, &run);
            assert_true(!is_as_seen || (from_ms == RUN_UNCHANGED && before.length == after.length &&
                                        memcmp(before.data, after.data, after.length) == 0));
            passed_over += is_as_seen;
            buf_free(&before);
            buf_free(&after);
        }
        run_free(&run);
        job_free(&jobs[0]);
        job_free(&jobs[1]);
    }
    assert_true(passed_over > 500);
}

TEST(waiting_tasks_are_counted)
{
    const struct job job = { .array_task = -1, .array_waiting = "1,3,10-20:5%2" };

    assert_int_equal(job_task_count(&job), 5);
    assert_true(job_has_task(&job, 15));
    assert_false(job_has_task(&job, 2));
    assert_false(job_has_task(&job, 16));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(host_lists_expand_in_their_written_order),
        cmocka_unit_test(bad_or_huge_host_lists_add_nothing),
        cmocka_unit_test(the_catalogue_has_no_hole_and_no_name_twice),
        cmocka_unit_test(a_frame_comes_back_as_it_was),
        cmocka_unit_test(every_cut_and_every_flipped_bit_is_noticed),
        cmocka_unit_test(a_pause_that_was_broken_unseen_is_certain_only_as_far_as_it_was_seen),
        cmocka_unit_test(a_poll_that_is_passed_over_would_have_changed_nothing),
        cmocka_unit_test(waiting_tasks_are_counted),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
