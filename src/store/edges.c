/* A run's own coarse series.
 *
 * A window that lies wholly within the run is the same as its device's, so only the first and last
 * window of each period differ: they mix the run with its neighbours. Those edges are worked out
 * from the 10 s data on each read, and stored ("sealed") just before that data expires. */
#include "base/number.h"
#include "model/hostlist.h"
#include "store/internal.h"

static const char select_edge[] = "SELECT body FROM edges WHERE period = ? AND time_ms = ?"
                                  " AND run = ? AND domain = ? AND subject = ?";

/* The parts of the held time that do not fill a window. Either may be empty. */
static void find_edges(struct span held, enum period period, struct span edges[2])
{
    const struct span inner = span_inner(held, period_ms(period));

    held = span_inner(held, WINDOW_MS);
    edges[0] = (struct span){ held.from_ms, min64(inner.from_ms, held.to_ms) };
    edges[1] = (struct span){ max64(inner.to_ms, inner.from_ms), held.to_ms };
}

static void load_edge(struct store *store, int64_t run_id, const struct subject *subject,
                      enum period period, int64_t window_ms, struct points *points)
{
    sqlite3_stmt *row = sql_query(store, select_edge,
                                  SQL_ARGS(SQL_INT(period), SQL_INT(window_ms), SQL_INT(run_id),
                                           SQL_INT(subject->domain), SQL_INT(subject->id)));

    while (sql_row(store, row)) {
        struct wire body = sql_wire(row, 0);

        points_decode(&body, points);
        if (body.failed)
            store_damaged(store, "series of run", run_id);
    }
}

/* The time from which the run's edges are not stored. */
static int64_t sealed_until_ms(struct store *store, int64_t run_id)
{
    const int64_t sealed_ms =
        sql_number(store, "SELECT sealed_ms FROM runs WHERE id = ?", SQL_ARGS(SQL_INT(run_id)));

    return sealed_ms < 0 ? store->final_ms : round_down(sealed_ms, WINDOW_MS);
}

void store_read_for_run(struct store *store, int64_t run_id, const struct store_node *node,
                        enum period period, struct span held, struct span span,
                        struct readings *readings)
{
    const struct span unsealed = { sealed_until_ms(store, run_id), INT64_MAX };
    const int64_t step_ms = period_ms(period);
    struct subject *subject = &readings->items[0];
    struct span edges[2];

    store_read(store, node, period, span_intersect(span_inner(held, step_ms), span), readings,
               NULL);
    find_edges(held, period, edges);
    for (int i = 0; i < 2; i++) {
        const int64_t window_ms = round_down(edges[i].from_ms, step_ms);
        const struct span window = { window_ms, window_ms + step_ms };
        struct points sealed = { 0 };

        if (!span_length_ms(span_intersect(edges[i], span)))
            continue;
        store_read(store, node, PERIOD_10S, span_intersect(edges[i], unsealed), readings, NULL);
        load_edge(store, run_id, subject, period, window_ms, &sealed);
        metric_each (metric) {
            if (subject->of[metric].points)
                series_add(&subject->of[metric], &sealed.of[metric], window, window);
        }
    }
}

struct sealing {
    struct store *store;
    int64_t run_id;
    struct span due; /* the time whose 10 s data is about to go */
    const struct store_node *node;
    enum domain domain;
    int64_t subject;
};

static void seal_edge(const struct sealing *sealing, enum period period, struct span edge)
{
    const int64_t window_ms = round_down(edge.from_ms, period_ms(period));
    struct readings readings = { 0 };
    struct points points = { 0 };
    struct buf body = { 0 };

    metric_each (metric) {
        if (metric_info(metric)->domain == sealing->domain)
            readings_want(&readings, sealing->domain, sealing->subject, metric, edge,
                          period_ms(period));
    }
    store_read(sealing->store, sealing->node, PERIOD_10S, edge, &readings, NULL);
    vec_each (subject, &readings) {
        load_edge(sealing->store, sealing->run_id, subject, period, window_ms, &points);
        metric_each (metric) {
            if (subject->of[metric].points)
                point_merge(&points.of[metric], &subject->of[metric].points[0]);
        }
    }
    points_encode(&body, &points);
    if (body.length)
        sql_run(sealing->store, "INSERT OR REPLACE INTO edges VALUES (?, ?, ?, ?, ?, ?)",
                SQL_ARGS(SQL_INT(period), SQL_INT(window_ms), SQL_INT(sealing->run_id),
                         SQL_INT(sealing->domain), SQL_INT(sealing->subject),
                         SQL_BLOB(body.data, body.length)));
    buf_free(&body);
    readings_free(&readings);
}

static void seal_subject(const struct sealing *sealing, struct span held)
{
    for (enum period period = PERIOD_60S; period < PERIOD_COUNT; period++) {
        struct span edges[2];

        find_edges(held, period, edges);
        for (int i = 0; i < 2; i++) {
            const struct span part = span_intersect(edges[i], sealing->due);

            if (span_length_ms(part))
                seal_edge(sealing, period, part);
        }
    }
}

static void seal(struct store *store, const struct run *run, int64_t polled_ms)
{
    struct sealing sealing = {
        store, run->id, { sealed_until_ms(store, run->id), store->final_ms }, .domain = DOMAIN_GPU
    };
    struct strings nodes = { 0 };
    struct error ignored;

    vec_each (allocation, &run->allocations) {
        sealing.node = store_node(store, allocation->node);
        sealing.subject = allocation->gpu_id;
        if (sealing.node && sealing.subject)
            seal_subject(&sealing, run_allocation_span(run, allocation, polled_ms));
    }
    hostlist_expand(run->job.nodes, &nodes, &ignored);
    vec_each (name, &nodes) {
        sealing.node = store_node(store, *name);
        if (!sealing.node)
            continue;
        sealing.domain = DOMAIN_NODE;
        sealing.subject = sealing.node->id;
        seal_subject(&sealing, run_span(run, polled_ms));
        sealing.domain = DOMAIN_JOB;
        sealing.subject = tenants_find(store, sealing.node, &run->job);
        if (sealing.subject)
            seal_subject(&sealing, run_span(run, polled_ms));
    }
    strings_free(&nodes);
}

/* All of it, or nothing if some of the readings have yet to be fetched. */
static bool try_to_seal(struct store *store, const struct run *run, int64_t polled_ms)
{
    bool lacks;

    sql_run(store, "SAVEPOINT seal", NULL);
    seal(store, run, polled_ms);
    lacks = store_lacks_readings(store);
    if (lacks)
        sql_run(store, "ROLLBACK TO seal", NULL);
    sql_run(store, "RELEASE seal", NULL);
    return !lacks;
}

enum sealed edges_seal_one_run(struct store *store, int64_t polled_ms)
{
    struct stored_runs runs = { 0 };
    enum sealed result = SEALED_ALL;

    runs_find_unsealed(store, &runs);
    vec_each (stored, &runs) {
        const struct run *run = &stored->run;
        const bool done = stored->judged && run->job.end_s * SECOND_MS <= store->final_ms;

        result = try_to_seal(store, run, polled_ms) ? SEALED_ONE : SEALED_NOT_YET;
        if (result == SEALED_NOT_YET)
            break;
        sql_run(store, "UPDATE runs SET sealed_ms = ? WHERE id = ?",
                SQL_ARGS(SQL_INT(done ? -1 : store->final_ms), SQL_INT(run->id)));
        /* No replay can start before final_ms any more, so one checkpoint there is enough. */
        sql_run(store,
                "DELETE FROM checkpoints WHERE run = ?1 AND time_ms <"
                " (SELECT max(time_ms) FROM checkpoints WHERE run = ?1 AND time_ms <= ?2)",
                SQL_ARGS(SQL_INT(run->id), SQL_INT(store->final_ms)));
        if (done && !run->end_guessed)
            runs_make_final(store, run->id);
    }
    stored_runs_free(&runs);
    return result;
}
