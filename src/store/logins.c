#include "store/logins.h"

#include "base/text.h"
#include "store/internal.h"

void store_add_login(struct store *store, const struct login *login, const char *hash, int64_t most)
{
    sql_run(store, "INSERT INTO logins VALUES (NULL, ?, ?, ?, ?, ?, ?)",
            SQL_ARGS(SQL_TEXT(hash), SQL_INT(login->kind), SQL_TEXT(login->token),
                     SQL_INT(login->uid), SQL_TEXT(login->user), SQL_INT(login->created_ms)));
    sql_run(
        store,
        "DELETE FROM logins WHERE id IN (SELECT id FROM logins"
        " WHERE token = ? AND uid = ? AND kind = ? ORDER BY id DESC LIMIT -1 OFFSET ?)",
        SQL_ARGS(SQL_TEXT(login->token), SQL_INT(login->uid), SQL_INT(login->kind), SQL_INT(most)));
}

bool store_find_login(struct store *store, enum login_kind kind, const char *hash,
                      struct login *login)
{
    sqlite3_stmt *row = sql_query(
        store, "SELECT token, uid, user, created_ms FROM logins WHERE hash = ? AND kind = ?",
        SQL_ARGS(SQL_TEXT(hash), SQL_INT(kind)));
    bool found = false;

    for (; sql_row(store, row); found = true) {
        login->kind = kind;
        text_copy(login->token, sizeof(login->token), sql_text(row, 0));
        login->uid = sqlite3_column_int64(row, 1);
        text_copy(login->user, sizeof(login->user), sql_text(row, 2));
        login->created_ms = sqlite3_column_int64(row, 3);
    }
    return found;
}

void store_remove_login(struct store *store, enum login_kind kind, const char *hash)
{
    sql_run(store, "DELETE FROM logins WHERE hash = ? AND kind = ?",
            SQL_ARGS(SQL_TEXT(hash), SQL_INT(kind)));
}

void store_expire_logins(struct store *store, enum login_kind kind, int64_t before_ms)
{
    sql_run(store, "DELETE FROM logins WHERE kind = ? AND created_ms < ?",
            SQL_ARGS(SQL_INT(kind), SQL_INT(before_ms)));
}
