#include "store/alerts.h"

#include "store/internal.h"

#define ROWS_PER_STEP 200

bool store_save_alert_rule(struct store *store, struct alert_rule *rule)
{
    const struct name name = alert_rule_full_name(rule->owner, rule->name);
    struct buf body = { 0 };

    alert_rule_encode(&body, rule);
    if (rule->id)
        sql_run(store, "UPDATE alert_rules SET body = ? WHERE id = ?",
                SQL_ARGS(SQL_BLOB(body.data, body.length), SQL_INT(rule->id)));
    else
        rule->id =
            sql_number(store, "INSERT OR IGNORE INTO alert_rules VALUES (NULL, ?, ?) RETURNING id",
                       SQL_ARGS(SQL_TEXT(name.text), SQL_BLOB(body.data, body.length)));
    buf_free(&body);
    return rule->id;
}

void store_remove_alert_rule(struct store *store, int64_t id)
{
    sql_run(store, "DELETE FROM alert_rules WHERE id = ?", SQL_ARGS(SQL_INT(id)));
    sql_run(store, "DELETE FROM sentries WHERE rule = ?", SQL_ARGS(SQL_INT(id)));
}

static void decode_rule(struct store *store, sqlite3_stmt *row, struct alert_rule *rule)
{
    struct wire body = sql_wire(row, 1);

    rule->id = sqlite3_column_int64(row, 0);
    alert_rule_decode(&body, rule);
    if (body.failed)
        store_damaged(store, "alert rule", rule->id);
}

bool store_find_alert_rule(struct store *store, const char *name, struct alert_rule *rule)
{
    sqlite3_stmt *row = sql_query(store, "SELECT id, body FROM alert_rules WHERE name = ?",
                                  SQL_ARGS(SQL_TEXT(name)));

    while (sql_row(store, row))
        decode_rule(store, row, rule);
    return rule->id;
}

void store_list_alert_rules(struct store *store, struct alert_rules *rules)
{
    sqlite3_stmt *row = sql_query(store, "SELECT id, body FROM alert_rules ORDER BY name", NULL);

    while (sql_row(store, row))
        decode_rule(store, row, vec_push(rules));
}

void store_save_sentry(struct store *store, int64_t rule_id, const struct buf *body)
{
    sql_run(store,
            "INSERT INTO sentries VALUES (?1, ?2) ON CONFLICT (rule) DO UPDATE SET body = ?2 WHERE "
            "body != ?2",
            SQL_ARGS(SQL_INT(rule_id), SQL_BLOB(body->data, body->length)));
}

void store_load_sentry(struct store *store, int64_t rule_id, struct buf *body)
{
    sql_bytes(store, "SELECT body FROM sentries WHERE rule = ?", SQL_ARGS(SQL_INT(rule_id)), body);
}

void store_save_alert(struct store *store, const json_t *alert)
{
    const json_t *first = json_array_get(json_at(alert, "subjects"), 0);
    struct buf body = { 0 };

    json_write(&body, alert, JSON_COMPACT);
    sql_run(store, "INSERT OR REPLACE INTO alerts VALUES (?, ?, ?, ?, ?, ?, ?)",
            SQL_ARGS(SQL_INT(json_int_at(alert, "id")), SQL_TEXT(json_text_at(alert, "rule")),
                     SQL_TEXT(json_text_at(first, "user")),
                     SQL_TEXT(json_text_at(first, "account")), SQL_INT(json_int_at(alert, "fired")),
                     SQL_INT(json_int_at(alert, "resolved")), SQL_TEXT(body.data)));
    buf_free(&body);
}

void store_visit_alerts(struct store *store, const struct alert_filter *filter,
                        bool (*visit)(void *context, json_t *alert), void *context)
{
    sqlite3_stmt *row = sql_query(
        store,
        "SELECT id, body FROM alerts WHERE id < ? AND (? OR rule = ?) AND (? OR user = ?)"
        " AND (? OR user = ?) AND fired_s <= ?"
        " AND CASE resolved_s WHEN 0 THEN ? ELSE ? AND resolved_s >= ? END ORDER BY id DESC",
        SQL_ARGS(SQL_INT(filter->below_id), SQL_INT(!filter->rule),
                 SQL_TEXT(filter->rule ? filter->rule : ""), SQL_INT(!filter->user),
                 SQL_TEXT(filter->user ? filter->user : ""), SQL_INT(!filter->only_user),
                 SQL_TEXT(filter->only_user ? filter->only_user : ""),
                 SQL_INT(filter->span.to_ms / SECOND_MS), SQL_INT(!filter->without_firing),
                 SQL_INT(!filter->without_resolved), SQL_INT(filter->span.from_ms / SECOND_MS)));

    while (sql_row(store, row)) {
        json_t *alert = json_loads(sql_text(row, 1), 0, NULL);
        const bool wants_more = alert && visit(context, alert);

        if (!alert)
            store_damaged(store, "alert", sqlite3_column_int64(row, 0));
        json_decref(alert);
        if (!wants_more) {
            sqlite3_reset(row);
            return;
        }
    }
}

bool alerts_expire(struct store *store, int64_t before_ms)
{
    return sql_run(store,
                   "DELETE FROM alerts WHERE id IN"
                   " (SELECT id FROM alerts WHERE resolved_s BETWEEN 1 AND ? LIMIT ?)",
                   SQL_ARGS(SQL_INT(before_ms / SECOND_MS), SQL_INT(ROWS_PER_STEP))) > 0;
}
