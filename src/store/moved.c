#include "store/moved.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/number.h"
#include "base/text.h"
#include "store/internal.h"

/* These bound a parcel's memory, and the time that it takes to pack. */
#define PARCEL_CELLS 120000
#define PARCEL_CHUNKS 2000
#define ROWS_TAKEN_BACK 16

/* A row holds the receipts of one subject in one block. Its id is a chunk's, with no metric. */
const struct id_table receipt_tables[PERIOD_COUNT] = ID_TABLES("receipts");

static int64_t row_id(struct chunk_key key)
{
    key.metric = METRIC_NONE;
    return chunk_id_of(&key);
}

static void decode(struct store *store, struct wire in, struct chunk_key key,
                   struct receipts *receipts)
{
    while (in.left && !in.failed) {
        struct receipt receipt = { .key = key };

        receipt.key.metric = metric_with_id(wire_uint(&in));
        receipt.layer = (int)(wire_uint(&in) & UINT16_MAX);
        receipt.checksum = wire_uint(&in);
        if (receipt.key.metric)
            *vec_push(receipts) = receipt;
    }
    if (in.failed)
        store_damaged(store, "receipt", row_id(key));
}

/* Appends those of the key's subject and block. */
static void load(struct store *store, struct chunk_key key, struct receipts *receipts)
{
    const int64_t id = row_id(key);
    sqlite3_stmt *row = sql_query(store, receipt_tables[key.period].select, SQL_ARGS(SQL_INT(id)));

    while (sql_row(store, row))
        decode(store, sql_wire(row, 0), key, receipts);
}

/* False if they are not all at hand. A reader waits for them, and fails if they do not come. */
static bool have_at_hand(struct store *store, const struct receipts *receipts)
{
    if (!receipts->count || store->failed)
        return !store->failed;
    if (!store->recall)
        return true;
    if (store->is_reader)
        store->failed = store->lacks_readings =
            recall_wait(store->recall, receipts, &store->is_interrupted, &store->cause) < 0;
    else if (!recall_ask(store->recall, receipts))
        store->lacks_readings = true;
    return !store->failed && !store->lacks_readings;
}

static void merge(struct store *store, const struct receipt *receipt, struct span span,
                  struct series *series)
{
    struct buf body = { 0 };

    if (store->recall && !recall_get(store->recall, receipt, &body)) {
        if (!store->failed)
            error_format(&store->cause, "one read needs more moved series than memory may hold");
        store->failed = true;
    } else if (body.length) {
        chunks_merge(store, wire_over(body.data, body.length), receipt->key, span, series);
    }
    buf_free(&body);
}

static struct series *wanted_series(struct readings *readings, const struct chunk_key *key)
{
    struct subject *subject =
        readings_find(readings, metric_info(key->metric)->domain, key->subject);

    return subject && subject->of[key->metric].points ? &subject->of[key->metric] : NULL;
}

void moved_read(struct store *store, enum period period, struct span span,
                struct readings *readings)
{
    const int64_t length_ms = chunk_length_ms(period);
    struct receipts wanted = { 0 };
    struct receipts all = { 0 };

    vec_each (subject, readings) {
        struct chunk_key key = { period, round_down(span.from_ms, length_ms), subject->id, 0 };

        for (; key.start_ms < min64(span.to_ms, store->moved_before_ms);
             key.start_ms += length_ms) {
            all.count = 0;
            load(store, key, &all);
            vec_each (receipt, &all) {
                if (metric_info(receipt->key.metric)->domain == subject->domain &&
                    subject->of[receipt->key.metric].points)
                    *vec_push(&wanted) = *receipt;
            }
        }
    }
    if (have_at_hand(store, &wanted)) {
        vec_each (receipt, &wanted)
            merge(store, receipt, span, wanted_series(readings, &receipt->key));
    }
    vec_free(&wanted);
    vec_free(&all);
}

void store_use_recall(struct store *store, struct recall *recall)
{
    store->recall = recall;
}

struct label store_identity(struct store *store)
{
    int64_t number = store_get_number(store, "identity");
    struct label label;

    if (!number) {
        number = (int64_t)(number_random() >> 16 | 1);
        store_set_number(store, "identity", number);
    }
    snprintf(label.text, sizeof(label.text), "%012" PRIx64, number);
    return label;
}

static void find_name(struct store *store, const struct chunk_key *key, struct subject_name *name)
{
    static const char *const queries[] = {
        [DOMAIN_NODE] = "SELECT name, 0, '' FROM nodes WHERE id = ?1 AND ?2",
        /* The last place that it had by then. */
        [DOMAIN_GPU] = "SELECT name, p.id, '' FROM placements p JOIN nodes n ON n.id = node"
                       " WHERE gpu = ?1 AND from_ms < ?2 ORDER BY min(to_ms, ?2) DESC LIMIT 1",
        [DOMAIN_JOB] = "SELECT name, job_id, sluid FROM tenants t JOIN nodes n ON n.id = node"
                       " WHERE t.id = ?1 AND ?2",
    };
    const enum domain domain = metric_info(key->metric)->domain;
    const int64_t end_ms = key->start_ms + chunk_length_ms(key->period);
    sqlite3_stmt *row =
        sql_query(store, queries[domain], SQL_ARGS(SQL_INT(key->subject), SQL_INT(end_ms)));

    while (sql_row(store, row)) {
        const struct store_node *node = store_node(store, sql_text(row, 0));

        text_copy(name->node, sizeof(name->node), node->name);
        if (domain == DOMAIN_JOB) {
            name->owner.job_id = sqlite3_column_int64(row, 1);
            text_copy(name->owner.sluid, sizeof(name->owner.sluid), sql_text(row, 2));
        }
        vec_each (placement, &node->placements) {
            if (domain != DOMAIN_GPU || placement->id != sqlite3_column_int64(row, 1))
                continue;
            text_copy(name->uuid, sizeof(name->uuid), placement->gpu.uuid);
            name->gpu = name_of_index(placement->gpu.index, placement->gpu.slice);
        }
    }
}

static void label_leavers(struct store *store, struct parcel *parcel)
{
    struct receipts earlier = { 0 };
    size_t names[DOMAIN_JOB + 1] = { 0 }; /* of the subject at hand, from 1 on */

    vec_each (leaver, parcel) {
        const struct chunk_key *key = &leaver->receipt.key;
        const enum domain domain = metric_info(key->metric)->domain;

        if (leaver == parcel->items || leaver[-1].receipt.key.subject != key->subject) {
            memset(names, 0, sizeof(names));
            earlier.count = 0;
            load(store, *key, &earlier);
        }
        if (!names[domain]) {
            find_name(store, key, vec_push(&parcel->names));
            names[domain] = parcel->names.count;
        }
        leaver->name = names[domain] - 1;
        vec_each (receipt, &earlier) {
            if (receipt->key.metric == key->metric)
                leaver->receipt.layer = (int)max64(leaver->receipt.layer, receipt->layer + 1);
        }
    }
    vec_free(&earlier);
}

void store_pack(struct store *store, struct shelf *shelf, struct parcel *parcel)
{
    const enum period period = shelf->period;
    const int64_t most = min64(PARCEL_CELLS / (int64_t)chunk_cell_count(period), PARCEL_CHUNKS);
    const int64_t first_id =
        sql_number(store, chunk_tables[period].first, SQL_ARGS(SQL_INT(shelf->from_id)));
    const int64_t end_ms = chunk_key_of(period, first_id).start_ms + chunk_length_ms(period);
    const int64_t to_id = min64(shelf->to_id, chunk_id(period, end_ms, 0, METRIC_NONE));
    sqlite3_stmt *row = sql_query(store, chunk_tables[period].range,
                                  SQL_ARGS(SQL_INT(first_id), SQL_INT(to_id), SQL_INT(most)));

    shelf->from_id = shelf->to_id;
    while (sql_row(store, row)) {
        const struct chunk_key key = chunk_key_of(period, sqlite3_column_int64(row, 0));
        const struct wire body = sql_wire(row, 1);

        shelf->from_id = sqlite3_column_int64(row, 0) + 1;
        if (!key.metric)
            continue;
        vec_push(parcel)->receipt.key = key;
        buf_append(&vec_last(parcel)->body, body.at, body.left);
    }
    label_leavers(store, parcel);
    if (parcel->count && end_ms > store->moved_before_ms) {
        store->moved_before_ms = end_ms;
        store_set_number(store, "moved_before_ms", end_ms);
    }
}

void parcel_free(struct parcel *parcel)
{
    vec_each (leaver, parcel)
        buf_free(&leaver->body);
    vec_free(&parcel->names);
    vec_free(parcel);
}

size_t store_let_go(struct store *store, const struct parcel *parcel)
{
    struct buf row = { 0 };
    size_t count = 0;

    vec_each (leaver, parcel) {
        const struct receipt *receipt = &leaver->receipt;
        const struct id_table *table = &receipt_tables[receipt->key.period];
        const int64_t id = row_id(receipt->key);

        if (!leaver->has_arrived ||
            !sql_run(store, chunk_tables[receipt->key.period].remove,
                     SQL_ARGS(SQL_INT(chunk_id_of(&receipt->key)),
                              SQL_BLOB(leaver->body.data, leaver->body.length))))
            continue;
        sql_bytes(store, table->select, SQL_ARGS(SQL_INT(id)), &row);
        wire_put_uint(&row, receipt->key.metric);
        wire_put_uint(&row, receipt->layer);
        wire_put_uint(&row, receipt->checksum);
        sql_run(store, table->put, SQL_ARGS(SQL_INT(id), SQL_BLOB(row.data, row.length)));
        count++;
    }
    buf_free(&row);
    return count;
}

int64_t store_moved_before_ms(const struct store *store)
{
    return store->moved_before_ms;
}

int64_t store_first_kept_ms(struct store *store, enum period period, int64_t from_ms)
{
    return chunks_first_ms(store, chunk_tables, period, from_ms);
}

int64_t store_first_moved_ms(struct store *store, enum period period, int64_t from_ms)
{
    return chunks_first_ms(store, receipt_tables, period, from_ms);
}

static void restore(struct store *store, const struct receipt *receipt)
{
    const struct chunk_key key = receipt->key;
    const struct span block = { key.start_ms, key.start_ms + chunk_length_ms(key.period) };
    struct series series = series_create(block.from_ms, block.to_ms, period_ms(key.period));

    merge(store, receipt, block, &series);
    chunks_add(store, key, &series);
    series_free(&series);
}

bool store_take_back(struct store *store, enum period period, int64_t from_ms)
{
    const struct id_table *table = &receipt_tables[period];
    const int64_t from_id = chunk_id(period, from_ms, 0, METRIC_NONE);
    sqlite3_stmt *row =
        sql_query(store, table->range,
                  SQL_ARGS(SQL_INT(from_id), SQL_INT(INT64_MAX), SQL_INT(ROWS_TAKEN_BACK)));
    struct receipts receipts = { 0 };
    struct buf body = { 0 };
    bool any;

    while (sql_row(store, row))
        decode(store, sql_wire(row, 1), chunk_key_of(period, sqlite3_column_int64(row, 0)),
               &receipts);
    any = receipts.count && have_at_hand(store, &receipts);
    for (size_t i = 0; any && i < receipts.count; i++) {
        const int64_t id = row_id(receipts.items[i].key);

        restore(store, &receipts.items[i]);
        sql_bytes(store, table->select, SQL_ARGS(SQL_INT(id)), &body);
        sql_run(store, table->remove, SQL_ARGS(SQL_INT(id), SQL_BLOB(body.data, body.length)));
    }
    vec_free(&receipts);
    buf_free(&body);
    return any;
}
