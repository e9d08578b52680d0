/* Prepared statements, with the store's sticky failure. */
#include <inttypes.h>

#include "store/internal.h"

static void fail(struct store *store)
{
    if (!store->failed)
        error_format(&store->cause, "%s: %s", store->path, sqlite3_errmsg(store->db));
    store->failed = true;
}

void store_damaged(struct store *store, const char *what, int64_t id)
{
    if (!store->failed)
        error_format(&store->cause, "%s is damaged: %s %" PRId64 " cannot be decoded", store->path,
                     what, id);
    store->failed = true;
}

static sqlite3_stmt *prepare(struct store *store, const char *sql)
{
    sqlite3_stmt *prepared;

    vec_each (statement, &store->statements) {
        if (statement->sql == sql)
            return statement->prepared;
    }
    if (sqlite3_prepare_v3(store->db, sql, -1, SQLITE_PREPARE_PERSISTENT, &prepared, NULL) !=
        SQLITE_OK) {
        fail(store);
        return NULL;
    }
    *vec_push(&store->statements) = (struct statement){ sql, prepared };
    return prepared;
}

static int bind(sqlite3_stmt *statement, int position, const struct sql_value *value)
{
    if (value->type == SQLITE_INTEGER)
        return sqlite3_bind_int64(statement, position, value->number);
    if (value->type == SQLITE_TEXT)
        return sqlite3_bind_text(statement, position, value->bytes, -1, SQLITE_STATIC);
    return sqlite3_bind_blob64(statement, position, value->bytes ? value->bytes : "", value->length,
                               SQLITE_STATIC);
}

sqlite3_stmt *sql_query(struct store *store, const char *sql, const struct sql_value *args)
{
    sqlite3_stmt *statement = NULL;

    if (store->owes_begin && !store->failed) {
        store->owes_begin = false;
        statement = prepare(store, "BEGIN");
        sql_row(store, statement);
    }
    statement = store->failed ? NULL : prepare(store, sql);
    for (int i = 0; statement && args && args[i].type; i++) {
        if (bind(statement, i + 1, &args[i]) != SQLITE_OK)
            fail(store);
    }
    return statement;
}

bool sql_row(struct store *store, sqlite3_stmt *statement)
{
    const int status = store->failed ? SQLITE_DONE : sqlite3_step(statement);

    if (status == SQLITE_ROW)
        return true;
    if (status != SQLITE_DONE)
        fail(store);
    sqlite3_reset(statement);
    return false;
}

int64_t sql_number(struct store *store, const char *sql, const struct sql_value *args)
{
    int64_t number = 0;

    for (sqlite3_stmt *row = sql_query(store, sql, args); sql_row(store, row);)
        number = sqlite3_column_int64(row, 0);
    return number;
}

int64_t sql_run(struct store *store, const char *sql, const struct sql_value *args)
{
    sql_number(store, sql, args);
    return store->failed ? 0 : sqlite3_changes(store->db);
}

int64_t sql_insert(struct store *store, const char *sql, const struct sql_value *args)
{
    return sql_run(store, sql, args) ? sqlite3_last_insert_rowid(store->db) : 0;
}

void sql_bytes(struct store *store, const char *sql, const struct sql_value *args, struct buf *out)
{
    buf_truncate(out, 0);
    for (sqlite3_stmt *row = sql_query(store, sql, args); sql_row(store, row);) {
        const struct wire bytes = sql_wire(row, 0);

        buf_truncate(out, 0);
        buf_append(out, bytes.at, bytes.left);
    }
}

const char *sql_text(sqlite3_stmt *row, int column)
{
    const unsigned char *text = sqlite3_column_text(row, column);

    return text ? (const char *)text : "";
}

struct wire sql_wire(sqlite3_stmt *row, int column)
{
    const void *data = sqlite3_column_blob(row, column);

    return wire_over(data, sqlite3_column_bytes(row, column));
}
