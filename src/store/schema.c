/* The tables, as a list of steps from one version to the next. A released step never changes. */
#include <inttypes.h>

#include "store/internal.h"

/* "SWET" */
#define APPLICATION_ID 0x53574554

#define CHUNK_TABLE(name) "CREATE TABLE " name " (id INTEGER PRIMARY KEY, body BLOB NOT NULL);"

#define DROP_BRIEF "DELETE FROM briefs WHERE end_s = OLD.end_s AND run = OLD.id;"
#define WANT_BRIEF "INSERT INTO briefs SELECT NEW.end_s, NEW.id, NULL WHERE NEW.end_s > 0;"

/* clang-format off */
static const char *const steps[STORE_VERSION] = {
    "CREATE TABLE meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID;"
    "CREATE TABLE tokens (name TEXT PRIMARY KEY, hash TEXT NOT NULL UNIQUE, role TEXT NOT NULL,"
    "  user TEXT NOT NULL, created_s INTEGER NOT NULL) WITHOUT ROWID;"

    "CREATE TABLE nodes (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE,"
    "  newest_ms INTEGER NOT NULL, compacted_ms INTEGER NOT NULL);"
    "CREATE TABLE gpus (id INTEGER PRIMARY KEY, uuid TEXT NOT NULL UNIQUE);"
    "CREATE TABLE placements (id INTEGER PRIMARY KEY, node INTEGER NOT NULL, gpu INTEGER NOT NULL,"
    "  nvml_index INTEGER NOT NULL, minor INTEGER NOT NULL, slurm_index INTEGER NOT NULL,"
    "  model TEXT NOT NULL, from_ms INTEGER NOT NULL, to_ms INTEGER NOT NULL);"

    "CREATE TABLE frames (id INTEGER PRIMARY KEY, node INTEGER NOT NULL,"
    "  from_ms INTEGER NOT NULL, to_ms INTEGER NOT NULL, body BLOB NOT NULL);"
    "CREATE TABLE received (stream INTEGER, first INTEGER, last INTEGER NOT NULL,"
    "  newest_ms INTEGER NOT NULL, PRIMARY KEY (stream, first)) WITHOUT ROWID;"

    CHUNK_TABLE("chunks_10s") CHUNK_TABLE("chunks_60s") CHUNK_TABLE("chunks_300s")
    CHUNK_TABLE("chunks_1h") CHUNK_TABLE("chunks_1d") CHUNK_TABLE("uses")

    "CREATE TABLE runs (id INTEGER PRIMARY KEY AUTOINCREMENT, job_id INTEGER NOT NULL,"
    "  submit_s INTEGER NOT NULL, cluster TEXT NOT NULL, family INTEGER NOT NULL,"
    "  end_s INTEGER NOT NULL, listed INTEGER NOT NULL, judged INTEGER NOT NULL DEFAULT 0,"
    "  sealed_ms INTEGER NOT NULL, body BLOB NOT NULL, summary BLOB,"
    "  UNIQUE (job_id, submit_s, cluster));"
    "CREATE INDEX runs_by_family ON runs (family) WHERE family > 0;"
    "CREATE INDEX runs_by_end ON runs (end_s);"
    "CREATE INDEX runs_by_seal ON runs (sealed_ms) WHERE sealed_ms > 0;"
    "CREATE INDEX runs_open ON runs (id) WHERE listed OR NOT judged;"
    "CREATE TABLE run_nodes (node TEXT, end_s INTEGER, run INTEGER,"
    "  PRIMARY KEY (node, end_s, run)) WITHOUT ROWID;"
    "CREATE INDEX run_nodes_by_run ON run_nodes (run);"
    "CREATE TABLE checkpoints (run INTEGER NOT NULL, time_ms INTEGER NOT NULL, body BLOB NOT NULL,"
    "  UNIQUE (run, time_ms));"
    "CREATE TABLE edges (period INTEGER NOT NULL, time_ms INTEGER NOT NULL, run INTEGER NOT NULL,"
    "  domain INTEGER NOT NULL, subject INTEGER NOT NULL, body BLOB NOT NULL,"
    "  UNIQUE (period, time_ms, run, domain, subject));",

    "ALTER TABLE placements ADD COLUMN details BLOB;"
    "CREATE TABLE tenants (id INTEGER PRIMARY KEY AUTOINCREMENT, node INTEGER NOT NULL,"
    "  job_id INTEGER NOT NULL, sluid TEXT NOT NULL, until_ms INTEGER NOT NULL,"
    "  UNIQUE (node, job_id, sluid));"
    "CREATE INDEX tenants_by_end ON tenants (until_ms);"
    "CREATE TABLE events (id INTEGER PRIMARY KEY, node INTEGER NOT NULL,"
    "  first_ms INTEGER NOT NULL, last_ms INTEGER NOT NULL, body BLOB NOT NULL);"
    "CREATE INDEX events_by_node ON events (node, last_ms);"
    "CREATE INDEX events_by_end ON events (last_ms);"
    "CREATE TABLE marks (node INTEGER, origin INTEGER, position INTEGER NOT NULL,"
    "  last_ms INTEGER NOT NULL, PRIMARY KEY (node, origin)) WITHOUT ROWID;",

    "CREATE TABLE intervals (run INTEGER NOT NULL, time_ms INTEGER NOT NULL,"
    "  from_ms INTEGER NOT NULL, to_ms INTEGER NOT NULL, body BLOB NOT NULL);"
    "CREATE INDEX intervals_by_run ON intervals (run, to_ms);"
    "CREATE TABLE eras (id INTEGER PRIMARY KEY, from_ms INTEGER NOT NULL, to_ms INTEGER NOT NULL,"
    "  node TEXT NOT NULL, gpu_count INTEGER NOT NULL, gpu_type TEXT NOT NULL,"
    "  partitions TEXT NOT NULL, down INTEGER NOT NULL);"
    "CREATE INDEX eras_by_end ON eras (to_ms);"
    "CREATE TABLE spells (id INTEGER PRIMARY KEY, kind INTEGER NOT NULL, name TEXT NOT NULL,"
    "  slurm_index INTEGER NOT NULL, from_ms INTEGER NOT NULL, to_ms INTEGER NOT NULL);"
    "CREATE INDEX spells_by_topic ON spells (kind, name, slurm_index, to_ms);"
    "CREATE INDEX spells_by_end ON spells (to_ms);",

    "CREATE TABLE dockets (run INTEGER PRIMARY KEY, body BLOB NOT NULL);"
    "CREATE TABLE reclaims (id INTEGER PRIMARY KEY AUTOINCREMENT, run INTEGER NOT NULL,"
    "  time_s INTEGER NOT NULL, uid INTEGER NOT NULL, user TEXT NOT NULL, account TEXT NOT NULL,"
    "  action TEXT NOT NULL, outcome TEXT NOT NULL, reason TEXT NOT NULL, body TEXT NOT NULL);"
    "CREATE INDEX reclaims_by_run ON reclaims (run);"
    "CREATE INDEX reclaims_by_time ON reclaims (time_s);"

    "CREATE TABLE logins (id INTEGER PRIMARY KEY, hash TEXT NOT NULL UNIQUE, kind INTEGER NOT NULL,"
    "  token TEXT NOT NULL, uid INTEGER NOT NULL, user TEXT NOT NULL, created_ms INTEGER NOT NULL);"
    "CREATE INDEX logins_by_maker ON logins (token, uid, kind);"
    "ALTER TABLE tokens ADD COLUMN secret_id TEXT NOT NULL DEFAULT '';"

    "CREATE TABLE briefs (end_s INTEGER, run INTEGER, body BLOB, PRIMARY KEY (end_s, run))"
    "  WITHOUT ROWID;"
    "CREATE INDEX briefs_wanted ON briefs (run) WHERE body IS NULL;"
    "INSERT INTO briefs SELECT end_s, id, NULL FROM runs WHERE end_s > 0;"
    "CREATE TRIGGER run_added AFTER INSERT ON runs BEGIN " WANT_BRIEF " END;"
    "CREATE TRIGGER run_changed AFTER UPDATE OF end_s, judged, body, summary ON runs"
    "  BEGIN " DROP_BRIEF WANT_BRIEF " END;"
    "CREATE TRIGGER run_deleted AFTER DELETE ON runs BEGIN " DROP_BRIEF " END;"

    "CREATE TABLE sheaves (id INTEGER PRIMARY KEY, node INTEGER NOT NULL,"
    "  from_ms INTEGER NOT NULL, to_ms INTEGER NOT NULL, body BLOB NOT NULL);"

    CHUNK_TABLE("receipts_10s") CHUNK_TABLE("receipts_60s") CHUNK_TABLE("receipts_300s")
    CHUNK_TABLE("receipts_1h") CHUNK_TABLE("receipts_1d")
    "CREATE INDEX placements_by_gpu ON placements (gpu);"
    "CREATE TABLE cursors (destination INTEGER, node INTEGER, done_ms INTEGER NOT NULL,"
    "  sending_ms INTEGER NOT NULL, PRIMARY KEY (destination, node)) WITHOUT ROWID;"

    "CREATE TABLE alert_rules (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE,"
    "  body BLOB NOT NULL);"
    "CREATE TABLE sentries (rule INTEGER PRIMARY KEY, body BLOB NOT NULL);"
    "CREATE TABLE alerts (id INTEGER PRIMARY KEY, rule TEXT NOT NULL, user TEXT NOT NULL,"
    "  account TEXT NOT NULL, fired_s INTEGER NOT NULL, resolved_s INTEGER NOT NULL,"
    "  body TEXT NOT NULL);"
    "CREATE INDEX alerts_by_end ON alerts (resolved_s);"

    "CREATE TABLE totals (period INTEGER, time_ms INTEGER, jobs_ms INTEGER NOT NULL,"
    "  nodes_ms INTEGER NOT NULL, running INTEGER NOT NULL, pending INTEGER NOT NULL,"
    "  cpus_allocated INTEGER NOT NULL, cpu_count INTEGER NOT NULL,"
    "  gpus_allocated INTEGER NOT NULL, gpu_count INTEGER NOT NULL,"
    "  PRIMARY KEY (period, time_ms)) WITHOUT ROWID;"

    "CREATE TABLE deliveries (id INTEGER PRIMARY KEY AUTOINCREMENT, lane INTEGER NOT NULL,"
    "  key TEXT NOT NULL, channel TEXT NOT NULL, user TEXT NOT NULL, rule TEXT NOT NULL,"
    "  kind TEXT NOT NULL, summary TEXT NOT NULL, created_ms INTEGER NOT NULL,"
    "  bytes INTEGER NOT NULL, status INTEGER NOT NULL DEFAULT 0,"
    "  attempts INTEGER NOT NULL DEFAULT 0, due_ms INTEGER, finished_ms INTEGER,"
    "  recipients TEXT NOT NULL DEFAULT '', error TEXT NOT NULL DEFAULT '');"
    "CREATE INDEX deliveries_by_lane ON deliveries (status, lane, id, bytes);"
    "CREATE INDEX deliveries_by_turn ON deliveries (due_ms) WHERE due_ms IS NOT NULL;"
    "CREATE INDEX deliveries_by_end ON deliveries (finished_ms) WHERE finished_ms IS NOT NULL;"
    "CREATE TABLE echoes (lane INTEGER NOT NULL, alert INTEGER NOT NULL, channel TEXT NOT NULL,"
    "  body TEXT NOT NULL, UNIQUE (lane, alert));"
    "CREATE TABLE letters (id INTEGER PRIMARY KEY, channel TEXT NOT NULL,"
    "  mail_user TEXT NOT NULL, echoes TEXT NOT NULL,"
    "  message TEXT NOT NULL);",

    /* No table changes, but chunks are written in a layout that earlier releases cannot read. */
    "",
};
/* clang-format on */

static int execute(struct store *store, const char *sql, struct error *err)
{
    if (sqlite3_exec(store->db, sql, NULL, NULL, NULL) == SQLITE_OK)
        return 0;
    return error_set(err, "cannot set up %s: %s", store->path, sqlite3_errmsg(store->db));
}

int64_t schema_version(struct store *store, struct error *err)
{
    const int64_t version = sql_number(store, "PRAGMA user_version", NULL);
    const int64_t application = sql_number(store, "PRAGMA application_id", NULL);
    const bool empty = !sql_number(store, "SELECT count(*) FROM sqlite_master", NULL);

    if (store->failed)
        return error_set(err, "cannot open %s", store->cause.message);
    if (empty ? version != 0 : application != APPLICATION_ID || version < 1)
        return error_set(err, "%s is not a sweat store", store->path);
    if (version > STORE_VERSION)
        return error_set(err,
                         "%s has store version %" PRId64 ", and this release reads up to %d; "
                         "run a newer sweat-hub",
                         store->path, version, STORE_VERSION);
    return version;
}

int schema_prepare(struct store *store, struct error *err)
{
    const int64_t version = schema_version(store, err);
    int result = 0;

    if (version < 0)
        return -1;
    /* An acknowledged frame must survive a power cut, so every commit is synced. */
    if (execute(store,
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                "PRAGMA cache_size = -6144; PRAGMA journal_size_limit = 16777216;"
                "PRAGMA secure_delete = OFF; PRAGMA temp_store = MEMORY",
                err) < 0)
        return -1;
    for (int64_t step = version; result == 0 && step < STORE_VERSION; step++) {
        char *sql = xasprintf("BEGIN; %s PRAGMA application_id = %d;"
                              "PRAGMA user_version = %" PRId64 "; COMMIT",
                              steps[step], APPLICATION_ID, step + 1);

        result = execute(store, sql, err);
        free(sql);
    }
    return result;
}
