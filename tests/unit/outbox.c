#include "unit.h"

#include <stdio.h>
#include <unistd.h>

#include "base/text.h"
#include "store/deliveries.h"
#include "store/upkeep.h"

#define NOW_MS (20000 * DAY_MS)
#define HOOK "webhook:https://example.org/secret"

static char folder[32];
static struct store *store;

static int open_store(void **state)
{
    struct error err;

    (void)state;
    text_copy(folder, sizeof(folder), "outbox-XXXXXX");
    store = store_open(mkdtemp(folder), &err);
    assert_non_null(store);
    store_begin(store);
    return 0;
}

static int close_store(void **state)
{
    char *path = xasprintf("%s/sweat.db", folder);
    struct error err;

    (void)state;
    assert_int_equal(store_end(store, &err), 0);
    store_close(store);
    unlink(path);
    free(path);
    return rmdir(folder);
}

static int64_t post(const char *channel, const char *user)
{
    const struct letter letter = { (char *)channel, (char *)user, "",
                                   json_pack("{ss}", "status", "test") };
    const int64_t id = store_post_letter(store, &letter, NOW_MS);

    json_decref(letter.message);
    return id;
}

static void note(int64_t id, enum delivery_status status, int64_t due_ms)
{
    struct delivery delivery = { 0 };

    assert_true(store_load_delivery(store, id, &delivery));
    store_note_attempt(store, &delivery, &(struct delivery_result){ status, due_ms, "", "" },
                       NOW_MS);
    delivery_free(&delivery);
}

static void add_id(void *context, int64_t id, int64_t lane, const char *channel)
{
    (void)lane, (void)channel;
    buf_printf(context, "%d ", (int)id);
}

static void assert_due(int64_t now_ms, const char *expected)
{
    struct buf ids = { 0 };

    store_visit_due_deliveries(store, now_ms, now_ms + HOUR_MS, add_id, &ids);
    assert_string_equal(buf_text(&ids), expected);
    buf_free(&ids);
}

static size_t count(enum delivery_status status)
{
    const struct delivery_filter filter = { .status = (int)status, .rule = "", .limit = 1000 };
    json_t *items = json_array();
    size_t size;

    store_list_deliveries(store, &filter, items);
    size = json_array_size(items);
    json_decref(items);
    return size;
}

TEST(only_the_first_of_a_lane_is_due)
{
    post(HOOK, "");
    post(HOOK, "alice");
    post("mail:owner", "alice");
    post("mail:owner", "bob");
    post("mail:owner", "alice");
    assert_due(NOW_MS, "1 3 4 ");
    note(1, DELIVERY_WAITING, NOW_MS + MINUTE_MS);
    note(3, DELIVERY_FAILED, 0);
    note(4, DELIVERY_SENT, 0);
    assert_due(NOW_MS, "5 ");
    assert_due(NOW_MS + MINUTE_MS, "5 1 ");
}

TEST(a_clock_that_steps_back_holds_nothing_up)
{
    post(HOOK, "");
    assert_due(NOW_MS - MINUTE_MS, "1 ");
    note(1, DELIVERY_WAITING, NOW_MS + MINUTE_MS);
    assert_due(NOW_MS - DAY_MS, "1 ");
}

TEST(a_full_outbox_costs_only_its_largest_lane)
{
    post("mail:owner", "alice");
    for (int i = 0; i < 19999; i++)
        post(HOOK, "");
    assert_int_equal(store_trim_outbox(store, NOW_MS), 0);
    post(HOOK, "");
    post("mail:owner", "alice");
    assert_int_equal(store_trim_outbox(store, NOW_MS), 2);
    assert_int_equal(count(DELIVERY_FAILED), 2);
    assert_due(NOW_MS, "1 4 ");
}

static void keep_up(int64_t now_ms)
{
    const struct retention retention = { .jobs_ms = DAY_MS, .events_ms = DAY_MS };

    while (store_upkeep(store, &retention, now_ms, now_ms, true))
        continue;
}

TEST(what_is_over_expires_and_what_waits_does_not)
{
    note(post(HOOK, ""), DELIVERY_SENT, 0);
    note(post(HOOK, ""), DELIVERY_FAILED, 0);
    post(HOOK, "");
    keep_up(NOW_MS + 13 * DAY_MS);
    assert_int_equal(count(DELIVERY_SENT) + count(DELIVERY_FAILED), 2);
    keep_up(NOW_MS + 15 * DAY_MS);
    assert_int_equal(count(DELIVERY_SENT) + count(DELIVERY_FAILED), 0);
    assert_due(NOW_MS + 15 * DAY_MS, "3 ");
}

#define WITH_STORE(test) cmocka_unit_test_setup_teardown(test, open_store, close_store)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_STORE(only_the_first_of_a_lane_is_due),
        WITH_STORE(a_clock_that_steps_back_holds_nothing_up),
        WITH_STORE(a_full_outbox_costs_only_its_largest_lane),
        WITH_STORE(what_is_over_expires_and_what_waits_does_not),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
