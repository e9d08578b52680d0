#include "hub/queue.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "model/run_update.h"

/* The components of a heterogeneous job are submitted, and requeued, one after another. */
#define COMPONENTS_WITHIN_S 3

/* A job is submitted again once its nodes have cleaned up after it. */
#define REQUEUE_WITHIN_S 600

static bool same_owner(const struct job *a, const struct job *b)
{
    return text_equal(a->cluster, b->cluster) && text_equal(a->user, b->user);
}

/* Accounting gives a resized job a second record, submitted at the resize. It starts when the job
 * did, or else at the resize too. */
static bool is_resize_of(const struct job *record, const struct job *known)
{
    if (!same_owner(record, known) || !known->start_s || record->submit_s < known->start_s)
        return false;
    return record->start_s == known->start_s || (record->start_s == record->submit_s &&
                                                 (!known->end_s || record->start_s < known->end_s));
}

/* Ids come round again, so an array is told from an older one of its id by when it was submitted.
 * A requeue changes that time, so a requeued task takes it from the array's other runs. */
static int64_t find_origin(struct store *store, const struct run *run,
                           const struct stored_runs *same_id)
{
    const struct job *job = &run->job;
    const struct job *before = same_id->count ? &vec_last(same_id)->run.job : NULL;
    /* Accounting has no count of restarts before 24.05. */
    const bool requeued =
        job->restarts || (before && before->array_id == job->array_id &&
                          llabs(job->submit_s - before->end_s) <= REQUEUE_WITHIN_S);
    struct stored_runs family = { 0 };
    int64_t origin_s = job->submit_s;

    if (job->het_id || (job->array_id && requeued))
        store_find_last_of_family(store, run_family(run), &family);
    vec_each (other, &family) {
        if (same_owner(&other->run.job, job) &&
            (job->array_id || llabs(other->run.origin_s - job->submit_s) <= COMPONENTS_WITHIN_S))
            origin_s = other->run.origin_s;
    }
    stored_runs_free(&family);
    return origin_s;
}

static int64_t update(struct run *run, const struct job *job, bool from_history,
                      int64_t last_poll_s)
{
    return from_history ? run_seen_in_history(run, job) : run_seen_in_queue(run, job, last_poll_s);
}

/* Most jobs are as they were at the last poll, and are not written again. */
static void update_entry(struct store *store, struct entry *entry, const struct job *job,
                         bool from_history, int64_t last_poll_s)
{
    struct run *run = &entry->stored.run;
    struct buf before = { 0 };
    struct buf after = { 0 };
    int64_t from_ms;

    if (!from_history && !entry->stored.judged && run_is_as_seen(run, job))
        return;
    run_encode(&before, run);
    from_ms = update(run, job, from_history, last_poll_s);
    run_encode(&after, run);
    if (before.length != after.length || memcmp(before.data, after.data, after.length) != 0)
        store_save_run(store, run);
    if (from_ms != RUN_UNCHANGED || (entry->stored.judged && !job_is_over(&run->job)))
        roster_reopen(entry, store, from_ms);
    buf_free(&before);
    buf_free(&after);
}

static struct entry *take(struct roster *roster, struct store *store, const struct job *job,
                          bool from_history, int64_t last_poll_s)
{
    struct entry *entry = roster_find(roster, job);
    struct stored_runs same_id = { 0 };

    if (!entry)
        store_find_own_runs(store, job->job_id, &same_id);
    for (size_t i = 0; !entry && i < same_id.count; i++) {
        const struct job *known = &same_id.items[i].run.job;

        if ((known->submit_s == job->submit_s && text_equal(known->cluster, job->cluster)) ||
            (from_history && is_resize_of(job, known)))
            entry = roster_adopt(roster, &same_id.items[i]);
    }
    if (entry) {
        update_entry(store, entry, job, from_history, last_poll_s);
    } else {
        struct stored_run fresh = { 0 };

        update(&fresh.run, job, from_history, last_poll_s);
        fresh.run.origin_s = find_origin(store, &fresh.run, &same_id);
        store_save_run(store, &fresh.run);
        entry = roster_adopt(roster, &fresh);
    }
    stored_runs_free(&same_id);
    return entry;
}

static struct name id_key(const struct job *job)
{
    struct name key;

    snprintf(key.text, sizeof(key.text), "%" PRId64, job->job_id);
    return key;
}

static void leave(struct store *store, struct entry *entry, const struct job *successor,
                  int64_t last_poll_s)
{
    struct run *run = &entry->stored.run;
    const bool requeued = successor && same_owner(successor, &run->job) &&
                          successor->submit_s > run->job.submit_s && successor->restarts;
    const int64_t from_ms = run_left_queue(run, requeued, last_poll_s);

    store_save_run(store, run);
    if (from_ms != RUN_UNCHANGED)
        roster_reopen(entry, store, from_ms);
}

void queue_apply(struct roster *roster, struct store *store, const struct jobs *jobs,
                 int64_t last_poll_s)
{
    struct map by_id = { 0 };

    vec_each (job, jobs) {
        take(roster, store, job, false, last_poll_s)->in_snapshot = true;
        map_put(&by_id, id_key(job).text, job);
    }
    vec_each (item, &roster->entries) {
        struct entry *entry = *item;

        if (entry->stored.run.listed && !entry->in_snapshot)
            leave(store, entry, map_get(&by_id, id_key(&entry->stored.run.job).text), last_poll_s);
        entry->in_snapshot = false;
    }
    map_free(&by_id, NULL);
}

void queue_apply_history(struct roster *roster, struct store *store, const struct jobs *jobs)
{
    vec_each (job, jobs) {
        if (job_is_over(job) && job->end_s)
            take(roster, store, job, true, 0);
    }
}
