/* Shared by the files of the store, and by nothing else. */
#pragma once

#include <sqlite3.h>
#include <stdatomic.h>

#include "base/map.h"
#include "model/codec.h"
#include "store/chunk.h"
#include "store/runs.h"

struct statement {
    const char *sql;
    sqlite3_stmt *prepared;
};

struct store {
    sqlite3 *db;
    char *path;
    bool failed;
    bool owes_begin; /* a turn that only reads memory needs no transaction */
    atomic_bool is_interrupted;
    struct error cause;
    struct {
        VEC_MEMBERS(struct statement);
    } statements;

    /* What follows mirrors the tables, and is read again after a rollback. */
    bool loaded;
    struct store_nodes nodes;
    struct map nodes_by_name;
    struct map gpus_by_uuid;
    int64_t final_ms; /* history before this has lost, or is losing, its finest data */

    int64_t moved_before_ms; /* no series that ends later has been moved; 0 if none has */

    struct recall *recall; /* NULL unless there is somewhere to get moved series from */
    bool is_reader;
    bool lacks_readings;

    struct map tokens_by_hash; /* those that have been asked for */

    struct frame scratch;
    struct buf scratch_bytes;
    struct sample_records scratch_records;
    size_t compaction_cursor;
    int64_t letters_posted;
    int64_t revised_ms; /* see store_take_revised_ms */
};

struct sql_value {
    int type; /* SQLite's; 0 ends a list */
    int64_t number;
    const void *bytes;
    size_t length;
};

/* clang-format off */
#define SQL_INT(value) { SQLITE_INTEGER, (value), NULL, 0 }
#define SQL_TEXT(text) { SQLITE_TEXT, 0, (text), 0 }
#define SQL_BLOB(data, length) { SQLITE_BLOB, 0, (data), (length) }
#define SQL_ARGS(...) (const struct sql_value[]){ __VA_ARGS__, { 0 } }
/* clang-format on */

/* sql must be a literal: its address finds the prepared statement. args may be NULL, and are
 * borrowed until the last row. Read every row. */
sqlite3_stmt *sql_query(struct store *store, const char *sql, const struct sql_value *args);
bool sql_row(struct store *store, sqlite3_stmt *statement);

/* Returns how many rows it changed. */
int64_t sql_run(struct store *store, const char *sql, const struct sql_value *args);

/* Returns the new row's id. */
int64_t sql_insert(struct store *store, const char *sql, const struct sql_value *args);

/* The first column of the last row; 0 or empty with none. */
int64_t sql_number(struct store *store, const char *sql, const struct sql_value *args);
void sql_bytes(struct store *store, const char *sql, const struct sql_value *args, struct buf *out);

/* A column, borrowed until the next row. */
const char *sql_text(sqlite3_stmt *row, int column);
struct wire sql_wire(sqlite3_stmt *row, int column);

/* Fails the unit of work because a stored value cannot be decoded. */
void store_damaged(struct store *store, const char *what, int64_t id);

/* 0 for an empty file. Fails unless this release can read it. */
int64_t schema_version(struct store *store, struct error *err);
int schema_prepare(struct store *store, struct error *err);

void inventory_load(struct store *store);
void inventory_copy_placements(struct store *to, const struct store *from);
void inventory_free(struct store *store);

/* Brings the frame's node and GPUs up to date, adding them if they are new. */
struct store_node *inventory_note(struct store *store, const struct frame *frame);
void inventory_save(struct store *store, const struct store_node *node);

/* 0 if it has never been seen. */
int64_t inventory_gpu_id(const struct store *store, const char *uuid);

/* Likewise, and quicker, for the GPU at a position in a frame of the node's. */
int64_t inventory_id_in_frame(const struct store *store, const struct store_node *node,
                              const struct frame *frame, int64_t position);

/* The id of a job's cgroup on a node, which is added if need be, as seen up to a time. */
int64_t tenants_note(struct store *store, const struct store_node *node, const struct owner *owner,
                     int64_t until_ms);

/* 0 if none of its frames has been compacted. */
int64_t tenants_find(struct store *store, const struct store_node *node, const struct job *job);

/* The subject among the readings that is this job; NULL if there is none. */
struct subject *tenants_subject(const struct readings *readings, const struct owner *owner);

void frames_load(struct store *store);
void sums_free(struct store_node *node);

/* Binds some of the node's frames of that hour into a sheaf, if it has enough of them. */
bool sheaves_bind(struct store *store, struct store_node *node, int64_t hour_ms);

/* An empty series, whose points go with the readings. */
struct series readings_new_series(struct readings *readings, struct span span, int64_t step_ms);

extern const struct field use_fields[];

/* The statements for a table of bodies, by the ids of chunks. */
struct id_table {
    const char *select, *put, *remove, *expire, *first, *range;
};

#define ID_TABLE(name)                                                                             \
    {                                                                                              \
        "SELECT body FROM " name " WHERE id = ?", "INSERT OR REPLACE INTO " name " VALUES (?, ?)", \
            "DELETE FROM " name " WHERE id = ? AND body = ?",                                      \
            "DELETE FROM " name " WHERE id IN (SELECT id FROM " name " WHERE id < ? LIMIT ?)",     \
            "SELECT min(id) FROM " name " WHERE id >= ?",                                          \
            "SELECT id, body FROM " name " WHERE id >= ? AND id < ? ORDER BY id LIMIT ?"           \
    }
#define ID_TABLES(stem)                                                                            \
    {                                                                                              \
        ID_TABLE(stem "_10s"), ID_TABLE(stem "_60s"), ID_TABLE(stem "_300s"),                      \
            ID_TABLE(stem "_1h"), ID_TABLE(stem "_1d")                                             \
    }

extern const struct id_table chunk_tables[PERIOD_COUNT], receipt_tables[PERIOD_COUNT];

/* The start of the first block with a row, from that of a time on; CLOCK_MAX_MS if there is none.
 */
int64_t chunks_first_ms(struct store *store, const struct id_table tables[PERIOD_COUNT],
                        enum period period, int64_t from_ms);

/* Merges a chunk's body, within span, into series. */
void chunks_merge(struct store *store, struct wire body, struct chunk_key key, struct span span,
                  struct series *series);

/* Merges points that lie within a chunk's block into it. */
void chunks_add(struct store *store, struct chunk_key key, const struct series *more);

/* Merges what has been moved away, within span, into the series that readings has. */
void moved_read(struct store *store, enum period period, struct span span,
                struct readings *readings);

/* Merges the stored points of a period, within span, into series. */
void chunks_read(struct store *store, enum period period, int64_t subject, enum metric metric,
                 struct span span, struct series *series);

/* Merges one hour of the finest points into every period. */
void chunks_add_hour(struct store *store, int64_t subject, enum metric metric,
                     const struct series *hour);
void chunks_read_uses(struct store *store, int64_t node_id, struct span span, struct uses *uses);
void chunks_add_uses(struct store *store, int64_t node_id, int64_t hour_ms,
                     const struct uses *uses);

/* Of a row with a run's id, body, judged and summary. False if it is damaged. */
bool runs_decode(sqlite3_stmt *row, struct stored_run *stored);

/* Appends one run whose edges are not stored up to final_ms, if there is any. */
void runs_find_unsealed(struct store *store, struct stored_runs *runs);

/* Drops what only a replay of the run would need. */
void runs_make_final(struct store *store, int64_t id);

/* Drops a run's docket and its part of the audit record. */
void reclaims_forget(struct store *store, int64_t run_id);

/* Notes that what ended before a time may be gone. */
void history_forget(struct store *store, int64_t before_ms);

/* Notes that what a ledger would say from a time on may have changed. */
void history_revise(struct store *store, int64_t from_ms);

/* These do a bounded piece of work, and tell whether there was any. */
bool alerts_expire(struct store *store, int64_t before_ms);
bool chunks_expire(struct store *store, enum period period, int64_t before_ms);
bool deliveries_expire(struct store *store, int64_t now_ms);
bool events_expire(struct store *store, int64_t before_ms);
bool history_expire(struct store *store, int64_t before_ms);
bool tenants_expire(struct store *store, int64_t before_ms);
bool totals_expire(struct store *store, enum period period, int64_t before_ms);
bool compact_one_node(struct store *store, int64_t now_ms);

enum sealed {
    SEALED_ALL, /* there was none to do */
    SEALED_ONE,
    SEALED_NOT_YET, /* it waits for readings that were moved away */
};

enum sealed edges_seal_one_run(struct store *store, int64_t polled_ms);
