#include "store/events.h"

#include "base/number.h"
#include "store/internal.h"

#define RECORD_EVENT 1
#define ROWS_PER_STEP 1000

/* How many of a node's latest events a new one is compared with. */
#define FOLD_CANDIDATES 256

#define SELECT_EVENTS "SELECT e.id, name, body FROM events e CROSS JOIN nodes n ON n.id = node "

static void decode(struct store *store, sqlite3_stmt *row, struct stored_event *stored)
{
    struct wire in = sql_wire(row, 2);
    struct wire body;
    uint64_t type;

    *stored = (struct stored_event){ sqlite3_column_int64(row, 0),
                                     .node = store_node(store, sql_text(row, 1)) };
    while (wire_record(&in, &type, &body))
        fields_decode(&in, body, event_fields, &stored->event);
    if (in.failed)
        store_damaged(store, "event", stored->id);
}

void store_find_recent_events(struct store *store, const struct store_node *node, int64_t since_ms,
                              int64_t limit, struct stored_events *events)
{
    sqlite3_stmt *row = sql_query(
        store, SELECT_EVENTS "WHERE node = ? AND last_ms >= ? ORDER BY last_ms DESC LIMIT ?",
        SQL_ARGS(SQL_INT(node->id), SQL_INT(since_ms), SQL_INT(limit)));

    while (sql_row(store, row))
        decode(store, row, vec_push(events));
}

void store_find_events(struct store *store, const struct store_node *node, struct span span,
                       struct event_cursor after, int64_t limit, struct stored_events *events)
{
    sqlite3_stmt *row = sql_query(
        store,
        SELECT_EVENTS "WHERE node = ? AND last_ms >= ? AND first_ms < ?"
                      " AND (first_ms, e.id) > (?, ?) ORDER BY first_ms, e.id LIMIT ?",
        SQL_ARGS(SQL_INT(node->id), SQL_INT(max64(span.from_ms, after.first_ms)),
                 SQL_INT(span.to_ms), SQL_INT(after.first_ms), SQL_INT(after.id), SQL_INT(limit)));

    while (sql_row(store, row))
        decode(store, row, vec_push(events));
}

void store_visit_events(struct store *store, struct span span, struct event_cursor after,
                        bool (*visit)(void *context, const struct stored_event *stored),
                        void *context)
{
    sqlite3_stmt *row =
        sql_query(store,
                  SELECT_EVENTS "WHERE last_ms >= ? AND first_ms < ? AND (first_ms, e.id) > (?, ?)"
                                " ORDER BY first_ms, e.id",
                  SQL_ARGS(SQL_INT(max64(span.from_ms, after.first_ms)), SQL_INT(span.to_ms),
                           SQL_INT(after.first_ms), SQL_INT(after.id)));

    while (sql_row(store, row)) {
        struct stored_event stored;

        decode(store, row, &stored);
        if (!visit(context, &stored)) {
            sqlite3_reset(row);
            return;
        }
    }
}

/* A new event has the id 0. */
static void save(struct store *store, const struct stored_event *stored)
{
    struct buf body = { 0 };

    fields_put_record(&body, RECORD_EVENT, event_fields, &stored->event);
    sql_run(store, "INSERT OR REPLACE INTO events VALUES (nullif(?, 0), ?, ?, ?, ?)",
            SQL_ARGS(SQL_INT(stored->id), SQL_INT(stored->node->id),
                     SQL_INT(stored->event.first_ms), SQL_INT(stored->event.last_ms),
                     SQL_BLOB(body.data, body.length)));
    buf_free(&body);
}

static void add(struct store *store, const struct store_node *node, const struct event *event)
{
    struct stored_event fresh = { 0, node, *event };
    const struct stored_event *target = &fresh;
    struct stored_events recent = { 0 };
    size_t others = 0;

    store_find_recent_events(store, node, event->first_ms - event_fold_gap_ms(event->kind),
                             FOLD_CANDIDATES, &recent);
    vec_each (stored, &recent) {
        if (target == &fresh && event_fold(&stored->event, event))
            target = stored;
        others += event_is_near(&stored->event, event);
    }
    /* A storm too slow to show within one frame. */
    if (target == &fresh && others >= EVENT_FEW_PROCESSES)
        event_forget_process(&fresh.event);
    save(store, target);
    vec_free(&recent);
}

void store_add_events(struct store *store, const struct store_node *node,
                      const struct events *events)
{
    vec_each (event, events) {
        const int64_t reported =
            sql_number(store, "SELECT position FROM marks WHERE node = ? AND origin = ?",
                       SQL_ARGS(SQL_INT(node->id), SQL_INT(event->origin)));
        struct event news = *event;

        /* Of a storm that was read again and has gone on since, one line is sure to be new. */
        if (reported && event->first_position <= reported) {
            news.first_ms = news.last_ms;
            news.lines = 1;
        }
        if (!reported || event->last_position > reported)
            add(store, node, &news);
    }
    /* Only now, since the lines of one frame's events lie among each other. */
    vec_each (event, events) {
        if (event->origin)
            sql_run(store,
                    "INSERT INTO marks VALUES (?1, ?2, ?3, ?4) ON CONFLICT (node, origin)"
                    " DO UPDATE SET position = max(position, ?3), last_ms = max(last_ms, ?4)",
                    SQL_ARGS(SQL_INT(node->id), SQL_INT(event->origin),
                             SQL_INT(event->last_position), SQL_INT(event->last_ms)));
    }
}

bool events_expire(struct store *store, int64_t before_ms)
{
    const bool any =
        sql_run(store,
                "DELETE FROM events WHERE id IN (SELECT id FROM events WHERE last_ms < ? LIMIT ?)",
                SQL_ARGS(SQL_INT(before_ms), SQL_INT(ROWS_PER_STEP))) > 0;

    /* A mark is as old as the last event that it stands for. */
    if (any)
        sql_run(store, "DELETE FROM marks WHERE last_ms < ?", SQL_ARGS(SQL_INT(before_ms)));
    return any;
}
