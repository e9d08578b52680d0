#include "store/store.h"

#include <errno.h>
#include <linux/magic.h>
#include <math.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "store/internal.h"

#define CIFS_MAGIC 0xff534d42
#define SMB2_MAGIC 0xfe534d42

/* How many of SQLite's instructions a reader runs before it looks for an interruption. */
#define CHECK_EVERY 1000

static int check_file_system(const char *dir, struct error *err)
{
    struct statfs status;
    uint32_t type;

    if (statfs(dir, &status) < 0)
        return error_set(err, "cannot use %s: %s", dir, strerror(errno));
    type = (uint32_t)status.f_type;
    if (type == NFS_SUPER_MAGIC || type == CIFS_MAGIC || type == SMB2_MAGIC)
        return error_set(err,
                         "%s is on a network file system, where SQLite's log is not safe; "
                         "choose a local folder with --data",
                         dir);
    return 0;
}

struct store *store_open(const char *dir, struct error *err)
{
    struct store *store = xcalloc(1, sizeof(*store));
    int result = check_file_system(dir, err);

    store->path = xasprintf("%s/sweat.db", dir);
    if (result == 0 &&
        sqlite3_open_v2(store->path, &store->db,
                        SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX,
                        NULL) != SQLITE_OK)
        result = error_set(err, "cannot open %s: %s", store->path, sqlite3_errmsg(store->db));
    if (result == 0) {
        sqlite3_busy_timeout(store->db, 2000);
        result = schema_prepare(store, err);
    }
    if (result == 0) {
        store_begin(store);
        result = store_end(store, err);
    }
    if (result < 0) {
        store_close(store);
        return NULL;
    }
    return store;
}

static int is_interrupted(void *reader)
{
    return ((struct store *)reader)->is_interrupted;
}

struct store *store_open_reader(struct store *store, struct error *err)
{
    struct store *reader = xcalloc(1, sizeof(*reader));

    reader->path = xstrdup(store->path);
    reader->is_reader = true;
    reader->recall = store->recall;
    if (sqlite3_open_v2(reader->path, &reader->db, SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX,
                        NULL) != SQLITE_OK) {
        error_format(err, "cannot open %s: %s", reader->path, sqlite3_errmsg(reader->db));
        store_close(reader);
        return NULL;
    }
    sqlite3_busy_timeout(reader->db, 2000);
    sqlite3_progress_handler(reader->db, CHECK_EVERY, is_interrupted, reader);
    /* Or the log could never start over, while one reader follows another. */
    sqlite3_wal_checkpoint(store->db, NULL);
    inventory_copy_placements(reader, store);
    sql_run(reader, "PRAGMA temp_store = MEMORY", NULL);
    sql_run(reader, "BEGIN", NULL);
    /* The first read settles what it sees. */
    reader->final_ms = store_get_number(reader, "final_ms");
    reader->moved_before_ms = store_get_number(reader, "moved_before_ms");
    return reader;
}

void store_interrupt(struct store *reader)
{
    reader->is_interrupted = true;
}

void store_close(struct store *store)
{
    if (!store)
        return;
    vec_each (statement, &store->statements)
        sqlite3_finalize(statement->prepared);
    vec_free(&store->statements);
    sqlite3_close(store->db);
    inventory_free(store);
    map_free(&store->tokens_by_hash, free);
    frame_free(&store->scratch);
    buf_free(&store->scratch_bytes);
    vec_free(&store->scratch_records);
    free(store->path);
    free(store);
}

void store_begin(struct store *store)
{
    store->owes_begin = true;
    store->lacks_readings = false;
    if (store->loaded)
        return;
    map_free(&store->tokens_by_hash, free);
    inventory_free(store);
    inventory_load(store);
    frames_load(store);
    store->final_ms = store_get_number(store, "final_ms");
    store->moved_before_ms = store_get_number(store, "moved_before_ms");
    store->loaded = true;
}

int store_end(struct store *store, struct error *err)
{
    if (!store->owes_begin)
        sql_run(store, "COMMIT", NULL);
    store->owes_begin = false;
    if (!store->failed)
        return 0;
    *err = store->cause;
    vec_each (statement, &store->statements)
        sqlite3_reset(statement->prepared);
    sqlite3_exec(store->db, "ROLLBACK", NULL, NULL, NULL);
    store->failed = store->loaded = false;
    return -1;
}

bool store_failed(const struct store *store)
{
    return store->failed;
}

double store_size_bytes(const struct store *store)
{
    char *log_path = xasprintf("%s-wal", store->path);
    struct stat file;
    double bytes = stat(store->path, &file) == 0 ? (double)file.st_size : NAN;

    if (stat(log_path, &file) == 0)
        bytes += (double)file.st_size;
    free(log_path);
    return bytes;
}

static const char select_value[] = "SELECT value FROM meta WHERE key = ?";

/* Writing what is there already would still cost a sync. */
static const char put_value[] = "INSERT INTO meta VALUES (?1, ?2)"
                                " ON CONFLICT (key) DO UPDATE SET value = ?2 WHERE value != ?2";

int64_t store_get_number(struct store *store, const char *key)
{
    return sql_number(store, select_value, SQL_ARGS(SQL_TEXT(key)));
}

void store_set_number(struct store *store, const char *key, int64_t value)
{
    sql_run(store, put_value, SQL_ARGS(SQL_TEXT(key), SQL_INT(value)));
}

void store_get_bytes(struct store *store, const char *key, struct buf *value)
{
    sql_bytes(store, select_value, SQL_ARGS(SQL_TEXT(key)), value);
}

void store_set_bytes(struct store *store, const char *key, const struct buf *value)
{
    sql_run(store, put_value, SQL_ARGS(SQL_TEXT(key), SQL_BLOB(value->data, value->length)));
}
