#include "store/reclaims.h"

#include "store/internal.h"

enum {
    RECORD_FIELDS = 1,
};

void store_save_docket(struct store *store, const struct docket *docket)
{
    struct buf body = { 0 };

    fields_put_record(&body, RECORD_FIELDS, docket_fields, docket);
    sql_run(store,
            "INSERT INTO dockets VALUES (?1, ?2)"
            " ON CONFLICT (run) DO UPDATE SET body = ?2 WHERE body != ?2",
            SQL_ARGS(SQL_INT(docket->run_id), SQL_BLOB(body.data, body.length)));
    buf_free(&body);
}

void store_remove_docket(struct store *store, int64_t run_id)
{
    sql_run(store, "DELETE FROM dockets WHERE run = ?", SQL_ARGS(SQL_INT(run_id)));
}

static void decode_docket(struct store *store, sqlite3_stmt *row, struct docket *docket)
{
    struct wire in = sql_wire(row, 1);
    struct wire body;
    uint64_t type;

    if (wire_record(&in, &type, &body) && type == RECORD_FIELDS)
        fields_decode(&in, body, docket_fields, docket);
    fields_fill(docket_fields, docket);
    if (in.failed || docket->run_id != sqlite3_column_int64(row, 0))
        store_damaged(store, "docket", sqlite3_column_int64(row, 0));
}

void store_find_docket(struct store *store, int64_t run_id, struct docket *docket)
{
    sqlite3_stmt *row =
        sql_query(store, "SELECT run, body FROM dockets WHERE run = ?", SQL_ARGS(SQL_INT(run_id)));

    while (sql_row(store, row))
        decode_docket(store, row, docket);
}

void store_list_dockets(struct store *store, struct dockets *dockets)
{
    sqlite3_stmt *row = sql_query(store, "SELECT run, body FROM dockets ORDER BY run", NULL);

    while (sql_row(store, row))
        decode_docket(store, row, vec_push(dockets));
}

int64_t store_add_reclaim(struct store *store, int64_t run_id, const struct job *job,
                          const json_t *item)
{
    struct buf body = { 0 };
    int64_t id;

    json_write(&body, item, JSON_COMPACT);
    id = sql_insert(store, "INSERT INTO reclaims VALUES (NULL, ?, ?, ?, ?, ?, ?, '', '', ?)",
                    SQL_ARGS(SQL_INT(run_id), SQL_INT(json_int_at(item, "time")), SQL_INT(job->uid),
                             SQL_TEXT(job->user), SQL_TEXT(job->account),
                             SQL_TEXT(json_text_at(item, "action")), SQL_TEXT(body.data)));
    buf_free(&body);
    return id;
}

void store_settle_reclaim(struct store *store, int64_t id, const char *outcome, const char *reason)
{
    sql_run(
        store,
        "UPDATE reclaims SET outcome = ?, reason = coalesce(nullif(?, ''), reason) WHERE id = ?",
        SQL_ARGS(SQL_TEXT(outcome), SQL_TEXT(reason ? reason : ""), SQL_INT(id)));
}

int64_t store_count_cancellations(struct store *store, int64_t after_ms, bool is_dry)
{
    return sql_number(
        store,
        "SELECT count(*) FROM reclaims WHERE time_s >= ? AND action = 'cancel' AND"
        " iif(?, outcome = 'dry_run', outcome NOT IN ('dry_run', 'spared', 'refused'))",
        SQL_ARGS(SQL_INT(after_ms / SECOND_MS), SQL_INT(is_dry)));
}

void store_visit_reclaims(struct store *store, struct span span, int64_t below_id,
                          bool (*visit)(void *context, const struct job *owner, json_t *item),
                          void *context)
{
    sqlite3_stmt *row = sql_query(
        store,
        "SELECT id, uid, user, account, outcome, reason, body FROM reclaims"
        " WHERE id < ?2 AND time_s BETWEEN ?1 AND ?3"
        " AND id >= (SELECT min(id) FROM reclaims INDEXED BY reclaims_by_time WHERE time_s >= ?1)"
        " ORDER BY id DESC",
        SQL_ARGS(SQL_INT(span.from_ms / SECOND_MS), SQL_INT(below_id),
                 SQL_INT(span.to_ms / SECOND_MS)));

    while (sql_row(store, row)) {
        const struct job owner = { .uid = sqlite3_column_int64(row, 1),
                                   .user = (char *)sql_text(row, 2),
                                   .account = (char *)sql_text(row, 3) };
        json_t *item = json_loads(sql_text(row, 6), 0, NULL);
        bool wants_more = false;

        if (item) {
            json_put_int(item, "id", sqlite3_column_int64(row, 0));
            json_put_text(item, "outcome", sql_text(row, 4));
            json_put_text(item, "reason", sql_text(row, 5));
            wants_more = visit(context, &owner, item);
        } else {
            store_damaged(store, "audit record", sqlite3_column_int64(row, 0));
        }
        json_decref(item);
        if (!wants_more) {
            sqlite3_reset(row);
            break;
        }
    }
}

void reclaims_forget(struct store *store, int64_t run_id)
{
    sql_run(store, "DELETE FROM reclaims WHERE run = ?", SQL_ARGS(SQL_INT(run_id)));
    store_remove_docket(store, run_id);
}
