#include "ship/mover.h"

#include "base/number.h"
#include "base/text.h"
#include "ship/shipment.h"

#define UNDER_WAY_BYTES ((size_t)64 << 20)

#define REST_MS (2 * SECOND_MS)
#define REST_WHEN_STUCK_MS (10 * MINUTE_MS)
#define PROBE_STEP_MS SECOND_MS
#define PROBE_EVERY_MS HOUR_MS

/* A pass that reaches back further than this is more than the hourly routine. */
#define ROUTINE_MS (2 * HOUR_MS)

struct mover {
    const struct settings *settings;
    struct archive archive;
    struct task task;
    struct moving state;

    struct probe probe;
    int64_t probe_due_ms, pass_due_ms, rest_until_ms; /* by the steady clock */

    bool is_in_pass;
    struct shelf shelves[PERIOD_COUNT];
    struct {
        VEC_MEMBERS(struct shipment *);
    } shipments; /* in the order in which they are due */
    size_t bytes;
    int64_t stuck;

    /* What the task does, or is about to. */
    bool is_probing;
    struct shipment *visited;
};

struct mover *mover_create(const struct settings *settings, struct label store, int done_flag,
                           int stop_flag)
{
    struct mover *mover = xcalloc(1, sizeof(*mover));

    mover->settings = settings;
    mover->task.flag = done_flag;
    archive_open(&mover->archive, &settings->victoriametrics, store, stop_flag);
    return mover;
}

static void drop_pass(struct mover *mover)
{
    vec_each (shipment, &mover->shipments)
        shipment_destroy(*shipment);
    vec_free(&mover->shipments);
    if (mover->visited)
        shipment_destroy(mover->visited);
    mover->visited = NULL;
    mover->bytes = 0;
    mover->is_in_pass = false;
}

void mover_destroy(struct mover *mover)
{
    if (!mover)
        return;
    task_join(&mover->task);
    drop_pass(mover);
    archive_close(&mover->archive);
    free(mover);
}

static int exchange(void *context, struct error *err)
{
    struct mover *mover = context;

    if (mover->is_probing)
        return probe_step(&mover->probe, &mover->archive, &mover->settings->retention, err);
    return shipment_visit(mover->visited, &mover->archive, err);
}

static void take_probe(struct mover *mover)
{
    const struct probe *probe = &mover->probe;

    for (enum period period = 0; period < PERIOD_COUNT; period++) {
        if (probe->keeping[period] == KEEPING_TOO_SHORT &&
            mover->state.keeping[period] != KEEPING_TOO_SHORT)
            log_line("warning: the series at %s stay in SQLite: VictoriaMetrics would not keep "
                     "them for as long as [retention] says; raise its -retentionPeriod",
                     labels_period(period));
        mover->state.keeping[period] = probe->keeping[period];
    }
    if (mover->task.result == 0)
        mover->probe_due_ms =
            clock_steady_ms() + (probe->written_ms ? PROBE_STEP_MS : PROBE_EVERY_MS);
    mover->is_probing = false;
}

static void take_visit(struct mover *mover, struct store *store)
{
    struct shipment *shipment = mover->visited;

    mover->visited = NULL;
    mover->state.moved += (int64_t)store_let_go(store, &shipment->parcel);
    if (shipment->open_count) {
        shipment->due_ms = clock_steady_ms() + mover->settings->victoriametrics.settle_ms;
        *vec_push(&mover->shipments) = shipment;
        return;
    }
    mover->stuck += (int64_t)shipment->stuck_count;
    mover->bytes -= shipment->bytes;
    shipment_destroy(shipment);
}

static void take_result(struct mover *mover, struct store *store)
{
    const bool has_failed = mover->task.result < 0;

    /* A probe that has failed is not mended until it has got through once more. */
    if (has_failed || !mover->is_probing || !mover->probe.written_ms)
        fault_note(&mover->state.fault, "moving series to VictoriaMetrics",
                   has_failed ? &mover->task.err : NULL);
    if (mover->is_probing)
        take_probe(mover);
    else
        take_visit(mover, store);
    if (!has_failed)
        return;
    mover->rest_until_ms = task_retry_ms(&mover->task);
    /* It may come back with another retention. */
    mover->probe_due_ms = 0;
}

static int64_t time_of(const struct shelf *shelf, int64_t id)
{
    return chunk_key_of(shelf->period, id).start_ms;
}

static void start_pass(struct mover *mover, struct store *store, int64_t before_ms)
{
    bool is_routine = true;
    double whole = 0;

    for (enum period period = 0; period < PERIOD_COUNT; period++) {
        const struct span span = { store_first_kept_ms(store, period, 0),
                                   round_down(before_ms, chunk_length_ms(period)) };

        mover->shelves[period] = (struct shelf){ period, 0, 0 };
        if (mover->state.keeping[period] != KEEPING_LONG_ENOUGH || !span_length_ms(span))
            continue;
        mover->shelves[period].from_id = chunk_id(period, span.from_ms, 0, METRIC_NONE);
        mover->shelves[period].to_id = chunk_id(period, span.to_ms, 0, METRIC_NONE);
        whole += progress_weigh(period, span);
        is_routine &= store_moved_before_ms(store) &&
                      span_length_ms(span) <= max64(ROUTINE_MS, chunk_length_ms(period));
    }
    mover->stuck = 0;
    mover->is_in_pass = whole > 0;
    mover->pass_due_ms = clock_steady_ms() + REST_MS;
    if (mover->is_in_pass)
        progress_start(&mover->state.progress,
                       is_routine || mover->state.stuck ? NULL
                                                        : "moving the history to VictoriaMetrics",
                       whole);
    else
        mover->state.stuck = 0;
}

static void note_progress(struct mover *mover)
{
    double left = 0;

    for (const struct shelf *shelf = mover->shelves; shelf < mover->shelves + PERIOD_COUNT;
         shelf++) {
        struct span span = { time_of(shelf, shelf->from_id), time_of(shelf, shelf->to_id) };

        vec_each (shipment, &mover->shipments) {
            const struct chunk_key *key = &(*shipment)->parcel.items->receipt.key;

            if (key->period == shelf->period)
                span.from_ms = min64(span.from_ms, key->start_ms);
        }
        left += progress_weigh(shelf->period, span);
    }
    progress_note(&mover->state.progress, left);
}

/* NULL if there is nothing left to pack, or no room. */
static struct shelf *next_shelf(struct mover *mover)
{
    for (enum period period = 0; mover->bytes < UNDER_WAY_BYTES && period < PERIOD_COUNT;
         period++) {
        if (mover->shelves[period].from_id < mover->shelves[period].to_id)
            return &mover->shelves[period];
    }
    return NULL;
}

static void end_pass(struct mover *mover)
{
    if (mover->stuck && !mover->state.stuck)
        log_line("warning: %lld chunks stay in SQLite for now: VictoriaMetrics does not give them "
                 "back as they were written; see its log for limits on series",
                 (long long)mover->stuck);
    mover->state.stuck = mover->stuck;
    mover->pass_due_ms = mover->stuck ? clock_steady_ms() + REST_WHEN_STUCK_MS : 0;
    progress_end(&mover->state.progress);
    drop_pass(mover);
}

static void choose_shipment(struct mover *mover, const struct turn *turn)
{
    struct origin origin = { .store = mover->archive.store };
    struct shelf *shelf;

    note_progress(mover);
    if (mover->shipments.count && mover->shipments.items[0]->due_ms <= clock_steady_ms()) {
        mover->visited = mover->shipments.items[0];
        memmove(mover->shipments.items, mover->shipments.items + 1,
                --mover->shipments.count * sizeof(struct shipment *));
        return;
    }
    text_copy(origin.cluster, sizeof(origin.cluster), turn->cluster);
    while (!mover->visited && !store_failed(turn->store) && (shelf = next_shelf(mover)))
        mover->visited = shipment_create(turn->store, shelf, &origin);
    if (mover->visited)
        mover->bytes += mover->visited->bytes;
    else if (!mover->shipments.count && !store_failed(turn->store))
        end_pass(mover);
}

void mover_work(struct mover *mover, const struct turn *turn, int64_t before_ms)
{
    if (task_collect(&mover->task))
        take_result(mover, turn->store);
    if (mover->task.is_running || clock_steady_ms() < mover->rest_until_ms)
        return;
    mover->is_probing = clock_steady_ms() >= mover->probe_due_ms;
    if (mover->is_probing)
        return;
    /* The first pass is to have every period that it can. */
    if (!mover->is_in_pass && !mover->probe.written_ms && clock_steady_ms() >= mover->pass_due_ms)
        start_pass(mover, turn->store, before_ms);
    if (mover->is_in_pass)
        choose_shipment(mover, turn);
}

void mover_follow_up(struct mover *mover, bool is_committed)
{
    if (mover->task.is_running)
        return;
    if (!is_committed) {
        drop_pass(mover);
        mover->state.progress = (struct progress){ 0 };
    } else if (mover->is_probing || mover->visited) {
        task_start(&mover->task, exchange, mover);
    }
}

int64_t mover_due_ms(const struct mover *mover)
{
    int64_t due_ms = mover->probe_due_ms;

    if (mover->task.is_running)
        return CLOCK_MAX_MS;
    if (mover->shipments.count)
        due_ms = min64(due_ms, mover->shipments.items[0]->due_ms);
    else if (!mover->probe.written_ms)
        due_ms = min64(due_ms, mover->pass_due_ms);
    return max64(due_ms, mover->rest_until_ms);
}

const struct moving *mover_state(const struct mover *mover)
{
    return &mover->state;
}
