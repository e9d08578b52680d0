#include "store/copy.h"

#include "base/text.h"
#include "store/waiting.h"

/* NULL unless it is a store that this release can read. Its one unit of work has begun. */
static struct store *open_file(const char *path, struct error *err)
{
    struct store *store = xcalloc(1, sizeof(*store));
    int64_t version = -1;

    store->path = xstrdup(path);
    if (sqlite3_open_v2(path, &store->db, SQLITE_OPEN_READONLY, NULL) != SQLITE_OK) {
        error_format(err, "cannot open %s: %s", path, strerror(sqlite3_system_errno(store->db)));
    } else {
        sqlite3_busy_timeout(store->db, 10000);
        sql_run(store, "BEGIN", NULL);
        version = schema_version(store, err);
    }
    if (version == 0)
        error_format(err, "%s is empty", path);
    if (version > 0)
        return store;
    store_close(store);
    return NULL;
}

int store_copy(const char *from, const char *to, struct error *err)
{
    struct store *store = open_file(from, err);
    sqlite3_backup *backup = NULL;
    sqlite3 *copy = NULL;
    int status;

    if (!store)
        return -1;
    if (sqlite3_open(to, &copy) == SQLITE_OK &&
        sqlite3_exec(copy, "PRAGMA journal_mode = OFF", NULL, NULL, NULL) == SQLITE_OK)
        backup = sqlite3_backup_init(copy, "main", store->db, "main");
    status = backup ? sqlite3_backup_step(backup, -1) : sqlite3_errcode(copy);
    sqlite3_backup_finish(backup);
    /* Then it is one file, which can be read where nothing can be written. */
    if (status == SQLITE_DONE)
        status = sqlite3_exec(copy, "PRAGMA journal_mode = DELETE", NULL, NULL, NULL);
    sqlite3_close(copy);
    store_close(store);
    return status == SQLITE_OK
               ? 0
               : error_set(err, "cannot copy %s to %s: %s", from, to, sqlite3_errstr(status));
}

static void check_structure(struct store *store)
{
    sqlite3_stmt *row = sql_query(store, "PRAGMA integrity_check(1)", NULL);

    while (sql_row(store, row)) {
        const char *last_line = strrchr(sql_text(row, 0), '\n');

        if (text_equal(sql_text(row, 0), "ok"))
            continue;
        error_format(&store->cause, "%s is damaged: %s", store->path,
                     last_line ? last_line + 1 : sql_text(row, 0));
        store->failed = true;
    }
}

static bool is_sound_frame(struct wire body)
{
    struct error ignored;

    return codec_check((const char *)body.at, body.left, body.left, &ignored);
}

static void check_bodies(struct store *store, const char *sql, const char *what,
                         bool (*is_sound)(struct wire body))
{
    for (sqlite3_stmt *row = sql_query(store, sql, NULL); sql_row(store, row);) {
        if (!is_sound(sql_wire(row, 1)))
            store_damaged(store, what, sqlite3_column_int64(row, 0));
    }
}

static void check_chunks(struct store *store, enum period period)
{
    sqlite3_stmt *row = sql_query(store, chunk_tables[period].range,
                                  SQL_ARGS(SQL_INT(0), SQL_INT(INT64_MAX), SQL_INT(-1)));
    struct chunk chunk;

    while (sql_row(store, row)) {
        const int64_t id = sqlite3_column_int64(row, 0);

        if (!chunk_decode(sql_wire(row, 1), chunk_key_of(period, id), &chunk))
            store_damaged(store, "chunk", id);
    }
}

static void check_runs(struct store *store)
{
    sqlite3_stmt *row = sql_query(store, "SELECT id, body, judged, summary FROM runs", NULL);

    while (sql_row(store, row)) {
        struct stored_runs runs = { 0 };

        if (!runs_decode(row, vec_push(&runs)))
            store_damaged(store, "run", sqlite3_column_int64(row, 0));
        stored_runs_free(&runs);
    }
}

int store_check(const char *path, struct error *err)
{
    struct store *store = open_file(path, err);
    int result;

    if (!store)
        return -1;
    check_structure(store);
    check_bodies(store, "SELECT id, body FROM frames", "frame", is_sound_frame);
    if (sql_number(store, "SELECT count(*) FROM sqlite_master WHERE name = 'sheaves'", NULL))
        check_bodies(store, "SELECT id, body FROM sheaves", "sheaf", sheaves_is_sound);
    for (enum period period = 0; period < PERIOD_COUNT; period++)
        check_chunks(store, period);
    check_runs(store);
    result = store_end(store, err);
    store_close(store);
    return result;
}
