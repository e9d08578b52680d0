#include "store/deliveries.h"

#include "store/internal.h"

int64_t store_post_letter(struct store *store, const struct letter *letter, int64_t now_ms)
{
    struct buf message = { 0 };
    int64_t id;

    json_write(&message, letter->message, JSON_COMPACT);
    id = sql_insert(store,
                    "INSERT INTO deliveries (channel, user, mail_user, created_ms, message)"
                    " VALUES (?, ?, ?, ?, ?)",
                    SQL_ARGS(SQL_TEXT(letter->channel), SQL_TEXT(letter->user),
                             SQL_TEXT(letter->mail_user), SQL_INT(now_ms), SQL_TEXT(message.data)));
    buf_free(&message);
    return id;
}
