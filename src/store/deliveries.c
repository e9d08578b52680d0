/* Only the first waiting delivery of a lane has a due_ms, so no other can overtake it. */
#include "store/deliveries.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/number.h"
#include "base/text.h"
#include "model/channel.h"
#include "store/internal.h"

#define MOST_WAITING 20000
#define MOST_WAITING_BYTES (INT64_C(256) << 20)
#define MOST_FINISHED 50000
#define FINISHED_KEPT_MS (14 * DAY_MS)
#define ROWS_PER_STEP 200

static int64_t lane_of(const struct letter *letter)
{
    const bool is_owners = text_equal(letter->channel, CHANNEL_OWNER);
    char *name = xasprintf("%s\n%s\n%s", letter->channel, is_owners ? letter->user : "",
                           is_owners ? letter->mail_user : "");
    const int64_t lane = (int64_t)(text_hash(name) >> 1);

    free(name);
    return lane;
}

static void keep_echoes(struct store *store, const struct letter *letter, int64_t lane,
                        const char *key)
{
    json_t *echoes = delivery_echoes(letter->message);
    struct buf body = { 0 };
    json_t *echo;
    size_t i;

    json_array_foreach (echoes, i, echo) {
        json_put_text(echo, "delivery", key);
        buf_truncate(&body, 0);
        json_write(&body, echo, JSON_COMPACT);
        sql_run(store, "INSERT OR REPLACE INTO echoes VALUES (?, ?, ?, ?)",
                SQL_ARGS(SQL_INT(lane), SQL_INT(json_int_at(echo, "id")), SQL_TEXT(letter->channel),
                         SQL_TEXT(body.data)));
    }
    buf_free(&body);
    json_decref(echoes);
}

/* Appends them, joined by commas. */
static void take_echoes(struct store *store, const json_t *alerts, int64_t lane, struct buf *out)
{
    struct buf body = { 0 };
    const json_t *alert;
    size_t i;

    json_array_foreach (alerts, i, alert) {
        buf_truncate(&body, 0);
        sql_bytes(store, "DELETE FROM echoes WHERE lane = ? AND alert = ? RETURNING body",
                  SQL_ARGS(SQL_INT(lane), SQL_INT(json_int_at(alert, "id"))), &body);
        if (body.length)
            buf_join(out, ",", body.data);
    }
    buf_free(&body);
}

static void advance_lane(struct store *store, int64_t lane)
{
    sql_run(store,
            "UPDATE deliveries SET due_ms = created_ms WHERE due_ms IS NULL AND id ="
            " (SELECT min(id) FROM deliveries WHERE status = 0 AND lane = ?)",
            SQL_ARGS(SQL_INT(lane)));
}

int64_t store_post_letter(struct store *store, const struct letter *letter, int64_t now_ms)
{
    const char *kind = json_text_at(letter->message, "status");
    const int64_t lane = lane_of(letter);
    char *shown = channel_shown(letter->channel);
    struct buf message = { 0 };
    struct buf echoes = { 0 };
    char key[33];
    int64_t id;

    snprintf(key, sizeof(key), "%016" PRIx64 "%016" PRIx64, number_random(), number_random());
    if (text_equal(kind, "firing"))
        keep_echoes(store, letter, lane, key);
    else if (text_equal(kind, "resolved"))
        take_echoes(store, json_at(letter->message, "alerts"), lane, &echoes);
    json_write(&message, letter->message, JSON_COMPACT);
    id = sql_insert(store,
                    "INSERT INTO deliveries (lane, key, channel, user, rule, kind, summary,"
                    " created_ms, bytes) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    SQL_ARGS(SQL_INT(lane), SQL_TEXT(key), SQL_TEXT(shown), SQL_TEXT(letter->user),
                             SQL_TEXT(json_text_at(letter->message, "rule")), SQL_TEXT(kind),
                             SQL_TEXT(json_text_at(letter->message, "summary")), SQL_INT(now_ms),
                             SQL_INT((int64_t)(message.length + echoes.length))));
    sql_run(store, "INSERT INTO letters VALUES (?, ?, ?, '[' || ? || ']', ?)",
            SQL_ARGS(SQL_INT(id), SQL_TEXT(letter->channel), SQL_TEXT(letter->mail_user),
                     SQL_TEXT(buf_text(&echoes)), SQL_TEXT(buf_text(&message))));
    advance_lane(store, lane);
    store->letters_posted++;
    buf_free(&message);
    buf_free(&echoes);
    free(shown);
    return id;
}

int64_t store_letters_posted(const struct store *store)
{
    return store->letters_posted;
}

int64_t store_visit_due_deliveries(struct store *store, int64_t now_ms, int64_t horizon_ms,
                                   void (*visit)(void *context, int64_t id, int64_t lane,
                                                 const char *channel),
                                   void *context)
{
    sqlite3_stmt *row = sql_query(store,
                                  "SELECT id, lane, channel, due_ms, attempts FROM deliveries"
                                  " WHERE due_ms IS NOT NULL ORDER BY due_ms",
                                  NULL);
    int64_t next_ms = CLOCK_MAX_MS;

    while (sql_row(store, row)) {
        const int64_t due_ms = sqlite3_column_int64(row, 3);

        if (due_ms > now_ms && due_ms <= horizon_ms && sqlite3_column_int64(row, 4))
            next_ms = min64(next_ms, due_ms);
        else
            visit(context, sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1),
                  sql_text(row, 2));
    }
    return next_ms;
}

bool store_load_delivery(struct store *store, int64_t id, struct delivery *delivery)
{
    sqlite3_stmt *row =
        sql_query(store,
                  "SELECT lane, key, letters.channel, user, mail_user, message, echoes, created_ms,"
                  " attempts FROM deliveries JOIN letters USING (id) WHERE id = ?",
                  SQL_ARGS(SQL_INT(id)));

    while (sql_row(store, row)) {
        *delivery = (struct delivery){
            .id = id,
            .lane = sqlite3_column_int64(row, 0),
            .key = xstrdup(sql_text(row, 1)),
            .letter = { xstrdup(sql_text(row, 2)), xstrdup(sql_text(row, 3)),
                        xstrdup(sql_text(row, 4)), json_loads(sql_text(row, 5), 0, NULL) },
            .echoes = json_loads(sql_text(row, 6), 0, NULL),
            .created_ms = sqlite3_column_int64(row, 7),
            .attempts = sqlite3_column_int64(row, 8),
        };
    }
    return delivery->id;
}

void store_note_attempt(struct store *store, const struct delivery *delivery,
                        const struct delivery_result *result, int64_t now_ms)
{
    sql_run(store,
            "UPDATE deliveries SET attempts = attempts + 1, status = ?1, recipients = ?2,"
            " error = ?3, due_ms = iif(?1, NULL, ?4), finished_ms = iif(?1, ?5, NULL)"
            " WHERE id = ?6 AND (status = 0 OR ?1 = 1)",
            SQL_ARGS(SQL_INT(result->status), SQL_TEXT(result->recipients), SQL_TEXT(result->error),
                     SQL_INT(result->due_ms), SQL_INT(now_ms), SQL_INT(delivery->id)));
    if (result->status == DELIVERY_WAITING)
        return;
    sql_run(store, "DELETE FROM letters WHERE id = ?", SQL_ARGS(SQL_INT(delivery->id)));
    advance_lane(store, delivery->lane);
}

void store_hasten_deliveries(struct store *store)
{
    sql_run(store, "UPDATE deliveries SET due_ms = created_ms WHERE due_ms > created_ms", NULL);
}

int64_t store_trim_outbox(struct store *store, int64_t now_ms)
{
    const int64_t excess = sql_number(
        store, "SELECT max(count(*) - ?, total(bytes) > ?) FROM deliveries WHERE status = 0",
        SQL_ARGS(SQL_INT(MOST_WAITING), SQL_INT(MOST_WAITING_BYTES)));
    int64_t dropped;
    int64_t lane;

    if (excess <= 0)
        return 0;
    lane = sql_number(store,
                      "SELECT lane FROM deliveries WHERE status = 0 GROUP BY lane"
                      " ORDER BY sum(bytes) DESC LIMIT 1",
                      NULL);
    dropped =
        sql_run(store,
                "UPDATE deliveries SET status = 2, due_ms = NULL, finished_ms = ?,"
                " error = 'the outbox was full' WHERE id IN"
                " (SELECT id FROM deliveries WHERE status = 0 AND lane = ? ORDER BY id LIMIT ?)",
                SQL_ARGS(SQL_INT(now_ms), SQL_INT(lane), SQL_INT(min64(excess, ROWS_PER_STEP))));
    advance_lane(store, lane);
    sql_run(store,
            "DELETE FROM letters WHERE id IN (SELECT id FROM deliveries WHERE finished_ms = ?)",
            SQL_ARGS(SQL_INT(now_ms)));
    return dropped;
}

void store_list_reminders(struct store *store, struct deliveries *reminders)
{
    sqlite3_stmt *row =
        sql_query(store,
                  "SELECT lane, channel, body FROM echoes WHERE channel LIKE 'alertmanager:%'"
                  " AND NOT EXISTS (SELECT 1 FROM deliveries WHERE status = 0 AND lane ="
                  " echoes.lane) ORDER BY lane, alert",
                  NULL);

    while (sql_row(store, row)) {
        const int64_t lane = sqlite3_column_int64(row, 0);

        if (!reminders->count || vec_last(reminders)->lane != lane)
            *vec_push(reminders) = (struct delivery){ .lane = lane,
                                                      .letter.channel = xstrdup(sql_text(row, 1)),
                                                      .echoes = json_array() };
        json_array_append_new(vec_last(reminders)->echoes, json_loads(sql_text(row, 2), 0, NULL));
    }
}

static void put_time(json_t *item, const char *key, sqlite3_stmt *row, int column)
{
    json_put_int_if(item, key, sqlite3_column_type(row, column) != SQLITE_NULL,
                    sqlite3_column_int64(row, column) / SECOND_MS);
}

void store_list_deliveries(struct store *store, const struct delivery_filter *filter, json_t *items)
{
    static const char *const texts[] = { "key",  "status", "channel", "user", "recipients",
                                         "rule", "kind",   "summary", "error" };
    const int64_t last_id = filter->id          ? filter->id
                            : filter->before_id ? filter->before_id - 1
                                                : INT64_MAX;
    sqlite3_stmt *row =
        sql_query(store,
                  "SELECT id, attempts, created_ms, due_ms, finished_ms, key,"
                  " CASE status WHEN 0 THEN 'waiting' WHEN 1 THEN 'sent' ELSE 'failed' END,"
                  " channel, user, recipients, rule, kind, summary, error FROM deliveries"
                  " WHERE id BETWEEN ?1 AND ?2 AND ?3 IN (-1, status) AND ?4 IN ('', rule)"
                  " AND (?5 OR (user = ?6 AND user != '' AND channel LIKE 'mail:%'))"
                  " ORDER BY id DESC LIMIT ?7",
                  SQL_ARGS(SQL_INT(filter->id), SQL_INT(last_id), SQL_INT(filter->status),
                           SQL_TEXT(filter->rule), SQL_INT(!filter->user),
                           SQL_TEXT(filter->user ? filter->user : ""), SQL_INT(filter->limit)));

    while (sql_row(store, row)) {
        json_t *item = json_append_object(items);

        json_put_int(item, "id", sqlite3_column_int64(row, 0));
        for (size_t i = 0; i < COUNT_OF(texts); i++)
            json_put_text(item, texts[i], sql_text(row, 5 + (int)i));
        json_put_int(item, "attempts", sqlite3_column_int64(row, 1));
        put_time(item, "created", row, 2);
        put_time(item, "due", row, 3);
        put_time(item, "finished", row, 4);
    }
}

void store_sum_up_deliveries(struct store *store, int64_t now_ms, json_t *sum)
{
    sqlite3_stmt *row = sql_query(
        store,
        "SELECT status, channel, error, id FROM deliveries WHERE due_ms IS NOT NULL AND attempts"
        " UNION ALL SELECT status, channel, error, id FROM deliveries AS d"
        " WHERE finished_ms > ? AND status = 2 AND NOT EXISTS"
        " (SELECT 1 FROM deliveries WHERE status = 1 AND lane = d.lane AND id > d.id)"
        " ORDER BY id DESC",
        SQL_ARGS(SQL_INT(now_ms - DAY_MS)));
    int64_t retrying = 0;
    int64_t failed = 0;

    json_put_text(sum, "channel", NULL);
    json_put_text(sum, "error", NULL);
    while (sql_row(store, row)) {
        if (!retrying && !failed) {
            json_put_text(sum, "channel", sql_text(row, 1));
            json_put_text(sum, "error", sql_text(row, 2));
        }
        ++*(sqlite3_column_int64(row, 0) == DELIVERY_FAILED ? &failed : &retrying);
    }
    json_put_int(sum, "waiting",
                 sql_number(store, "SELECT count(*) FROM deliveries WHERE status = 0", NULL));
    json_put_int(sum, "retrying", retrying);
    json_put_int(sum, "failed", failed);
}

bool deliveries_expire(struct store *store, int64_t now_ms)
{
    const int64_t crowded_ms =
        sql_number(store,
                   "SELECT finished_ms FROM deliveries WHERE finished_ms IS NOT NULL"
                   " ORDER BY finished_ms DESC LIMIT 1 OFFSET ?",
                   SQL_ARGS(SQL_INT(MOST_FINISHED)));

    /* These should have gone with a letter that resolves them, which waits an hour at most. */
    sql_run(store,
            "DELETE FROM echoes WHERE NOT EXISTS (SELECT 1 FROM alerts WHERE id = echoes.alert"
            " AND resolved_s NOT BETWEEN 1 AND ?)",
            SQL_ARGS(SQL_INT((now_ms - 2 * HOUR_MS) / SECOND_MS)));
    return sql_run(store,
                   "DELETE FROM deliveries WHERE id IN"
                   " (SELECT id FROM deliveries WHERE finished_ms <= ? LIMIT ?)",
                   SQL_ARGS(SQL_INT(max64(now_ms - FINISHED_KEPT_MS, crowded_ms)),
                            SQL_INT(ROWS_PER_STEP))) > 0;
}

enum delivery_status store_delivery_status(struct store *store, int64_t id)
{
    return sql_number(store, "SELECT coalesce((SELECT status FROM deliveries WHERE id = ?), ?)",
                      SQL_ARGS(SQL_INT(id), SQL_INT(DELIVERY_FAILED)));
}
