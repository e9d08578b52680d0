#include "store/cursors.h"

#include "store/internal.h"

struct cursor *cursors_at(struct cursors *cursors, int64_t node_id)
{
    while (cursors->count <= (size_t)node_id)
        *vec_push(cursors) = (struct cursor){ 0 };
    return &cursors->items[node_id];
}

void store_load_cursors(struct store *store, enum destination destination, struct cursors *cursors)
{
    sqlite3_stmt *row =
        sql_query(store, "SELECT node, done_ms, sending_ms FROM cursors WHERE destination = ?",
                  SQL_ARGS(SQL_INT(destination)));

    cursors->count = 0;
    while (sql_row(store, row))
        *cursors_at(cursors, sqlite3_column_int64(row, 0)) =
            (struct cursor){ sqlite3_column_int64(row, 1), sqlite3_column_int64(row, 2), false };
}

void store_save_cursor(struct store *store, enum destination destination, int64_t node_id,
                       const struct cursor *cursor)
{
    sql_run(store, "INSERT OR REPLACE INTO cursors VALUES (?, ?, ?, ?)",
            SQL_ARGS(SQL_INT(destination), SQL_INT(node_id), SQL_INT(cursor->done_ms),
                     SQL_INT(cursor->sending_ms)));
}
