#include "ship/forwarder.h"

#include "base/number.h"
#include "base/text.h"
#include "ship/leases.h"
#include "ship/means.h"

#define REQUEST_BYTES ((size_t)2 << 20)
#define REST_MS SECOND_MS

/* A request stays within one such slice of time. A receiver that refuses it for its age then
 * refuses little that it would have taken. */
#define SLICE_MS (10 * MINUTE_MS)

/* Prometheus no longer takes a marker this old, nor repeats the value. */
#define MARKER_MAX_AGE_MS (30 * MINUTE_MS)

/* The cursor of the jobs' series. No node has this id. */
#define HOLDERS 0

struct batch {
    struct write write;
    struct post post;
    int64_t from_ms;
    bool is_open;    /* it has yet to be answered */
    bool is_repeat;  /* the receiver may have it already */
    bool is_refused; /* for good */
};

struct forwarder {
    enum destination destination;
    struct link *link;
    struct origin origin;
    struct task task;
    struct forwarding state;

    bool is_loaded;
    struct cursors cursors;
    size_t next_node;
    struct leases leases;
    struct batch batch;
    int64_t due_ms;
};

static const char *subject_of(const struct forwarder *forwarder)
{
    return forwarder->destination == DESTINATION_REMOTE_WRITE ? "remote write"
                                                              : "writing to VictoriaMetrics";
}

struct forwarder *forwarder_create(enum destination destination, struct link *link,
                                   struct label store, int done_flag)
{
    struct forwarder *forwarder = xcalloc(1, sizeof(*forwarder));

    forwarder->destination = destination;
    forwarder->link = link;
    forwarder->origin.store = store;
    forwarder->task.flag = done_flag;
    return forwarder;
}

static void drop_batch(struct forwarder *forwarder)
{
    write_free(&forwarder->batch.write);
    forwarder->batch = (struct batch){ 0 };
}

void forwarder_destroy(struct forwarder *forwarder)
{
    if (!forwarder)
        return;
    task_join(&forwarder->task);
    drop_batch(forwarder);
    leases_free(&forwarder->leases);
    vec_free(&forwarder->cursors);
    link_close(forwarder->link);
    free(forwarder);
}

/* The protocol says to drop a request after any 4xx but 429. Most of those mean a wrong setting or
 * a proxy in trouble, though, and that is no reason to lose anything. Even a 400 may: for a wrong
 * path, or plain HTTP at a TLS port. So the samples are blamed only if a request without any is
 * taken. Receivers are used to those, as Prometheus sends its metadata so. */
static bool is_refused_for_good(struct forwarder *forwarder, long status)
{
    const struct write empty = { 0 };
    struct error ignored;
    struct post post;

    return forwarder->destination == DESTINATION_REMOTE_WRITE &&
           (status == 400 || status == 409 || status == 422) &&
           write_send(&empty, forwarder->link, &post, &ignored) == 0;
}

static int send_batch(void *context, struct error *err)
{
    struct forwarder *forwarder = context;
    struct batch *batch = &forwarder->batch;
    const int result = write_send(&batch->write, forwarder->link, &batch->post, err);

    batch->is_refused = result < 0 && is_refused_for_good(forwarder, batch->post.status);
    return result;
}

static void close_batch(struct forwarder *forwarder, struct store *store)
{
    vec_each (cursor, &forwarder->cursors) {
        if (cursor->sending_ms <= cursor->done_ms)
            continue;
        cursor->done_ms = cursor->sending_ms;
        store_save_cursor(store, forwarder->destination, cursor - forwarder->cursors.items, cursor);
    }
    drop_batch(forwarder);
}

/* Prometheus takes all of a request or none, so what it has of one shows that it has the rest. */
static bool had_landed(const struct batch *batch, const struct error *refusal)
{
    return batch->is_repeat && (strstr(refusal->message, "out of order") ||
                                strstr(refusal->message, "duplicate sample"));
}

static void take_answer(struct forwarder *forwarder, struct store *store)
{
    const struct error *cause = forwarder->task.result < 0 ? &forwarder->task.err : NULL;
    struct forwarding *state = &forwarder->state;
    struct batch *batch = &forwarder->batch;

    fault_note(&state->fault, subject_of(forwarder), batch->is_refused ? NULL : cause);
    if (cause && !batch->is_refused) {
        batch->is_repeat |= batch->post.may_have_landed || batch->post.status >= 500;
        forwarder->due_ms = task_retry_ms(&forwarder->task);
        return;
    }
    if (!cause || had_landed(batch, cause)) {
        state->sent += batch->write.sample_count;
    } else if (batch->write.sample_count) {
        if (!text_equal_but_for_numbers(state->refusal.message, cause->message))
            log_line("%s: the samples from %s on are dropped: %s", subject_of(forwarder),
                     clock_time_label(batch->from_ms / SECOND_MS, "%F %T %Z").text, cause->message);
        state->refused += batch->write.sample_count;
        state->refusal = *cause;
    }
    forwarder->task.pause_ms = 0;
    close_batch(forwarder, store);
}

static int64_t until_ms(const struct turn *turn, const struct store_node *node)
{
    return round_down(node ? node->newest_ms : turn->holders_ms, WINDOW_MS);
}

/* Position 0 is the holders', which has no node. */
static const struct store_node *node_at(const struct turn *turn, size_t position)
{
    return position ? store_nodes(turn->store)->items[position - 1] : NULL;
}

static struct cursor *cursor_of(struct forwarder *forwarder, const struct store_node *node)
{
    return cursors_at(&forwarder->cursors, node ? node->id : HOLDERS);
}

/* Moves each cursor past what is gone or was never there. Returns the oldest that has more ahead.
 */
static int64_t line_up(struct forwarder *forwarder, const struct turn *turn, int64_t start_ms,
                       int64_t floor_ms)
{
    int64_t first_ms = CLOCK_MAX_MS;
    int64_t oldest_ms = CLOCK_MAX_MS;

    forwarder->state.behind_ms = 0;
    /* The holders come last, and start with the first node. */
    for (size_t position = store_nodes(turn->store)->count + 1; position-- > 0;) {
        const struct store_node *node = node_at(turn, position);
        struct cursor *cursor = cursor_of(forwarder, node);
        int64_t from_ms = max64(cursor->done_ms ? cursor->done_ms : start_ms, floor_ms);

        if (!node && !cursor->done_ms)
            from_ms = first_ms < CLOCK_MAX_MS ? first_ms : 0;
        else if (node)
            from_ms = means_next_ms(turn->store, node, from_ms, !cursor->done_ms);
        first_ms = min64(first_ms, from_ms);
        /* A request that may have arrived is sent again as it was, with nothing else in it. */
        if (cursor->sending_ms <= max64(cursor->done_ms, floor_ms))
            cursor->done_ms = cursor->sending_ms = round_down(from_ms, WINDOW_MS);
        else
            cursor->done_ms = max64(cursor->done_ms, floor_ms);
        if (!cursor->done_ms || cursor->done_ms >= until_ms(turn, node))
            continue;
        oldest_ms = min64(oldest_ms, cursor->done_ms);
        forwarder->state.behind_ms =
            max64(forwarder->state.behind_ms, until_ms(turn, node) - cursor->done_ms);
    }
    return oldest_ms;
}

static void add_part(struct forwarder *forwarder, const struct turn *turn,
                     const struct store_node *node, int64_t to_ms)
{
    struct cursor *cursor = cursor_of(forwarder, node);
    struct batch *batch = &forwarder->batch;
    const struct span span = { cursor->done_ms, to_ms };
    struct turn known = *turn;

    /* A request that is made again goes as far as the holders were known before the restart. */
    known.holders_ms = max64(turn->holders_ms, to_ms);
    if (node)
        means_write(turn->store, node, span, cursor->is_closed ? MEANS_AFRESH : MEANS_GO_ON,
                    &forwarder->origin, &batch->write);
    else
        to_ms = leases_write(&forwarder->leases, &known, span, batch->is_repeat, &batch->write);
    cursor->sending_ms = to_ms;
    cursor->is_closed = false;
    batch->from_ms = min64(batch->from_ms, span.from_ms);
    store_save_cursor(turn->store, forwarder->destination, node ? node->id : HOLDERS, cursor);
}

/* Ends the series of a node that has fallen silent. */
static void close_if_silent(struct forwarder *forwarder, const struct turn *turn,
                            const struct store_node *node)
{
    struct cursor *cursor = cursor_of(forwarder, node);

    if (cursor->is_closed || cursor->done_ms < until_ms(turn, node) ||
        node->newest_ms >= turn->silent_before_ms)
        return;
    cursor->is_closed = true;
    if (node->newest_ms >= turn->now_ms - MARKER_MAX_AGE_MS)
        means_write(turn->store, node, (struct span){ cursor->done_ms, cursor->done_ms },
                    MEANS_CLOSE, &forwarder->origin, &forwarder->batch.write);
}

static bool has_leftovers(const struct forwarder *forwarder)
{
    vec_each (cursor, &forwarder->cursors) {
        if (cursor->sending_ms > cursor->done_ms)
            return true;
    }
    return false;
}

/* Returns whether more is waiting. */
static bool fill_batch(struct forwarder *forwarder, const struct turn *turn, int64_t oldest_ms)
{
    const size_t count = store_nodes(turn->store)->count + 1;
    const int64_t end_ms = round_down(oldest_ms, SLICE_MS) + SLICE_MS;
    struct batch *batch = &forwarder->batch;
    bool has_more = false;

    batch->from_ms = CLOCK_MAX_MS;
    batch->is_open = true;
    batch->is_repeat = has_leftovers(forwarder);
    for (size_t tried = 0; tried < count; tried++) {
        const struct store_node *node = node_at(turn, forwarder->next_node++ % count);
        const struct cursor *cursor = cursor_of(forwarder, node);
        const int64_t to_ms =
            batch->is_repeat ? cursor->sending_ms : min64(until_ms(turn, node), end_ms);

        if (cursor->done_ms && cursor->done_ms < to_ms)
            add_part(forwarder, turn, node, to_ms);
        else if (node && !batch->is_repeat && end_ms > turn->now_ms - SLICE_MS)
            close_if_silent(forwarder, turn, node);
        has_more |= cursor->done_ms && cursor->sending_ms < until_ms(turn, node);
        if (!batch->is_repeat && batch->from_ms < CLOCK_MAX_MS &&
            (batch->write.message.length >= REQUEST_BYTES ||
             clock_steady_ms() >= turn->deadline_ms))
            return true;
    }
    return has_more;
}

static void start_batch(struct forwarder *forwarder, const struct turn *turn, int64_t oldest_ms)
{
    const size_t size = forwarder->cursors.count * sizeof(struct cursor);
    struct cursor *before = memcpy(xcalloc(1, size), forwarder->cursors.items, size);

    forwarder->due_ms = fill_batch(forwarder, turn, oldest_ms) ? 0 : clock_steady_ms() + REST_MS;
    if (store_lacks_readings(turn->store)) {
        for (size_t id = 0; id < forwarder->cursors.count; id++) {
            if (forwarder->cursors.items[id].sending_ms != before[id].sending_ms)
                store_save_cursor(turn->store, forwarder->destination, (int64_t)id, &before[id]);
        }
        memcpy(forwarder->cursors.items, before, size);
        forwarder->next_node = 0;
        drop_batch(forwarder);
        forwarder->due_ms = clock_steady_ms() + REST_MS / 4;
    } else if (!forwarder->batch.write.message.length) {
        close_batch(forwarder, turn->store);
    } else {
        forwarder->due_ms = 0;
    }
    free(before);
}

void forwarder_work(struct forwarder *forwarder, const struct turn *turn, int64_t start_ms,
                    int64_t floor_ms)
{
    int64_t oldest_ms;

    if (task_collect(&forwarder->task))
        take_answer(forwarder, turn->store);
    if (forwarder->task.is_running)
        return;
    if (!forwarder->is_loaded)
        store_load_cursors(turn->store, forwarder->destination, &forwarder->cursors);
    forwarder->is_loaded = true;
    text_copy(forwarder->origin.cluster, sizeof(forwarder->origin.cluster), turn->cluster);
    oldest_ms = line_up(forwarder, turn, start_ms, floor_ms);
    if (!forwarder->batch.is_open && clock_steady_ms() >= forwarder->due_ms)
        start_batch(forwarder, turn, oldest_ms);
}

void forwarder_follow_up(struct forwarder *forwarder, bool is_committed)
{
    if (forwarder->task.is_running)
        return;
    if (!is_committed) {
        drop_batch(forwarder);
        leases_free(&forwarder->leases);
        forwarder->is_loaded = false;
    } else if (forwarder->batch.is_open && clock_steady_ms() >= forwarder->due_ms) {
        task_start(&forwarder->task, send_batch, forwarder);
    }
}

int64_t forwarder_due_ms(const struct forwarder *forwarder)
{
    return forwarder->task.is_running ? CLOCK_MAX_MS : forwarder->due_ms;
}

int64_t forwarder_pending_ms(const struct forwarder *forwarder)
{
    return forwarder->batch.is_open ? forwarder->batch.from_ms : CLOCK_MAX_MS;
}

const struct forwarding *forwarder_state(const struct forwarder *forwarder)
{
    return &forwarder->state;
}
