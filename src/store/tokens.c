#include "store/tokens.h"

#include "base/text.h"
#include "store/internal.h"

#define SELECT_TOKENS "SELECT name, role, user, created_s, secret_id FROM tokens "

bool store_add_token(struct store *store, const struct token *token, const char *hash)
{
    return sql_run(store, "INSERT OR IGNORE INTO tokens VALUES (?, ?, ?, ?, ?, ?)",
                   SQL_ARGS(SQL_TEXT(token->name), SQL_TEXT(hash), SQL_TEXT(role_name(token->role)),
                            SQL_TEXT(token->user), SQL_INT(token->created_s),
                            SQL_TEXT(token->secret_id))) > 0;
}

bool store_remove_token(struct store *store, const char *name)
{
    map_free(&store->tokens_by_hash, free);
    sql_run(store, "DELETE FROM logins WHERE token = ? AND token != ''", SQL_ARGS(SQL_TEXT(name)));
    return sql_run(store, "DELETE FROM tokens WHERE name = ?", SQL_ARGS(SQL_TEXT(name))) > 0;
}

static void read_token(sqlite3_stmt *row, struct token *token)
{
    text_copy(token->name, sizeof(token->name), sql_text(row, 0));
    token->role = role_named(sql_text(row, 1));
    text_copy(token->user, sizeof(token->user), sql_text(row, 2));
    token->created_s = sqlite3_column_int64(row, 3);
    text_copy(token->secret_id, sizeof(token->secret_id), sql_text(row, 4));
}

static bool read_only_row(struct store *store, sqlite3_stmt *row, struct token *token)
{
    bool found = false;

    for (; sql_row(store, row); found = true)
        read_token(row, token);
    return found;
}

/* Every push asks, and reading the table would take locks. */
bool store_find_token(struct store *store, const char *hash, struct token *token)
{
    struct token *known = map_get(&store->tokens_by_hash, hash);

    if (known) {
        *token = *known;
        return true;
    }
    if (!read_only_row(store,
                       sql_query(store, SELECT_TOKENS "WHERE hash = ?", SQL_ARGS(SQL_TEXT(hash))),
                       token))
        return false;
    known = xcalloc(1, sizeof(*known));
    *known = *token;
    map_put(&store->tokens_by_hash, hash, known);
    return true;
}

bool store_find_token_named(struct store *store, const char *name, struct token *token)
{
    return read_only_row(
        store, sql_query(store, SELECT_TOKENS "WHERE name = ?", SQL_ARGS(SQL_TEXT(name))), token);
}

void store_list_tokens(struct store *store, const char *after, int64_t limit, struct tokens *tokens)
{
    sqlite3_stmt *row = sql_query(store, SELECT_TOKENS "WHERE name > ? ORDER BY name LIMIT ?",
                                  SQL_ARGS(SQL_TEXT(after), SQL_INT(limit)));

    while (sql_row(store, row))
        read_token(row, vec_push(tokens));
}
