#include "alert/sentry.h"

#include <math.h>
#include <stdio.h>

#include "unit.h"

#define START_MS INT64_C(1767225600000)
#define HOOK "webhook:http://127.0.0.1/secret"

/* A story has a letter for each window: it Holds, is Between, is clear (.), has no data (?), is
 * old news (L), or is not there (space). */
struct part {
    const char *story;
    const char *group; /* NULL for one of its own */
    const char *user;  /* NULL for no job */
};

struct stage {
    struct alert_rule rule;
    int64_t wait_ms;
    bool restarts; /* after every round, from what had to be saved */
    struct sentry *sentry;
    struct buf saved, log;
};

static struct stage stage_for(int64_t for_s)
{
    struct stage stage = { { .name = xstrdup("hot"),
                             .when = xstrdup("gpu.temperature > 80"),
                             .unit = UNIT_GPU,
                             .for_ms = for_s * SECOND_MS,
                             .clear = NAN,
                             .clear_for_ms = 20 * SECOND_MS,
                             .channels = xstrdup(HOOK) },
                           .wait_ms = 0 };

    vec_push(&stage.rule.attachments)->target = xstrdup("cluster");
    return stage;
}

static void instruct(struct stage *stage)
{
    struct error err;

    alert_rule_fill(&stage->rule);
    assert_int_equal(sentry_instruct(stage->sentry, &stage->rule, "", &err), 0);
}

static void start(struct stage *stage)
{
    sentry_destroy(stage->sentry);
    stage->sentry = sentry_create(stage->wait_ms);
    assert_true(sentry_restore(stage->sentry, &stage->saved));
    instruct(stage);
}

static void show(struct stage *stage, const struct part *part, size_t number, size_t window,
                 int64_t now_ms)
{
    static const char letters[] = " ?.BLH";
    const char *letter =
        window < strlen(part->story) ? strchr(letters, part->story[window]) : letters;
    struct job job = { .job_id = (int64_t)number + 1,
                       .user = xstrdup(part->user ? part->user : "") };
    char key[16];

    snprintf(key, sizeof(key), "n%zu", number);
    job_fill(&job);
    if (letter != letters)
        sentry_observe(stage->sentry,
                       &(struct suspect){ key, part->group ? part->group : key, key, "0", "", "",
                                          part->user ? &job : NULL, .gpu_count = 1 },
                       &(struct sighting){ letter - letters, now_ms, WINDOW_MS, .value = 85 },
                       now_ms);
    job_free(&job);
}

/* Logs each message as WINDOW:STATUS:SUBJECTS, with the user whom it is for. */
static void play(struct stage *stage, size_t from, size_t to, const struct part *parts,
                 size_t count)
{
    static struct tidings tidings;

    if (!stage->sentry)
        start(stage);
    for (size_t window = from; window < to; window++) {
        const int64_t now_ms = START_MS + (int64_t)window * WINDOW_MS;

        for (size_t i = 0; i < count; i++)
            show(stage, &parts[i], i, window, now_ms);
        sentry_conclude(stage->sentry, now_ms, &tidings);
        vec_each (letter, &tidings.letters)
            buf_printf(&stage->log, "%s%zu:%.3s:%zu%s", stage->log.length ? " " : "", window,
                       json_text_at(letter->message, "status"),
                       json_array_size(json_at(letter->message, "subjects")), letter->user);
        tidings_clear(&tidings);
        if (stage->restarts && sentry_must_be_saved(stage->sentry)) {
            buf_truncate(&stage->saved, 0);
            sentry_save(&stage->saved, stage->sentry);
            start(stage);
        }
    }
}

static void finish(struct stage *stage, const char *expected)
{
    assert_string_equal(buf_text(&stage->log), expected);
    sentry_destroy(stage->sentry);
    alert_rule_free(&stage->rule);
    buf_free(&stage->saved);
    buf_free(&stage->log);
}

/* With restarts and without. */
static void expect_all(int64_t for_s, int64_t wait_s, const struct part *parts, size_t count,
                       const char *expected)
{
    size_t length = 0;

    for (size_t i = 0; i < count; i++)
        length = strlen(parts[i].story) > length ? strlen(parts[i].story) : length;
    for (int restarts = 0; restarts < 2; restarts++) {
        struct stage stage = stage_for(for_s);

        stage.wait_ms = wait_s * SECOND_MS;
        stage.restarts = restarts;
        play(&stage, 0, length, parts, count);
        finish(&stage, expected);
    }
}

static void expect(int64_t for_s, const char *story, const char *expected)
{
    expect_all(for_s, 0, &(struct part){ .story = story }, 1, expected);
}

#define SIX_MINUTES "????????????????????????????????????"

TEST(it_fires_once_it_has_held_and_resolves_once)
{
    expect(30, ".HHHHHH.....", "3:fir:1 8:res:1");
    expect(0, ".H....", "1:fir:1 3:res:1");
    expect(30, "HH.HH.HHBHH", "");
}

TEST(a_value_that_hovers_makes_one_alert)
{
    expect(20, "HHBBBBBHB.B.H.H...", "1:fir:1 16:res:1");
}

TEST(missing_data_neither_fires_nor_resolves)
{
    expect(30, "HH??????????", "");
    expect(30, "HH???H", "5:fir:1");
    expect(30, "HH" SIX_MINUTES "HH", "");
    expect(10, "H" SIX_MINUTES SIX_MINUTES "H", "0:fir:1");
    expect(10, "H." SIX_MINUTES ".H", "0:fir:1");
}

TEST(old_news_starts_nothing_and_ends_nothing)
{
    expect(0, "LLLL", "");
    expect(20, "HLLL ", "1:fir:1 4:res:1");
}

TEST(the_same_data_counts_once)
{
    struct stage stage = stage_for(20);
    struct tidings tidings = { 0 };

    start(&stage);
    for (int round = 0; round < 5; round++) {
        sentry_observe(stage.sentry,
                       &(struct suspect){ "a", "a", "n", "0", "", "", .gpu_count = 1 },
                       &(struct sighting){ TELL_HOLDS, START_MS, WINDOW_MS, .value = 85 },
                       START_MS + round * WINDOW_MS);
        sentry_conclude(stage.sentry, START_MS + round * WINDOW_MS, &tidings);
    }
    assert_int_equal(tidings.letters.count, 0);
    finish(&stage, "");
}

TEST(many_at_once_are_one_message)
{
    const struct part nodes[] = { { .story = "HHHHH......" },
                                  { .story = ".HHHHH....." },
                                  { .story = "..HHH......" } };

    expect_all(0, 15, nodes, COUNT_OF(nodes), "2:fir:3 8:res:3");
}

TEST(a_brief_alert_is_still_told_of)
{
    expect_all(0, 30, &(struct part){ .story = "H        " }, 1, "3:fir:1 7:res:1");
}

TEST(an_arrays_tasks_are_one_alert_even_one_after_another)
{
    const struct part tasks[] = { { "HHHH", "array", "alice" },
                                  { "    HHHH", "array", "alice" },
                                  { "        HHHH  ", "array", "alice" } };

    expect_all(30, 0, tasks, COUNT_OF(tasks), "2:fir:1 12:res:3");
}

TEST(each_owner_hears_only_of_their_own)
{
    const struct part jobs[] = {
        { "HH", NULL, "alice" }, { "HH", NULL, "bob" }, { "HH", NULL, "alice" }, { .story = "HH" }
    };
    struct stage stage = stage_for(0);

    xreplace(&stage.rule.channels, CHANNEL_OWNER);
    play(&stage, 0, 2, jobs, COUNT_OF(jobs));
    finish(&stage, "0:fir:2alice 0:fir:1bob");
}

TEST(a_user_who_attaches_later_is_told_and_nobody_again)
{
    const struct part jobs[] = { { "HHHHHH...", NULL, "alice" }, { "HHHHHH...", NULL, "bob" } };
    struct stage stage = stage_for(0);

    play(&stage, 0, 3, jobs, COUNT_OF(jobs));
    *vec_push(&stage.rule.attachments) =
        (struct attachment){ xstrdup("cluster"), .user = xstrdup("bob") };
    instruct(&stage);
    play(&stage, 3, 9, jobs, COUNT_OF(jobs));
    finish(&stage, "0:fir:2 3:fir:1bob 7:res:2 7:res:1bob");
}

TEST(a_silence_holds_back_a_message_until_it_ends)
{
    const struct part nodes[] = { { .story = "HHHHHHHH" },
                                  { .story = "H......." },
                                  { .story = "HHHHHHHH" } };
    struct stage stage = stage_for(0);

    *vec_push(&stage.rule.silences) =
        (struct silence){ xstrdup("node:n[0-1]"), .until_s = START_MS / SECOND_MS + 50 };
    play(&stage, 0, 8, nodes, COUNT_OF(nodes));
    finish(&stage, "0:fir:1 5:fir:1");
}

TEST(a_users_silence_is_only_their_own)
{
    const struct part job = { "HH", NULL, "alice" };
    struct stage stage = stage_for(0);

    xreplace(&stage.rule.channels, CHANNEL_OWNER "\n" HOOK);
    *vec_push(&stage.rule.silences) = (struct silence){ xstrdup("cluster"), xstrdup("alice"),
                                                        .until_s = CLOCK_MAX_MS / SECOND_MS };
    play(&stage, 0, 2, &job, 1);
    finish(&stage, "0:fir:1");
}

TEST(a_new_threshold_starts_afresh_and_a_new_severity_does_not)
{
    const struct part node = { .story = "HHHHHHHHH" };
    struct stage stage = stage_for(20);

    play(&stage, 0, 3, &node, 1);
    stage.rule.severity = SEVERITY_CRITICAL;
    instruct(&stage);
    play(&stage, 3, 5, &node, 1);
    xreplace(&stage.rule.when, "gpu.temperature > 82");
    instruct(&stage);
    play(&stage, 5, 9, &node, 1);
    finish(&stage, "1:fir:1 5:res:1 6:fir:1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_fires_once_it_has_held_and_resolves_once),
        cmocka_unit_test(a_value_that_hovers_makes_one_alert),
        cmocka_unit_test(missing_data_neither_fires_nor_resolves),
        cmocka_unit_test(old_news_starts_nothing_and_ends_nothing),
        cmocka_unit_test(the_same_data_counts_once),
        cmocka_unit_test(many_at_once_are_one_message),
        cmocka_unit_test(a_brief_alert_is_still_told_of),
        cmocka_unit_test(an_arrays_tasks_are_one_alert_even_one_after_another),
        cmocka_unit_test(each_owner_hears_only_of_their_own),
        cmocka_unit_test(a_user_who_attaches_later_is_told_and_nobody_again),
        cmocka_unit_test(a_silence_holds_back_a_message_until_it_ends),
        cmocka_unit_test(a_users_silence_is_only_their_own),
        cmocka_unit_test(a_new_threshold_starts_afresh_and_a_new_severity_does_not),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
