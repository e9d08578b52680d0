#include "hub/tracker.h"

#include "base/number.h"
#include "hub/mapping.h"
#include "hub/poller.h"
#include "hub/slices.h"
#include "store/intervals.h"

/* Bounds the memory and time of one step of a replay, in windows times GPUs. */
#define STEP_CELLS 20000

/* A diagnosis this far behind the scheduler is not shown: it could mislead. */
#define CATCHING_UP_MS (2 * MINUTE_MS)

int64_t tracker_resume(struct hub *hub, struct entry *entry, int64_t until_ms)
{
    const struct run *run = &entry->stored.run;
    struct buf checkpoint = { 0 };
    int64_t restored_ms = 0;

    entry->diagnosis = diagnose_create(&hub->settings->rules, run->job.start_s * SECOND_MS,
                                       run->allocations.count);
    store_load_checkpoint(hub->store, run->id, until_ms, &checkpoint);
    if (checkpoint.length && diagnose_restore(entry->diagnosis, &checkpoint))
        restored_ms = diagnose_until_ms(entry->diagnosis);
    buf_free(&checkpoint);
    strings_free(&entry->nodes);
    run_gpu_nodes(run, &entry->nodes);
    return restored_ms;
}

/* Where every node that is reporting has got to. */
static int64_t horizon_ms(const struct hub *hub, const struct entry *entry, int64_t last_ms,
                          int64_t now_ms)
{
    vec_each (name, &entry->nodes) {
        const struct store_node *node = store_node(hub->store, *name);

        if (node && node->newest_ms >= hub_silent_before_ms(now_ms))
            last_ms = min64(last_ms, round_down(node->newest_ms, WINDOW_MS));
    }
    return last_ms;
}

static void save_checkpoint(struct hub *hub, const struct entry *entry)
{
    const int64_t time_ms = diagnose_until_ms(entry->diagnosis);
    struct intervals final = { 0 };
    struct buf checkpoint = { 0 };

    diagnose_drain(entry->diagnosis, &final);
    store_add_intervals(hub->store, entry->stored.run.id, time_ms, &final);
    diagnose_save(&checkpoint, entry->diagnosis);
    store_save_checkpoint(hub->store, entry->stored.run.id, time_ms, &checkpoint);
    buf_free(&checkpoint);
    vec_free(&final);
}

static void save_last_intervals(struct hub *hub, const struct entry *entry, int64_t end_ms)
{
    struct intervals rest = { 0 };

    diagnose_open_intervals(entry->diagnosis, end_ms, &rest);
    store_add_intervals(hub->store, entry->stored.run.id, INTERVALS_LAST_MS, &rest);
    vec_free(&rest);
}

static void step(struct hub *hub, struct entry *entry, int64_t to_ms)
{
    const struct run *run = &entry->stored.run;
    const int64_t from_ms = round_down(diagnose_until_ms(entry->diagnosis), WINDOW_MS);
    const int64_t most_windows = max64(STEP_CELLS / (int64_t)run->allocations.count, 1);

    to_ms = min64(to_ms, round_down(from_ms, HOUR_MS) + HOUR_MS);
    to_ms = min64(to_ms, from_ms + most_windows * WINDOW_MS);
    entry->awaits_readings = !slices_feed(hub, entry, (struct span){ from_ms, to_ms });
    if (!entry->awaits_readings && to_ms % HOUR_MS == 0)
        save_checkpoint(hub, entry);
}

static void start_over(struct hub *hub, struct entry *entry)
{
    store_save_run(hub->store, &entry->stored.run);
    roster_reopen(entry, hub->store, 0);
}

static void close_out(struct hub *hub, struct entry *entry)
{
    struct stored_run *stored = &entry->stored;
    const int64_t end_ms = stored->run.job.end_s * SECOND_MS;

    summary_free(&stored->summary);
    if (entry->diagnosis) {
        /* Accounting may extend the run after its samples have expired. */
        if (stored->run.end_guessed)
            save_checkpoint(hub, entry);
        entry->awaits_readings = !slices_feed(
            hub, entry,
            (struct span){ round_down(end_ms, WINDOW_MS), round_up(end_ms, WINDOW_MS) });
        if (entry->awaits_readings)
            return;
        stored->summary = diagnose_summary(entry->diagnosis, end_ms);
        save_last_intervals(hub, entry, end_ms);
    }
    stored->judged = true;
    store_save_summary(hub->store, &stored->run, &stored->summary);
    diagnose_destroy(entry->diagnosis);
    entry->diagnosis = NULL;
}

/* Most passes find most runs as they were: waiting for the next poll, or for a node's frame. */
static bool is_waiting(const struct hub *hub, const struct entry *entry, int64_t last_ms,
                       int64_t now_ms)
{
    int64_t until_ms;

    if (!entry->diagnosis || entry->stored.run.job.end_s ||
        entry->seen_edition != hub->roster.edition)
        return false;
    until_ms = diagnose_until_ms(entry->diagnosis);
    return until_ms >= last_ms || until_ms >= horizon_ms(hub, entry, last_ms, now_ms);
}

/* Takes the run one step on. Returns true if it can take another. */
static bool advance(struct hub *hub, struct entry *entry, int64_t now_ms)
{
    struct run *run = &entry->stored.run;
    const int64_t polled_ms = hub->schedule.polled_ms;
    const int64_t last_ms = round_down(run_span(run, polled_ms).to_ms, WINDOW_MS);
    const int64_t after_end_ms = round_up(run->job.end_s * SECOND_MS, WINDOW_MS);
    int64_t to_ms;

    entry->awaits_readings = false;
    if (entry->stored.judged)
        return false;
    if (!run->allocations.count) {
        if (run->job.end_s)
            close_out(hub, entry);
        return false;
    }
    if (is_waiting(hub, entry, last_ms, now_ms))
        return false;
    entry->seen_edition = -1;
    if (mapping_by_index(run, hub->store, polled_ms))
        start_over(hub, entry);
    if (!entry->diagnosis)
        store_drop_intervals_after(hub->store, run->id, tracker_resume(hub, entry, CLOCK_MAX_MS));
    to_ms = horizon_ms(hub, entry, last_ms, now_ms);
    if (diagnose_until_ms(entry->diagnosis) < to_ms) {
        step(hub, entry, to_ms);
        return !entry->awaits_readings;
    }
    /* Only with all the processes in view can it be seen whether they are on too many GPUs. */
    if (mapping_by_process(run, hub->store, diagnose_unheld(entry->diagnosis), polled_ms)) {
        start_over(hub, entry);
        return true;
    }
    entry->seen_edition = hub->roster.edition;
    if (after_end_ms && horizon_ms(hub, entry, after_end_ms, now_ms) == after_end_ms)
        close_out(hub, entry);
    return false;
}

bool tracker_work(struct hub *hub, int64_t now_ms, int64_t deadline_ms)
{
    struct roster *roster = &hub->roster;

    if (!roster->cursor)
        roster->has_news = false;
    while (roster->cursor < roster->entries.count && !store_failed(hub->store)) {
        if (!advance(hub, roster->entries.items[roster->cursor], now_ms))
            roster->cursor++;
        if (clock_steady_ms() >= deadline_ms)
            return true;
    }
    roster->cursor = 0;
    roster_sweep(roster);
    return false;
}

bool tracker_is_behind(const struct hub *hub)
{
    vec_each (item, &hub->roster.entries) {
        const struct entry *entry = *item;

        if (!entry->stored.judged && entry->stored.run.allocations.count &&
            (!entry->diagnosis || entry->awaits_readings))
            return true;
    }
    return false;
}

static void reopen_if_touched(struct hub *hub, struct entry *entry, const struct span *late)
{
    const struct span span = run_span(&entry->stored.run, hub->schedule.polled_ms);

    if (late && span_length_ms(span_intersect(*late, span)))
        roster_reopen(entry, hub->store, round_down(late->from_ms, WINDOW_MS));
}

void tracker_take_late(struct hub *hub, const struct strings *nodes, const struct map *late)
{
    hub->roster.edition += nodes->count > 0;
    /* Bring in the runs that are only on disk. The next sweep drops any that are left untouched. */
    vec_each (node, nodes) {
        const struct span *span = map_get(late, *node);
        struct stored_runs judged = { 0 };

        store_find_judged_runs(hub->store, *node, span->from_ms, &judged);
        vec_each (stored, &judged) {
            if (stored->run.job.start_s * SECOND_MS < span->to_ms)
                roster_adopt(&hub->roster, stored);
        }
        stored_runs_free(&judged);
    }
    for (size_t i = 0; nodes->count && i < hub->roster.entries.count; i++) {
        struct entry *entry = hub->roster.entries.items[i];

        if (!entry->nodes.count)
            run_gpu_nodes(&entry->stored.run, &entry->nodes);
        vec_each (node, &entry->nodes)
            reopen_if_touched(hub, entry, map_get(late, *node));
    }
}

void tracker_standing(const struct hub *hub, const struct stored_run *stored, int64_t now_ms,
                      struct standing *standing)
{
    const struct run *run = &stored->run;
    const struct entry *entry = stored->judged ? NULL : roster_find(&hub->roster, &run->job);
    const int64_t polled_ms = hub->schedule.polled_ms;
    struct run_view *view = &standing->view;

    *standing = (struct standing){ .view = { run, &stored->summary, .polled_ms = polled_ms } };
    if (stored->judged)
        return;
    if (entry && entry->diagnosis)
        standing->summary = diagnose_summary(entry->diagnosis, 0);
    else
        standing->summary.until_ms = run->job.start_s * SECOND_MS;
    view->summary = &standing->summary;
    if (standing->summary.until_ms < run_span(run, polled_ms).to_ms - CATCHING_UP_MS)
        view->summary = NULL;
    view->is_current = view->summary && !poller_is_stale(hub, now_ms);
}
